#include "device_caps.h"

#include <string.h>

#include "shim/base/lock.h"
#include "shim/binding/libraries.h"
#include "shim/verbs_abi.h"

#include <infiniband/mlx5dv.h>

static void take_limits(struct mrt_device_caps *caps, const struct ibv_device_attr *attr,
			uint64_t odp_general)
{
	caps->max_mr_size = attr->max_mr_size;
	caps->max_mr = (uint32_t)attr->max_mr;
	caps->has_atomics = attr->atomic_cap != IBV_ATOMIC_NONE;
	caps->has_odp = odp_general & IBV_ODP_SUPPORT;
	caps->has_implicit_odp = odp_general & IBV_ODP_SUPPORT_IMPLICIT;
}

static bool ask_ofed(struct ibv_context *context, struct mrt_device_caps *caps)
{
	void **slot = mrt_exp_slot(context, MRT_EXP_QUERY_DEVICE_SLOT);
	int (*query)(struct ibv_context *, void *) = slot ? *slot : NULL;
	union {
		struct mrt_exp_device_attr exp;
		struct ibv_device_attr plain;
		uint8_t later_fields[1024];
	} attr;

	memset(&attr, 0, sizeof(attr));
	attr.exp.comp_mask = MRT_EXP_HAS_CAP_FLAGS | MRT_EXP_HAS_ODP;
	if (!query || query(context, &attr) != 0)
		return false;
	take_limits(caps, &attr.plain,
		    attr.exp.comp_mask & MRT_EXP_HAS_ODP ? attr.exp.odp_general : 0);
	caps->has_dc = attr.exp.cap_flags & MRT_EXP_DEVICE_DC;
	memcpy(caps->odp, attr.exp.odp, sizeof(caps->odp));
	return true;
}

/* DC is mlx5's own, and every mlx5 device with ODP has it. Other providers refuse the question. */
static void ask_mlx5(struct ibv_context *context, struct mrt_device_caps *caps)
{
	struct mlx5dv_context attr = { .comp_mask = MLX5DV_CONTEXT_MASK_DC_ODP_CAPS };
	__typeof__(mlx5dv_query_device) *query;

	mrt_lock();
	query = mrt_libraries_find("mlx5dv_query_device", NULL).first;
	mrt_unlock();
	caps->has_dc = query && query(context, &attr) == 0 &&
		       attr.comp_mask & MLX5DV_CONTEXT_MASK_DC_ODP_CAPS;
	caps->odp[MRT_TRANSPORT_DC] = attr.dc_odp_caps;
}

bool mrt_device_caps(struct ibv_context *context, struct mrt_device_caps *caps)
{
	struct ibv_device_attr_ex attr = { 0 };

	*caps = (struct mrt_device_caps){ 0 };
	if (!context)
		return false;
	if (ask_ofed(context, caps))
		return true;

	/* The header's ibv_query_device_ex would make the shim need libibverbs. */
	struct verbs_context *extended = verbs_get_ctx_op(context, query_device_ex);

	if ((!extended || extended->query_device_ex(context, NULL, &attr, sizeof(attr)) != 0) &&
	    (!context->ops._compat_query_device ||
	     context->ops._compat_query_device(context, &attr.orig_attr) != 0))
		return false;
	take_limits(caps, &attr.orig_attr, attr.odp_caps.general_caps);
	caps->odp[MRT_TRANSPORT_RC] = attr.odp_caps.per_transport_caps.rc_odp_caps;
	caps->odp[MRT_TRANSPORT_UC] = attr.odp_caps.per_transport_caps.uc_odp_caps;
	caps->odp[MRT_TRANSPORT_UD] = attr.odp_caps.per_transport_caps.ud_odp_caps;
	caps->odp[MRT_TRANSPORT_XRC] = attr.xrc_odp_caps;
	if (caps->has_odp)
		ask_mlx5(context, caps);
	return true;
}
