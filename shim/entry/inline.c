/* The memory verbs that are inline in the header, and reach us through a slot of the context. */
#include "verbs.h"

static void perform_alloc_null_mr(struct mrt_request *request)
{
	__typeof__(ibv_alloc_null_mr) *real = request->real;

	mrt_request_returned_mr(request, real(request->pd));
}

static struct ibv_mr *alloc_null_mr(struct ibv_pd *pd)
{
	MRT_REQUEST(IBV_ALLOC_NULL_MR, perform_alloc_null_mr);

	mrt_request_pd(&request, pd);
	request.call.begin.length = UINT64_MAX;
	return mrt_pipeline(&request);
}

static void perform_reg_dm_mr(struct mrt_request *request)
{
	__typeof__(ibv_reg_dm_mr) *real = request->real;
	const struct mrt_begin_event *asked = &request->call.begin;

	mrt_request_returned_mr(request, real(request->pd, request->owner, asked->addr,
					      asked->length, asked->access));
}

static struct ibv_mr *reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned int access)
{
	MRT_REQUEST(IBV_REG_DM_MR, perform_reg_dm_mr);

	request.owner = dm;
	mrt_request_pd(&request, pd);
	mrt_request_range(&request, offset, length, access);
	request.call.begin.memory = MRT_MEMORY_NIC;
	return mrt_pipeline(&request);
}

struct advice {
	uint32_t flags;
	struct ibv_sge *ranges;
	uint32_t count;
};

static void perform_advise_mr(struct mrt_request *request)
{
	__typeof__(ibv_advise_mr) *real = request->real;
	const struct advice *given = request->extra;

	mrt_request_returned_code(
		request, real(request->pd, (enum ibv_advise_mr_advice)request->call.arguments.flags,
			      given->flags, given->ranges, given->count));
}

/* Recorded as the first range's address and the length of all. */
static int advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		     struct ibv_sge *ranges, uint32_t count)
{
	MRT_REQUEST(IBV_ADVISE_MR, perform_advise_mr);
	struct advice given = { flags, ranges, count };

	request.extra = &given;
	request.call.arguments.flags = advice;
	mrt_request_pd(&request, pd);
	if (ranges && count)
		mrt_request_range(&request, ranges->addr, 0, 0);
	for (uint32_t i = 0; ranges && i < count; i++)
		request.call.begin.length += ranges[i].length;
	mrt_pipeline(&request);
	return request.code;
}

/* The caller's struct is of a length that we do not know, so a change is made in place and undone.
 */
void mrt_perform_exp_reg_mr(struct mrt_request *request)
{
	struct ibv_mr *(*real)(struct mrt_exp_reg_mr_in *) = request->real;
	const struct mrt_begin_event *wanted = &request->call.begin;
	struct mrt_exp_reg_mr_in own = { .pd = request->pd,
					 .addr = (void *)wanted->addr,
					 .length = wanted->length };
	struct mrt_exp_reg_mr_in *in = request->extra ? request->extra : &own;
	uint64_t asked = in->exp_access;
	uint64_t access = (asked & ~(MRT_EXP_STANDARD_ACCESS | MRT_EXP_ON_DEMAND)) |
			  (wanted->access & MRT_EXP_STANDARD_ACCESS) |
			  (wanted->access & MRT_ACCESS_ON_DEMAND ? MRT_EXP_ON_DEMAND : 0);

	if (access != asked)
		in->exp_access = access;
	mrt_request_returned_mr(request, real(in));
	if (access != asked)
		in->exp_access = asked;
}

static struct ibv_mr *exp_reg_mr(struct mrt_exp_reg_mr_in *in)
{
	MRT_REQUEST(IBV_EXP_REG_MR, mrt_perform_exp_reg_mr);

	request.extra = in;
	request.call.arguments.flags = in->exp_access;
	mrt_request_pd(&request, in->pd);
	mrt_request_range(&request, (uintptr_t)in->addr, in->length,
			  (uint32_t)(in->exp_access & MRT_EXP_STANDARD_ACCESS) |
				  (in->exp_access & MRT_EXP_ON_DEMAND ? MRT_ACCESS_ON_DEMAND : 0));
	return mrt_pipeline(&request);
}

void mrt_patch_memory_verbs(struct ibv_context *context)
{
	/* Mellanox OFED 4 lays its extended context out in another way. */
	if (mrt_context_is_exp(context)) {
		mrt_binding_patch(mrt_exp_slot(context, MRT_EXP_REG_MR_SLOT),
				  MRT_CALL_IBV_EXP_REG_MR, exp_reg_mr);
		return;
	}
	mrt_binding_patch(MRT_VERBS_SLOT(context, alloc_null_mr), MRT_CALL_IBV_ALLOC_NULL_MR,
			  alloc_null_mr);
	mrt_binding_patch(MRT_VERBS_SLOT(context, reg_dm_mr), MRT_CALL_IBV_REG_DM_MR, reg_dm_mr);
	mrt_binding_patch(MRT_VERBS_SLOT(context, advise_mr), MRT_CALL_IBV_ADVISE_MR, advise_mr);
}
