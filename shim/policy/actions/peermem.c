/* peermem: a dma-buf of this process's GPU memory is registered by its address instead. */
#include "action.h"
#include "shim/cuda.h"
#include "shim/process/process.h"

static enum mrt_reason change(struct mrt_request *copy, const struct mrt_plan *plan)
{
	const struct mrt_call *call = &copy->call;
	struct mrt_export exported;

	(void)plan;
	if (!(call->begin.marks & MRT_MARK_DMABUF))
		return mrt_memory_is_gpu(call->begin.memory) ? MRT_REASON_ALREADY
							     : MRT_REASON_NOT_GPU;
	if (mrt_request_path(copy) == MRT_PATH_DATA_DIRECT)
		return MRT_REASON_DATA_DIRECT;
	if (!mrt_is_simple_registration(copy))
		return MRT_REASON_OTHER_CALL;
	/* The iova proves nothing: it is 0 for some, and another process's address for others. */
	if (!mrt_export_find(call->arguments.fd, &exported) ||
	    !mrt_memory_is_gpu(call->begin.memory) || call->arguments.offset > exported.size ||
	    call->begin.length > exported.size - call->arguments.offset)
		return MRT_REASON_FOREIGN_FD;
	return mrt_request_retarget(copy, MRT_CALL_IBV_REG_MR_IOVA2) ? MRT_REASON_NONE
								     : MRT_REASON_NO_FUNCTION;
}

/* It is tried whatever /sys says: a container may not see the modules. */
static enum mrt_reason perform(struct mrt_request *copy)
{
	copy->perform(copy);
	if (!copy->call.end.error)
		return MRT_REASON_NONE;
	if (!(mrt_process.event.traits & MRT_TRAIT_PEERMEM))
		return MRT_REASON_NO_PEERMEM;
	return copy->call.gpu.rdma_capable ? MRT_REASON_NONE : MRT_REASON_NOT_CAPABLE;
}

const struct mrt_action_steps mrt_action_PEERMEM = { .change = change, .perform = perform };
