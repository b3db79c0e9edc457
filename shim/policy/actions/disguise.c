/*
 * A region's `addr` is its address if it is plain, and its offset if it is a dma-buf. Programs read
 * it, so a region that a rule has moved from one kind to the other shows what they expect.
 */
#include "action.h"
#include "shim/base/heap.h"
#include "shim/base/lock.h"
#include "shim/base/map.h"
#include "shim/verbs_abi.h"

struct disguise {
	void *true_addr;
	bool is_dmabuf;
	struct mrt_rewrite_event rewrite;
};

static struct mrt_map disguises; /* by region */

static bool is_dmabuf(const struct mrt_request *request)
{
	return request->call.begin.marks & MRT_MARK_DMABUF;
}

static void remember(uint64_t region, const struct disguise *disguise)
{
	MRT_AS_GUEST;

	mrt_lock();
	mrt_free(mrt_map_get(&disguises, region), sizeof(*disguise));
	mrt_map_remove(&disguises, region);

	struct disguise *kept = mrt_copy(disguise, sizeof(*disguise));

	if (kept && !mrt_map_put(&disguises, region, kept))
		mrt_free(kept, sizeof(*kept));
	mrt_unlock();
}

static struct disguise forget(uint64_t region)
{
	mrt_lock();

	struct disguise *kept = mrt_map_get(&disguises, region);
	struct disguise disguise = kept ? *kept : (struct disguise){ .is_dmabuf = true };

	mrt_map_remove(&disguises, region);
	mrt_free(kept, sizeof(*kept));
	mrt_unlock();
	return disguise;
}

void mrt_disguise_region(const struct mrt_request *asked, const struct mrt_request *made,
			 const struct mrt_rewrite_event *rewrite)
{
	struct ibv_mr *mr = (struct ibv_mr *)made->call.end.handle;

	if (!asked->pd || (!is_dmabuf(asked) && !is_dmabuf(made)))
		return;
	if (is_dmabuf(asked) != is_dmabuf(made))
		remember((uintptr_t)mr, &(struct disguise){ mr->addr, is_dmabuf(made), *rewrite });
	mr->addr =
		(void *)(is_dmabuf(asked) ? asked->call.arguments.offset : asked->call.begin.addr);
}

bool mrt_is_disguised(const struct mrt_request *request)
{
	return (request->call.begin.call == MRT_CALL_IBV_DEREG_MR ||
		request->call.begin.call == MRT_CALL_IBV_REREG_MR) &&
	       mrt_map_get(&disguises, request->call.arguments.target);
}

/* libibverbs refuses to change a dma-buf region, so either way this is the result to expect. */
static void refuse_change(struct mrt_request *request, struct mrt_plan *plan,
			  const struct disguise *disguise)
{
	if (disguise->is_dmabuf) {
		struct mrt_rewrite_event *rewrite = &plan->rewrites[plan->count++];

		*rewrite = disguise->rewrite;
		rewrite->outcome = MRT_OUTCOME_FAILED;
		rewrite->reason = MRT_REASON_REREGISTER;
		rewrite->performed = MRT_CALL_IBV_REREG_MR;
		rewrite->error = EINVAL;
	}
	mrt_request_fail(request, EINVAL);
}

void mrt_perform_disguised(struct mrt_request *request, struct mrt_plan *plan)
{
	uint64_t region = request->call.arguments.target;
	struct ibv_mr *mr = (struct ibv_mr *)region;
	/* Once the region is freed, another thread may get its address. */
	struct disguise disguise = forget(region);
	void *shown = mr->addr;

	/* libibverbs takes a plain region's fork protection off the range that it finds here. */
	if (!disguise.is_dmabuf)
		mr->addr = disguise.true_addr;
	errno = plan->caller_errno;
	if (request->call.begin.call == MRT_CALL_IBV_REREG_MR)
		refuse_change(request, plan, &disguise);
	else
		request->perform(request);
	if (request->call.end.error) {
		mr->addr = shown;
		remember(region, &disguise);
	}
}
