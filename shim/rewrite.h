/* The pipeline's use of the policy. */
#ifndef SHIM_REWRITE_H
#define SHIM_REWRITE_H

#include "request.h"

/* What the rules make of one call. It lives on the calling thread's stack. */
struct mrt_plan {
	struct mrt_rewrite_event rewrites[1];
};

/* Reads the policy and notes its rules as properties. Called once, with the lock held. */
void mrt_rewrite_load(void);

/* Starts the counts of a forked child afresh. */
void mrt_rewrite_forked(void);

/*
 * Matches the rules and marks the request; false if none matches. Called with the lock held,
 * before the call's start is recorded. `stack` and `device` may be NULL.
 */
bool mrt_rewrite_plan(struct mrt_plan *plan, struct mrt_request *request,
		      const struct mrt_stack *stack, const char *device);

/*
 * Performs the request as planned, without the lock. Leaves the request as the program asked for
 * it, with the result, `call.end.path`, `call.rewrites` and errno set.
 */
void mrt_rewrite_perform(struct mrt_plan *plan, struct mrt_request *request);

#endif
