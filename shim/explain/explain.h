/* Why a call failed, or was slow. Called without the lock, before the call returns to the program.
 */
#ifndef SHIM_EXPLAIN_EXPLAIN_H
#define SHIM_EXPLAIN_EXPLAIN_H

#include "shim/request.h"

/* A call that succeeds faster than this costs nothing here. */
enum { MRT_SLOW_CALL_NS = 50 * 1000 * 1000 };

/* Evidence, with room for the text that it points to. */
struct mrt_explanation {
	struct mrt_evidence_event evidence;
};

/* Gathers the evidence for a request that has a result, and picks the cause. May change errno. */
void mrt_explain_gather(const struct mrt_request *request, struct mrt_explanation *explanation);

/* Prints the cause and the fix of a failed request that has its evidence, once per cause. */
void mrt_explain_print(const struct mrt_request *request);

#endif
