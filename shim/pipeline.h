/* The one way from an entry point to the real library and back. */
#ifndef SHIM_PIPELINE_H
#define SHIM_PIPELINE_H

#include "request.h"
#include "shim/binding/binding.h"

/*
 * Declares `request` for a wrapper. It stands first in the function that the program called, since
 * it reads the caller's registers and the thunk that was taken.
 */
#define MRT_REQUEST(id, performer) \
	struct mrt_request request = { .call = { .begin.call = MRT_CALL_##id, \
						 .arguments.fd = -1 }, \
				       .caller = MRT_CALLER(), \
				       .perform = (performer), \
				       .real = mrt_binding_take(MRT_CALL_##id) }

/*
 * Describes, decides, records the start, makes the call and records the result. errno is as the
 * call left it. Returns `call.end.handle`, which is the result of a call that returns a pointer.
 */
void *mrt_pipeline(struct mrt_request *request);

/* The real function of a wrapper that only looks on; NULL and ENOSYS if there is none. */
#define MRT_REAL(id) mrt_pipeline_real(MRT_CALL_##id, __builtin_return_address(0))
void *mrt_pipeline_real(enum mrt_call_id call, const void *caller);

/* Records a call that was made, or is about to be, without the pipeline. Keeps errno. */
void mrt_pipeline_note(struct mrt_request *request);

#endif
