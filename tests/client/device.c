/* Opening a device, its queues, and the questions that NCCL and UCX ask of it. */
#include <inttypes.h>
#include <unistd.h>

#include "client.h"

static struct ibv_pd *open_pd(struct state *state, bool through_mlx5)
{
	int count = 0;
	struct ibv_device **devices = CALL(ibv_get_device_list)(&count);
	struct ibv_context *context;

	if (state->device >= (unsigned int)count)
		die("ibv_get_device_list", "no such device");
	context = through_mlx5 ? CALL(mlx5dv_open_device)(devices[state->device], NULL)
			       : CALL(ibv_open_device)(devices[state->device]);
	if (!context || !(state->pd = CALL(ibv_alloc_pd)(context)))
		die(devices[state->device]->name, strerror(errno));
	return state->pd;
}

struct ibv_pd *device_pd(struct state *state)
{
	return state->pd ?: open_pd(state, false);
}

static int open_device(struct state *state, struct step *step)
{
	state->device = strtoul(step->value, NULL, 0);
	open_pd(state, strstr(step->name, "mlx5dv"));
	return 0;
}

static int close_device(struct state *state, struct step *step)
{
	struct ibv_context *context = device_pd(state)->context;

	state->pd = NULL;
	return CALL(ibv_close_device)(context);
}

static int fork_init(struct state *state, struct step *step)
{
	return CALL(ibv_fork_init)();
}

static int create_cq(struct state *state, struct step *step)
{
	struct ibv_context *context = device_pd(state)->context;
	struct ibv_cq_init_attr_ex attr = { .cqe = step_number(step, "entries", 256) };

	if (strstr(step->name, "_ex"))
		return ibv_create_cq_ex(context, &attr) ? 0 : errno;
	return CALL(ibv_create_cq)(context, (int)attr.cqe, NULL, NULL, 0) ? 0 : errno;
}

static int create_qp(struct state *state, struct step *step)
{
	struct ibv_pd *pd = device_pd(state);
	struct ibv_cq *cq = CALL(ibv_create_cq)(pd->context, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr_ex attr = { .send_cq = cq,
					    .recv_cq = cq,
					    .cap = { step_number(step, "entries", 256), 1, 1, 1 },
					    .qp_type = step_number(step, "type", IBV_QPT_RC),
					    .comp_mask = IBV_QP_INIT_ATTR_PD,
					    .pd = pd };

	if (!cq)
		return errno;
	if (strstr(step->name, "_ex"))
		return verbs_get_ctx(pd->context)->create_qp_ex(pd->context, &attr) ? 0 : errno;
	return CALL(ibv_create_qp)(pd, (struct ibv_qp_init_attr *)&attr) ? 0 : errno;
}

static int create_srq(struct state *state, struct step *step)
{
	struct ibv_pd *pd = device_pd(state);
	struct ibv_srq_init_attr_ex attr = { .attr = { step_number(step, "entries", 256), 1 },
					     .comp_mask = IBV_SRQ_INIT_ATTR_PD,
					     .pd = pd };

	if (strstr(step->name, "_ex"))
		return verbs_get_ctx(pd->context)->create_srq_ex(pd->context, &attr) ? 0 : errno;
	return CALL(ibv_create_srq)(pd, (struct ibv_srq_init_attr *)&attr) ? 0 : errno;
}

/* probe=nccl (the default), ucx, mlx5 or odp. Its errno is an answer, not a failure. */
static int probe(struct state *state, struct step *step)
{
	enum { ALL = 0xf, ODP = ALL | IBV_ACCESS_ON_DEMAND | IBV_ACCESS_RELAXED_ORDERING };
	struct ibv_pd *pd = device_pd(state);
	struct ibv_mr *mr;

	if (!strcmp(step->value, "odp"))
		mr = CALL(ibv_reg_mr_iova2)(pd, NULL, SIZE_MAX, 0, ODP);
	else if (!strcmp(step->value, "ucx"))
		mr = CALL(ibv_reg_dmabuf_mr)(pd, 0, getpagesize(), 0, -1, ALL);
	else if (!strcmp(step->value, "mlx5"))
		mr = CALL_AS(mlx5_reg_dmabuf_mr, "mlx5dv_reg_dmabuf_mr")(pd, 0, 0, 0, -1, 0, 0);
	else
		mr = CALL(ibv_reg_dmabuf_mr)(pd, 0, 0, 0, -1, 0);
	step_say(step, "%s", mr ? "registered" : mrt_errno_name(errno));
	return mr ? CALL(ibv_dereg_mr)(mr) : 0;
}

static int look_for_peermem(struct state *state, struct step *step)
{
	static const char *const paths[] = { "/sys/kernel/mm/memory_peers/nv_mem/version",
					     "/sys/kernel/mm/memory_peers/nv_mem_nc/version",
					     "/sys/module/nvidia_peermem/version" };
	bool found = false;

	for (size_t i = 0; i < MRT_COUNT_OF(paths) && !found; i++)
		found = !access(paths[i], F_OK);
	step_say(step, found ? "yes" : "no");
	return 0;
}

static int look_for_data_direct(struct state *state, struct step *step)
{
	char path[128];
	int error = CALL_AS(mlx5_data_direct_path, "mlx5dv_get_data_direct_sysfs_path")(
		device_pd(state)->context, path, sizeof(path));

	step_say(step, "%s", error ? mrt_errno_name(error) : "yes");
	return 0;
}

/* Asks as the headers of Mellanox OFED or of rdma-core do. */
static int query_odp(struct state *state, struct step *step)
{
	struct ibv_context *context = device_pd(state)->context;
	struct exp_table *table = exp_table_of(context);
	struct exp_device_attr exp = { .comp_mask = EXP_ATTR_CAP_FLAGS | EXP_ATTR_ODP };
	struct ibv_device_attr_ex ex = { 0 };
	int error = table ? table->lib_exp_query_device(context, &exp)
			  : verbs_get_ctx(context)->query_device_ex(context, NULL, &ex, sizeof(ex));

	step_say(step, "odp=0x%" PRIx64 " rc=0x%x", exp.general_odp_caps | ex.odp_caps.general_caps,
		 exp.rc_odp_caps | ex.odp_caps.per_transport_caps.rc_odp_caps);
	return error;
}

const struct action device_actions[] = {
	{ "device", open_device },
	{ "mlx5dv_open_device", open_device },
	{ "ibv_close_device", close_device },
	{ "ibv_fork_init", fork_init },
	{ "ibv_create_cq", create_cq },
	{ "ibv_create_cq_ex", create_cq },
	{ "ibv_create_qp", create_qp },
	{ "ibv_create_qp_ex", create_qp },
	{ "ibv_create_srq", create_srq },
	{ "ibv_create_srq_ex", create_srq },
	{ "probe", probe },
	{ "peermem", look_for_peermem },
	{ "data-direct", look_for_data_direct },
	{ "caps", query_odp },
	{ 0 },
};
