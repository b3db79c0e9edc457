/* The verbs and mlx5 calls that register memory. */
#include <inttypes.h>

#include "client.h"

enum { DEFAULT_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

/* A step's arguments, with the defaults that make the call succeed. */
struct arguments {
	struct ibv_pd *pd;
	char *addr;
	size_t length;
	uint64_t iova, access, flags, fd_offset;
	int fd;
};

static struct arguments arguments_of(struct state *state, const struct step *step)
{
	struct range range = step_range(state, step);

	return (struct arguments){
		.pd = device_pd(state),
		.addr = range.addr,
		.length = range.length,
		.iova = step_number(step, "iova", (uintptr_t)range.addr),
		.access = step_number(step, "access", DEFAULT_ACCESS),
		.flags = step_number(step, "flags", 0),
		.fd_offset = step_number(step, "fd_offset",
					 (uintptr_t)range.addr - (uintptr_t)state->exported),
		.fd = (int)step_number(step, "fd", state->fd),
	};
}

/* An address within the buffer is printed as an offset, so that runs can be compared. */
static int describe(const struct state *state, struct step *step, const struct ibv_mr *mr)
{
	uintptr_t offset = (uintptr_t)mr->addr - (uintptr_t)state->buffer;

	if (offset < state->size)
		step_say(step, "addr=buffer+%" PRIuPTR " length=%zu", offset, mr->length);
	else
		step_say(step, "addr=%" PRIuPTR " length=%zu", (uintptr_t)mr->addr, mr->length);
	return 0;
}

static int keep(struct state *state, struct step *step, struct ibv_mr *mr)
{
	if (!mr)
		return errno ?: MRT_ERROR_UNSET;
	hold(&state->regions, mr);
	return describe(state, step, mr);
}

/* Defines the step for a call that returns a region, from the arguments `in`. */
#define REGISTRATION(name, call) \
	static int name(struct state *state, struct step *step) \
	{ \
		struct arguments in = arguments_of(state, step); \
		return keep(state, step, call); \
	}

REGISTRATION(reg_mr, CALL(ibv_reg_mr)(in.pd, in.addr, in.length, (int)in.access))
REGISTRATION(reg_mr_iova, CALL(ibv_reg_mr_iova)(in.pd, in.addr, in.length, in.iova, (int)in.access))
REGISTRATION(reg_mr_iova2, CALL(ibv_reg_mr_iova2)(in.pd, in.addr, in.length, in.iova, in.access))
REGISTRATION(reg_dmabuf_mr, CALL(ibv_reg_dmabuf_mr)(in.pd, in.fd_offset, in.length, in.iova, in.fd,
						    (int)in.access))
REGISTRATION(reg_mlx5_dmabuf_mr,
	     CALL_AS(mlx5_reg_dmabuf_mr, "mlx5dv_reg_dmabuf_mr")(in.pd, in.fd_offset, in.length,
								 in.iova, in.fd, (int)in.access,
								 (int)in.flags))
REGISTRATION(import_mr,
	     CALL(ibv_import_mr)(in.pd, ((struct ibv_mr *)latest(state->regions))->handle))
REGISTRATION(alloc_null_mr, ibv_alloc_null_mr(in.pd))

/* flags=1 passes the dma-buf. The members that the mask leaves out hold rubbish. */
static int reg_mr_ex(struct state *state, struct step *step)
{
	struct arguments in = arguments_of(state, step);
	struct verbs_mr_attr attr;

	memset(&attr, 0x5a, sizeof(attr));
	attr.length = in.length;
	attr.access = (int)in.access;
	attr.comp_mask = in.flags ? MR_FD | MR_FD_OFFSET : MR_ADDR;
	if (in.flags) {
		attr.fd = in.fd;
		attr.fd_offset = in.fd_offset;
	} else {
		attr.addr = in.addr;
	}
	if (in.flags || in.iova != (uintptr_t)in.addr) {
		attr.comp_mask |= MR_IOVA;
		attr.iova = in.iova;
	}
	return keep(state, step, CALL_AS(verbs_reg_mr_ex, "ibv_reg_mr_ex")(in.pd, &attr));
}

/* The library's own buffer becomes the latest. */
static int reg_buf_mr(struct state *state, struct step *step)
{
	struct verbs_buf *buf;
	struct arguments in;

	state->size = step_number(step, "size", 1 << 20);
	state->buffer =
		CALL_AS(verbs_alloc_buf, "ibv_alloc_buf")(device_pd(state), state->size, &buf);
	in = arguments_of(state, step);
	return keep(state, step,
		    CALL_AS(verbs_reg_buf_mr, "ibv_reg_buf_mr")(in.pd, buf, in.addr, in.length,
								(int)in.access));
}

static int reg_dm_mr(struct state *state, struct step *step)
{
	struct arguments in = arguments_of(state, step);
	struct ibv_alloc_dm_attr attr = { .length = step_number(step, "length", 4096) };
	struct ibv_dm *dm = ibv_alloc_dm(in.pd->context, &attr);

	if (!dm)
		return errno;
	return keep(state, step,
		    ibv_reg_dm_mr(in.pd, dm, 0, attr.length, in.access | IBV_ACCESS_ZERO_BASED));
}

static int exp_reg_mr(struct state *state, struct step *step)
{
	struct arguments in = arguments_of(state, step);
	struct exp_table *table = exp_table_of(in.pd->context);

	if (!table)
		return ENOSYS;
	return keep(state, step,
		    table->lib_exp_reg_mr(
			    &(struct exp_reg_mr_in){ in.pd, in.addr, in.length, in.access }));
}

/* By default it changes the range, and the access if the step gives one. */
static int rereg_mr(struct state *state, struct step *step)
{
	struct arguments in = arguments_of(state, step);
	struct ibv_mr *mr = latest(state->regions);
	int access = (int)step_number(step, "access", 0);
	int flags = IBV_REREG_MR_CHANGE_TRANSLATION | (access ? IBV_REREG_MR_CHANGE_ACCESS : 0);

	if (CALL(ibv_rereg_mr)(mr, (int)in.flags ?: flags, in.pd, in.addr, in.length, access))
		return errno;
	return describe(state, step, mr);
}

static int advise_mr(struct state *state, struct step *step)
{
	struct arguments in = arguments_of(state, step);
	struct ibv_mr *mr = latest(state->regions);
	struct ibv_sge range = { (uintptr_t)in.addr, in.length, mr->lkey };

	return ibv_advise_mr(in.pd, in.flags, IBV_ADVISE_MR_FLAG_FLUSH, &range, 1);
}

static int dereg_mr(struct state *state, struct step *step)
{
	return CALL(ibv_dereg_mr)(take_latest(&state->regions));
}

static int unimport_mr(struct state *state, struct step *step)
{
	CALL(ibv_unimport_mr)(take_latest(&state->regions));
	return 0;
}

static int print_keys(struct state *state, struct step *step)
{
	struct ibv_mr *mr = latest(state->regions);

	step_say(step, "%u %u", mr->lkey, mr->rkey);
	return 0;
}

/* flags=1 passes the dma-buf to the _ex form. */
static int umem_reg(struct state *state, struct step *step)
{
	struct arguments in = arguments_of(state, step);
	struct mlx5dv_devx_umem_in ex = { in.flags ? (void *)in.fd_offset : in.addr,
					  in.length,
					  in.access,
					  ~UINT64_C(0xfff),
					  in.flags,
					  in.fd };
	struct mlx5dv_devx_umem *umem =
		strstr(step->name, "_ex")
			? CALL(mlx5dv_devx_umem_reg_ex)(in.pd->context, &ex)
			: CALL(mlx5dv_devx_umem_reg)(in.pd->context, in.addr, in.length, in.access);

	if (!umem)
		return errno;
	hold(&state->umems, umem);
	return 0;
}

static int umem_dereg(struct state *state, struct step *step)
{
	return CALL(mlx5dv_devx_umem_dereg)(take_latest(&state->umems));
}

const struct action verbs_actions[] = {
	{ "ibv_reg_mr", reg_mr },
	{ "ibv_dereg_mr", dereg_mr },
	{ "ibv_reg_mr_iova", reg_mr_iova },
	{ "ibv_reg_mr_iova2", reg_mr_iova2 },
	{ "ibv_reg_mr_ex", reg_mr_ex },
	{ "ibv_reg_buf_mr", reg_buf_mr },
	{ "ibv_reg_dmabuf_mr", reg_dmabuf_mr },
	{ "ibv_rereg_mr", rereg_mr },
	{ "ibv_import_mr", import_mr },
	{ "ibv_unimport_mr", unimport_mr },
	{ "ibv_alloc_null_mr", alloc_null_mr },
	{ "ibv_reg_dm_mr", reg_dm_mr },
	{ "ibv_advise_mr", advise_mr },
	{ "ibv_exp_reg_mr", exp_reg_mr },
	{ "mlx5dv_reg_dmabuf_mr", reg_mlx5_dmabuf_mr },
	{ "mlx5dv_devx_umem_reg", umem_reg },
	{ "mlx5dv_devx_umem_reg_ex", umem_reg },
	{ "mlx5dv_devx_umem_dereg", umem_dereg },
	{ "keys", print_keys },
	{ 0 },
};
