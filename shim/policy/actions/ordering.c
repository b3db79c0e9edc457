/* relaxed-ordering and strict-ordering. */
#include "action.h"

static bool has_ordering(const struct mrt_request *request)
{
	enum mrt_call_id call = request->call.begin.call;

	return mrt_is_simple_registration(request) || call == MRT_CALL_IBV_REG_MR_EX ||
	       call == MRT_CALL_IBV_REG_BUF_MR || call == MRT_CALL_MLX5DV_REG_DMABUF_MR;
}

/* These write a flag after the data, through a strict region; relaxed, the flag can come first. */
static enum mrt_reason objection_of(uint32_t clients)
{
	if (clients & MRT_CLIENT_UCX)
		return MRT_REASON_UCX_ORDERING;
	if (clients & MRT_CLIENT_NCCL)
		return MRT_REASON_NCCL_ORDERING;
	if (clients & MRT_CLIENT_NVSHMEM)
		return MRT_REASON_NVSHMEM_ORDERING;
	if (clients & MRT_CLIENT_LINKED_IN)
		return MRT_REASON_LINKED_ORDERING;
	if (clients & MRT_CLIENT_RELAXES)
		return MRT_REASON_MIXED_ORDERING;
	return clients & MRT_CLIENT_UNKNOWN ? MRT_REASON_NO_STACK : MRT_REASON_NONE;
}

static enum mrt_reason relax(struct mrt_request *copy, const struct mrt_plan *plan)
{
	struct mrt_begin_event *begin = &copy->call.begin;

	if (begin->access & MRT_ACCESS_RELAXED_ORDERING)
		return MRT_REASON_ALREADY;
	if (!has_ordering(copy))
		return MRT_REASON_OTHER_CALL;
	if (objection_of(plan->clients))
		return objection_of(plan->clients);
	/* The flag came with ibv_reg_mr_iova2, which drops it for a kernel that would refuse it. */
	if ((begin->call == MRT_CALL_IBV_REG_MR || begin->call == MRT_CALL_IBV_REG_MR_IOVA) &&
	    !mrt_request_retarget(copy, MRT_CALL_IBV_REG_MR_IOVA2))
		return MRT_REASON_NO_FUNCTION;
	begin->access |= MRT_ACCESS_RELAXED_ORDERING;
	return MRT_REASON_NONE;
}

static enum mrt_reason tighten(struct mrt_request *copy, const struct mrt_plan *plan)
{
	(void)plan;
	if (!(copy->call.begin.access & MRT_ACCESS_RELAXED_ORDERING))
		return MRT_REASON_ALREADY;
	if (!has_ordering(copy))
		return MRT_REASON_OTHER_CALL;
	copy->call.begin.access &= ~(uint32_t)MRT_ACCESS_RELAXED_ORDERING;
	return MRT_REASON_NONE;
}

const struct mrt_action_steps mrt_action_RELAXED_ORDERING = { .change = relax };
const struct mrt_action_steps mrt_action_STRICT_ORDERING = { .change = tighten };
