/* Mellanox OFED 4's experimental verbs, which programs reach only through a table. */
#include <stdlib.h>

#include "nic.h"

enum { STANDARD_ACCESS = 0x1f };

static struct ibv_mr *driver_reg_mr(struct exp_reg_mr_in *in)
{
	unsigned int access = in->exp_access & STANDARD_ACCESS;
	uintptr_t addr = (uintptr_t)in->addr;

	if (in->comp_mask > 1 || (uint32_t)in->exp_access != access)
		return fail_with(EINVAL);
	if (in->exp_access & EXP_ACCESS_ON_DEMAND)
		access |= IBV_ACCESS_ON_DEMAND;
	if (in->exp_access & EXP_ACCESS_ALLOCATE)
		addr = (uintptr_t)valloc(in->length);
	return nic_register((struct nic_request){ .call = "ibv_exp_reg_mr",
						  .pd = in->pd,
						  .addr = addr,
						  .length = in->length,
						  .iova = addr,
						  .access = access });
}

static struct ibv_mr *library_reg_mr(struct exp_reg_mr_in *in)
{
	return exp_table_of(in->pd->context)->drv_exp_reg_mr(in);
}

/* The caller's mask says which members its struct has; the answer's, which are valid. */
static int driver_query_device(struct ibv_context *context, struct exp_device_attr *attr)
{
	struct ibv_odp_caps odp = nic_odp_caps();
	struct ibv_device_attr standard;

	if (attr->comp_mask >= EXP_ATTR_RESERVED)
		return EINVAL;
	device_query(context, &standard);
	memcpy(attr->standard, &standard, sizeof(attr->standard));
	attr->comp_mask &= EXP_ATTR_CAP_FLAGS | EXP_ATTR_ODP;
	if (attr->comp_mask & EXP_ATTR_CAP_FLAGS)
		attr->exp_device_cap_flags = odp.general_caps ? EXP_DEVICE_ODP : 0;
	if (attr->comp_mask & EXP_ATTR_ODP) {
		attr->general_odp_caps = odp.general_caps;
		attr->rc_odp_caps = odp.per_transport_caps.rc_odp_caps;
		attr->dc_odp_caps = attr->xrc_odp_caps = attr->rc_odp_caps;
		attr->ud_odp_caps = odp.per_transport_caps.ud_odp_caps;
		attr->uc_odp_caps = attr->raw_odp_caps = 0;
	}
	return 0;
}

static int library_query_device(struct ibv_context *context, struct exp_device_attr *attr)
{
	return exp_table_of(context)->drv_exp_query_device(context, attr);
}

/* The table takes the place of rdma-core's newer slots. */
void ofed_install(struct verbs_context *context)
{
	context->sz = sizeof(*context) - offsetof(struct verbs_context, ibv_destroy_flow);
	context->_ABI_placeholder3 = EXP_CONTEXT;
	*exp_table_of(&context->context) = (struct exp_table){
		.drv_exp_reg_mr = driver_reg_mr,
		.lib_exp_reg_mr = library_reg_mr,
		.drv_exp_query_device = driver_query_device,
		.lib_exp_query_device = library_query_device,
		.sz = sizeof(struct exp_table),
	};
}
