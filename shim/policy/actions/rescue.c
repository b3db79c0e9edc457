/* rescue: when a call fails, its cause picks an alternative that keeps the access asked for. */
#include <stdatomic.h>
#include <sys/resource.h>

#include "action.h"
#include "mrtrace/cause.h"
#include "shim/cuda.h"
#include "shim/explain/explain.h"
#include "shim/process/process.h"

struct rescue {
	struct mrt_request *request;
	struct mrt_plan *plan;
	struct mrt_rewrite_event *rewrite;
	int error_left; /* in errno, by the call whose result the request holds */
};

/* Another thread may raise the limit between this one's failure and its look at the evidence. */
static enum { UNTOUCHED, RAISING, RAISED } _Atomic memlock_state;

static bool decline(struct rescue *rescue, enum mrt_reason reason)
{
	rescue->rewrite->outcome = MRT_OUTCOME_DECLINED;
	rescue->rewrite->reason = (uint8_t)reason;
	return false;
}

/* `how` is the reason that the trace gives if the variant works. */
static bool try_variant(struct rescue *rescue, struct mrt_request *copy, mrt_performer *perform,
			enum mrt_reason how)
{
	struct mrt_rewrite_event *rewrite = rescue->rewrite;
	uint16_t error = rescue->request->call.end.error;

	if (!mrt_process.settings.dry_run) {
		if (!mrt_try_variant(rescue->request, copy, perform, rescue->plan, rewrite))
			return false;
		rescue->error_left = errno;
	}
	rewrite->outcome = MRT_OUTCOME_APPLIED;
	rewrite->reason = (uint8_t)how;
	rewrite->performed = copy->call.begin.call;
	rewrite->access = copy->call.begin.access;
	rewrite->error = error;
	return true;
}

/* Does what a rule with `action` would, unless one that matched asks for the opposite. */
static bool try_action(struct rescue *rescue, enum mrt_action action, enum mrt_reason how)
{
	const struct mrt_action_steps *steps = mrt_action_steps[action];
	struct mrt_request copy = *rescue->request;

	if (rescue->plan->actions >> mrt_actions[action].opposite & 1)
		return decline(rescue, MRT_REASON_OVERRULED);

	enum mrt_reason reason = steps->change(&copy, rescue->plan);

	if (!reason)
		return try_variant(rescue, &copy, steps->perform, how);
	return decline(rescue, mrt_reasons[reason].routine ? MRT_REASON_NO_REMEDY : reason);
}

static bool raise_memlock(struct rescue *rescue)
{
	struct mrt_request copy = *rescue->request;
	struct rlimit limit;

	if (!mrt_process.settings.dry_run && getrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		memlock_state = RAISING;
		setrlimit(RLIMIT_MEMLOCK, &limit);
		memlock_state = RAISED;
	}
	return try_variant(rescue, &copy, NULL, MRT_REASON_RAISED_MEMLOCK);
}

static bool hard_limit_has_room(const struct mrt_evidence_event *evidence, uint64_t length)
{
	return evidence->seen & MRT_SEEN_MEMLOCK && !(evidence->traits & MRT_TRAIT_IPC_LOCK) &&
	       evidence->memlock_soft < evidence->memlock_hard &&
	       length <= evidence->memlock_hard &&
	       evidence->pinned <= evidence->memlock_hard - length;
}

static enum mrt_reason perform_exported_again(struct mrt_request *copy)
{
	struct mrt_export exported = { 0 };

	mrt_export_find(copy->call.arguments.fd, &exported);
	return mrt_perform_exported(copy, exported.flags);
}

/*
 * Peers use the iova, so where that lies in the exported allocation it says which memory was meant.
 * With an iova that is no GPU address, the offset does. Anything else would be a guess.
 */
static bool export_again(struct rescue *rescue)
{
	struct mrt_request copy = *rescue->request;
	uint64_t iova = copy.call.arguments.iova;
	struct mrt_pointer at_iova = mrt_cuda_describe(iova);
	struct mrt_export exported;

	if (!copy.pd || !mrt_export_find(copy.call.arguments.fd, &exported))
		return decline(rescue, copy.pd ? MRT_REASON_FOREIGN_FD : MRT_REASON_OTHER_CALL);
	if (mrt_memory_is_gpu(at_iova.memory))
		copy.call.begin.addr = iova;

	uint64_t meant = mrt_cuda_describe(copy.call.begin.addr).gpu.buffer_id;
	uint64_t last = exported.start + exported.size - 1;

	if (!meant || (meant != mrt_cuda_describe(exported.start).gpu.buffer_id &&
		       meant != mrt_cuda_describe(last).gpu.buffer_id))
		return decline(rescue, MRT_REASON_NO_REMEDY);
	return try_variant(rescue, &copy, perform_exported_again, MRT_REASON_EXPORTED_AGAIN);
}

static void find_alternative(struct rescue *rescue, bool was_raised)
{
	MRT_AS_GUEST;
	const struct mrt_call *call = &rescue->request->call;
	struct mrt_explanation explanation;
	const struct mrt_evidence_event *evidence = &explanation.evidence;

	/* Whatever has stopped nvidia-peermem, the other path is safe to try. */
	if (!mrt_memory_is_gpu(call->begin.memory) || call->begin.marks & MRT_MARK_DMABUF)
		decline(rescue, MRT_REASON_NO_REMEDY);
	else if (try_action(rescue, MRT_ACTION_DMABUF, MRT_REASON_AS_DMABUF))
		return;
	mrt_explain_gather(rescue->request, &explanation);
	if (evidence->cause == MRT_CAUSE_DMABUF_RANGE) {
		export_again(rescue);
		return;
	}
	if (call->end.error != ENOMEM && call->end.error != EPERM)
		return;

	/* Other threads pin and unpin meanwhile, so the limit is raised without proof of its guilt.
	 */
	bool has_raced = !was_raised && memlock_state != UNTOUCHED;

	if ((has_raced || hard_limit_has_room(evidence, call->begin.length)) &&
	    raise_memlock(rescue))
		return;
	if (has_raced || evidence->cause == MRT_CAUSE_MEMLOCK_LIMIT)
		try_action(rescue, MRT_ACTION_ODP, MRT_REASON_AS_ODP);
}

static void oversee(struct mrt_request *request, struct mrt_plan *plan,
		    struct mrt_rewrite_event *rewrite)
{
	bool was_raised = memlock_state == RAISED;

	mrt_perform_with_changes(request, plan);

	struct rescue rescue = { request, plan, rewrite, errno };

	if (!request->call.end.error) {
		decline(&rescue, MRT_REASON_WORKED);
		return;
	}
	find_alternative(&rescue, was_raised);
	errno = rescue.error_left;
}

const struct mrt_action_steps mrt_action_RESCUE = { .oversee = oversee };
