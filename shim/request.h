/* A call on its way through the shim. Every entry point fills one in and hands it to the pipeline.
 */
#ifndef SHIM_REQUEST_H
#define SHIM_REQUEST_H

#include <errno.h>

#include "mrtrace/call.h"
#include "shim/stack/stack.h"

struct ibv_context;
struct ibv_pd;

struct mrt_request {
	struct mrt_call call;
	struct mrt_caller caller;
	struct mrt_stack *stack; /* or NULL */
	/*
	 * Calls `real` with the arguments as they stand in `call`, so a rewrite edits a copy of the
	 * request and performs that. Sets `call.end` but for its path, and `code`.
	 */
	void (*perform)(struct mrt_request *request);
	void *real;
	struct ibv_pd *pd;	     /* or NULL */
	struct ibv_context *context; /* or NULL */
	void *owner;		     /* GDRCopy's gdr_t, or the NIC memory being registered */
	void *extra;		     /* the caller's own struct, or where a result goes */
	int code;		     /* what a call that returns a number returns */
};

/* Sets the outcome of a call that returns a pointer. */
static inline void mrt_request_returned(struct mrt_request *request, const void *result)
{
	request->call.end.handle = (uintptr_t)result;
	request->call.end.error = result ? 0 : errno ? (uint16_t)errno : MRT_ERROR_UNSET;
}

/* Sets the outcome of a call that returns 0 or an error code. Some providers negate theirs. */
static inline void mrt_request_returned_code(struct mrt_request *request, int code)
{
	int error = code == -1 && errno ? errno : code < 0 ? -code : code;

	request->code = code;
	request->call.end.error = error < MRT_ERROR_UNSET ? (uint16_t)error : MRT_ERROR_UNSET;
}

/* Fails the request without making the call, in the convention of its library. Sets errno. */
void mrt_request_fail(struct mrt_request *request, unsigned int error);

/* The path that the request's memory takes if it is performed as it stands. */
enum mrt_path mrt_request_path(const struct mrt_request *request);

/*
 * Makes a copy of a request with a PD into ibv_reg_mr_iova2, ibv_reg_dmabuf_mr or ibv_exp_reg_mr of
 * the same library. False if that library lacks the call.
 */
bool mrt_request_retarget(struct mrt_request *request, enum mrt_call_id call);

#endif
