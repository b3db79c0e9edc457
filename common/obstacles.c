#include "mrtrace/obstacles.h"

/* The kernel takes no others for a dma-buf, and the rest make no sense on demand. */
#define ORDINARY_ACCESS \
	(MRT_ACCESS_LOCAL_WRITE | MRT_ACCESS_REMOTE_WRITE | MRT_ACCESS_REMOTE_READ | \
	 MRT_ACCESS_REMOTE_ATOMIC | MRT_ACCESS_RELAXED_ORDERING)

static bool registers_pointer(const struct mrt_call *call)
{
	enum mrt_call_id id = call->begin.call;

	return (id == MRT_CALL_IBV_REG_MR || id == MRT_CALL_IBV_REG_MR_IOVA ||
		id == MRT_CALL_IBV_REG_MR_IOVA2 || id == MRT_CALL_IBV_REG_MR_EX) &&
	       !(call->begin.marks & MRT_MARK_DMABUF);
}

enum mrt_reason mrt_dmabuf_obstacle(const struct mrt_call *call, uint64_t page_size)
{
	const struct mrt_begin_event *begin = &call->begin;

	if (begin->marks & MRT_MARK_DMABUF)
		return MRT_REASON_ALREADY;
	if (!mrt_memory_is_gpu(begin->memory))
		return MRT_REASON_NOT_GPU;
	if (begin->memory == MRT_MEMORY_CUDA_MANAGED)
		return MRT_REASON_MANAGED;
	if (!registers_pointer(call))
		return MRT_REASON_OTHER_CALL;
	if (begin->access & ~(uint32_t)ORDINARY_ACCESS)
		return MRT_REASON_DMABUF_ACCESS;
	return (mrt_call_iova(call) ^ begin->addr) % page_size ? MRT_REASON_DMABUF_IOVA
							       : MRT_REASON_NONE;
}

enum mrt_reason mrt_odp_obstacle(const struct mrt_call *call)
{
	if (call->begin.memory != MRT_MEMORY_HOST)
		return MRT_REASON_NOT_HOST;
	if (call->begin.access & MRT_ACCESS_ON_DEMAND)
		return MRT_REASON_ALREADY;
	if (!registers_pointer(call) && call->begin.call != MRT_CALL_IBV_EXP_REG_MR)
		return MRT_REASON_OTHER_CALL;
	return call->begin.access & ~(uint32_t)ORDINARY_ACCESS ? MRT_REASON_ODP_ACCESS
							       : MRT_REASON_NONE;
}

bool mrt_action_was_no_help(const struct mrt_call *call, enum mrt_action action)
{
	for (unsigned int i = 0; i < call->rewrite_count; i++) {
		const struct mrt_rewrite_event *rewrite = &call->rewrites[i];

		if (rewrite->action == action && (rewrite->outcome == MRT_OUTCOME_FAILED ||
						  (rewrite->outcome == MRT_OUTCOME_DECLINED &&
						   rewrite->reason != MRT_REASON_OVERRULED)))
			return true;
	}
	return false;
}
