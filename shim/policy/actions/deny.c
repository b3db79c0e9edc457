/* The no-* actions: each question gets the answer of a system that lacks the feature. */
#include <string.h>

#include "action.h"
#include "shim/policy/device_caps.h"
#include "shim/verbs_abi.h"

/* The caller's struct is as long as its header made it. */
static void clear_field(const struct mrt_request *request, size_t offset, size_t size)
{
	if (offset + size <= request->call.arguments.flags)
		memset((uint8_t *)request->extra + offset, 0, size);
}

static void hide_odp(struct mrt_request *request)
{
	clear_field(request, offsetof(struct ibv_device_attr_ex, odp_caps),
		    sizeof(struct ibv_odp_caps));
	clear_field(request, offsetof(struct ibv_device_attr_ex, xrc_odp_caps), sizeof(uint32_t));
}

static void hide_exp_odp(struct mrt_exp_device_attr *attr)
{
	if (attr->comp_mask & MRT_EXP_HAS_CAP_FLAGS)
		attr->cap_flags &= ~MRT_EXP_DEVICE_ODP;
	if (attr->comp_mask & MRT_EXP_HAS_ODP) {
		attr->odp_general = 0;
		memset(attr->odp, 0, sizeof(attr->odp));
	}
}

static void deny(struct mrt_request *request, const struct mrt_rule *rule)
{
	enum mrt_call_id call = request->call.begin.call;

	(void)rule;
	switch (call) {
	case MRT_CALL_ACCESS:
	case MRT_CALL_GDR_OPEN:
		mrt_request_fail(request, ENOENT);
		break;
	case MRT_CALL_MLX5DV_DATA_DIRECT_PATH:
		/* Any other error fails NCCL's start. */
		mrt_request_fail(request, ENODEV);
		break;
	case MRT_CALL_CUDA_DEVICE_ATTRIBUTE:
	case MRT_CALL_IBV_QUERY_DEVICE_EX:
	case MRT_CALL_IBV_EXP_QUERY_DEVICE:
		request->perform(request);
		if (request->call.end.error)
			break;
		if (call == MRT_CALL_CUDA_DEVICE_ATTRIBUTE)
			*(int *)request->extra = 0;
		else if (call == MRT_CALL_IBV_QUERY_DEVICE_EX)
			hide_odp(request);
		else
			hide_exp_odp(request->extra);
		break;
	default:
		/* The only error that NCCL, UCX, libfabric and NVSHMEM all take for "not here". */
		mrt_request_fail(request, EOPNOTSUPP);
	}
}

#define DENIAL \
	{ \
		.marks = MRT_MARK_INJECTED, .answer = deny \
	}
const struct mrt_action_steps mrt_action_NO_DMABUF = DENIAL;
const struct mrt_action_steps mrt_action_NO_GPUDIRECT = DENIAL;
const struct mrt_action_steps mrt_action_NO_GDRCOPY = DENIAL;
const struct mrt_action_steps mrt_action_NO_DATA_DIRECT = DENIAL;
const struct mrt_action_steps mrt_action_NO_ODP = DENIAL;
