/* libibverbs' devices, queries and protection domains. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "nic.h"

/* Mellanox OFED keeps its own table below a shorter extended context. */
struct context {
	struct exp_table room;
	struct verbs_context extended;
};

static struct ibv_device devices[16];
static _Atomic bool fork_protected;

__attribute__((constructor)) static void name_devices(void)
{
	for (size_t i = 0; i < MRT_COUNT_OF(devices); i++) {
		devices[i].node_type = IBV_NODE_CA;
		devices[i].transport_type = IBV_TRANSPORT_IB;
		sprintf(devices[i].name, "mlx5_%zu", i);
		sprintf(devices[i].dev_name, "uverbs%zu", i);
	}
	fork_protected = getenv("RDMAV_FORK_SAFE") || getenv("IBV_FORK_SAFE");
}

struct ibv_device **ibv_get_device_list(int *count)
{
	struct ibv_device **list = calloc(MRT_COUNT_OF(devices) + 1, sizeof(struct ibv_device *));
	size_t i;

	for (i = 0; i < option_number(NIC, "devices", 1) && i < MRT_COUNT_OF(devices); i++)
		list[i] = &devices[i];
	if (count)
		*count = (int)i;
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
	free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

int device_query(struct ibv_context *context, struct ibv_device_attr *attr)
{
	*attr = (struct ibv_device_attr){
		.fw_ver = "0.0.0",
		.node_guid = 1 + (context->device - devices),
		.sys_image_guid = 1 + (context->device - devices),
		.vendor_id = 0x2c9,
		.max_mr_size = option_number(NIC, "max_mr_size", UINT64_MAX),
		.max_mr = (int)option_number(NIC, "max_mr", 1 << 24),
		.page_size_cap = ~UINT64_C(0xfff),
		.max_qp = 1 << 17,
		.max_qp_wr = 1 << 15,
		.max_sge = 30,
		.max_cq = 1 << 24,
		.max_cqe = (1 << 22) - 1,
		.max_pd = 1 << 23,
		.atomic_cap = option(NIC, "no-atomics") ? IBV_ATOMIC_NONE : IBV_ATOMIC_HCA,
		.phys_port_cnt = 1,
	};
	return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	return device_query(context, attr);
}

static int query_device_ex(struct ibv_context *context,
			   const struct ibv_query_device_ex_input *input,
			   struct ibv_device_attr_ex *attr, size_t size)
{
	struct ibv_device_attr_ex all = { .odp_caps = nic_odp_caps(), .phys_port_cnt_ex = 1 };

	all.xrc_odp_caps = all.odp_caps.per_transport_caps.rc_odp_caps;
	device_query(context, &all.orig_attr);
	memset(attr, 0, size);
	memcpy(attr, &all, size < sizeof(all) ? size : sizeof(all));
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr)
{
	struct ibv_port_attr all = {
		.state = IBV_PORT_ACTIVE,
		.max_mtu = IBV_MTU_4096,
		.active_mtu = IBV_MTU_4096,
		.gid_tbl_len = 1,
		.max_msg_sz = 1 << 30,
		.lid = 1,
		.active_width = 2,  /* 4 lanes */
		.active_speed = 64, /* of 50 Gb/s */
		.link_layer = IBV_LINK_LAYER_INFINIBAND,
	};

	memcpy(attr, &all, offsetof(struct ibv_port_attr, port_cap_flags2));
	return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	*gid = (union ibv_gid){ .raw = { 0xfe, 0x80, [15] = 1 } };
	return 0;
}

struct ibv_context *nic_open(struct ibv_device *device)
{
	struct context *context = calloc(1, sizeof(*context));
	struct verbs_context *extended = &context->extended;

	extended->sz = sizeof(*extended);
	extended->query_device_ex = query_device_ex;
	extended->context.device = device;
	extended->context.cmd_fd = extended->context.async_fd = -1;
	extended->context.num_comp_vectors = 1;
	extended->context.abi_compat = __VERBS_ABI_IS_EXTENDED;
	extended->context.ops._compat_query_device = device_query;
	queues_install(extended);
	regions_install(extended);
#ifdef OFED
	ofed_install(extended);
#endif
	return &extended->context;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	return nic_open(device);
}

int ibv_close_device(struct ibv_context *context)
{
	free((char *)context - offsetof(struct context, extended.context));
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	static _Atomic uint32_t last_handle;
	struct ibv_pd *pd = malloc(sizeof(*pd));

	*pd = (struct ibv_pd){ context, ++last_handle };
	return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	free(pd);
	return 0;
}

int ibv_fork_init(void)
{
	fork_protected = true;
	return 0;
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
	void *volatile netlink_socket = malloc(1); /* the real one allocates too */

	free(netlink_socket);
	if (!option(NIC, "fork-unsafe"))
		return IBV_FORK_UNNEEDED;
	return fork_protected ? IBV_FORK_ENABLED : IBV_FORK_DISABLED;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	for (;;)
		pause();
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
}

const char *ibv_event_type_str(enum ibv_event_type type)
{
	return "unknown";
}
