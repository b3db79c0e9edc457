/* What the entry points of the verbs libraries share. */
#ifndef SHIM_ENTRY_VERBS_H
#define SHIM_ENTRY_VERBS_H

#include "shim/pipeline.h"
#include "shim/verbs_abi.h"

static inline void mrt_request_pd(struct mrt_request *request, struct ibv_pd *pd)
{
	request->pd = pd;
	request->context = pd ? pd->context : NULL;
	request->call.begin.pd = pd ? pd->handle : 0;
}

/* The memory is the host's until the CUDA driver says otherwise. */
static inline void mrt_request_range(struct mrt_request *request, uint64_t addr, uint64_t length,
				     uint32_t access)
{
	request->call.begin.memory = MRT_MEMORY_HOST;
	request->call.begin.addr = request->call.arguments.iova = addr;
	request->call.begin.length = length;
	request->call.begin.access = access;
}

/* Turns the range into one of a dma-buf. */
static inline void mrt_request_dmabuf(struct mrt_request *request, int fd, uint64_t offset)
{
	request->call.begin.memory = MRT_MEMORY_UNKNOWN;
	request->call.begin.marks |= MRT_MARK_DMABUF;
	request->call.arguments.fd = fd;
	request->call.arguments.offset = offset;
}

static inline void mrt_request_returned_mr(struct mrt_request *request, const struct ibv_mr *mr)
{
	mrt_request_returned(request, mr);
	request->call.end.lkey = mr ? mr->lkey : 0;
	request->call.end.rkey = mr ? mr->rkey : 0;
}

/* For the releases that take a handle and return 0 or an errno value. */
void mrt_perform_release(struct mrt_request *request);

void mrt_perform_reg_mr_iova(struct mrt_request *request);
void mrt_perform_reg_dmabuf_mr(struct mrt_request *request);
void mrt_perform_exp_reg_mr(struct mrt_request *request);

/* Patch the context's slots of the functions that have no symbol. */
void mrt_patch_memory_verbs(struct ibv_context *context);
void mrt_patch_queue_verbs(struct ibv_context *context);
void mrt_patch_question_verbs(struct ibv_context *context);

/* The slot of an extended context's operation, or NULL. */
#define MRT_VERBS_SLOT(context, op) \
	(verbs_get_ctx_op(context, op) ? (void **)&verbs_get_ctx(context)->op : NULL)

#endif
