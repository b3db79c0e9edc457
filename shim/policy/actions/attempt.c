/* Makes a changed call, and falls back to the program's own. */
#include "action.h"
#include "shim/verbs_abi.h"

bool mrt_is_simple_registration(const struct mrt_request *request)
{
	const uint64_t simple_fields =
		MRT_MR_HAS_IOVA | MRT_MR_HAS_ADDR | MRT_MR_HAS_FD | MRT_MR_HAS_FD_OFFSET;
	const struct mrt_mr_init_attr *attr = request->extra;

	switch (request->call.begin.call) {
	case MRT_CALL_IBV_REG_MR:
	case MRT_CALL_IBV_REG_MR_IOVA:
	case MRT_CALL_IBV_REG_MR_IOVA2:
	case MRT_CALL_IBV_REG_DMABUF_MR:
		return true;
	case MRT_CALL_MLX5DV_REG_DMABUF_MR:
		return !request->call.arguments.flags;
	case MRT_CALL_IBV_REG_MR_EX:
		return !(attr->comp_mask & ~simple_fields);
	default:
		return false;
	}
}

void mrt_settle(struct mrt_plan *plan, uint32_t changes, const struct mrt_rewrite_event *result)
{
	for (uint8_t i = 0; i < plan->count; i++) {
		struct mrt_rewrite_event *rewrite = &plan->rewrites[i];
		struct mrt_rewrite_event own = *rewrite;

		if (!(changes >> own.action & 1) || own.outcome == MRT_OUTCOME_DECLINED)
			continue;
		*rewrite = *result;
		rewrite->rule = own.rule;
		rewrite->action = own.action;
	}
}

/* Edits the copy, and returns the changes that fit it. */
static uint32_t apply(struct mrt_request *copy, const struct mrt_plan *plan, uint32_t changes)
{
	for (enum mrt_action action = 0; action < MRT_ACTION_COUNT; action++)
		if (changes >> action & 1 && mrt_action_steps[action]->change(copy, plan))
			changes &= ~(1U << action);
	return changes;
}

static bool attempt(struct mrt_request *request, struct mrt_request *copy, mrt_performer *perform,
		    const struct mrt_plan *plan, struct mrt_rewrite_event *result)
{
	enum mrt_reason reason = MRT_REASON_NONE;

	errno = plan->caller_errno;
	if (perform)
		reason = perform(copy);
	else
		copy->perform(copy);

	uint16_t error = copy->call.end.error;

	result->outcome = error ? MRT_OUTCOME_FAILED : MRT_OUTCOME_APPLIED;
	result->reason = (uint8_t)(error && !reason ? MRT_REASON_REFUSED : reason);
	result->performed =
		reason == MRT_REASON_EXPORT ? MRT_CALL_CUDA_EXPORT : copy->call.begin.call;
	result->error = error;
	result->access = copy->call.begin.access;
	if (error)
		return false;
	request->call.end = copy->call.end;
	request->call.end.path = (uint8_t)mrt_request_path(copy);
	request->code = copy->code;
	mrt_disguise_region(request, copy, result);
	return true;
}

/* The first rule behind the action, which is the one that a disguised region remembers. */
static struct mrt_rewrite_event rewrite_for(const struct mrt_plan *plan, enum mrt_action action)
{
	const struct mrt_rewrite_event *rewrite = plan->rewrites;

	while (rewrite->action != action || rewrite->outcome == MRT_OUTCOME_DECLINED)
		rewrite++;
	return *rewrite;
}

void mrt_perform_with_changes(struct mrt_request *request, struct mrt_plan *plan)
{
	const struct mrt_rewrite_event unfit = { .outcome = MRT_OUTCOME_DECLINED,
						 .reason = MRT_REASON_OTHER_CALL,
						 .performed = request->call.begin.call,
						 .access = request->call.begin.access };

	/* The table lists the changes of path before those of ordering: they are given up first. */
	for (uint32_t changes = plan->changes; changes; changes &= changes - 1) {
		enum mrt_action first = (enum mrt_action)__builtin_ctz(changes);
		struct mrt_rewrite_event result = rewrite_for(plan, first);
		struct mrt_request copy = *request;
		uint32_t fitting = apply(&copy, plan, changes);

		if (!(fitting >> first & 1)) {
			result = unfit;
		} else if (attempt(request, &copy, mrt_action_steps[first]->perform, plan,
				   &result)) {
			mrt_settle(plan, changes & ~fitting, &unfit);
			mrt_settle(plan, fitting, &result);
			return;
		}
		mrt_settle(plan, 1U << first, &result);
	}
	errno = plan->caller_errno;
	request->perform(request);
}

bool mrt_try_variant(struct mrt_request *request, struct mrt_request *copy, mrt_performer *perform,
		     struct mrt_plan *plan, struct mrt_rewrite_event *rewrite)
{
	uint32_t changes = plan->changes;

	for (enum mrt_action action = 0; action < MRT_ACTION_COUNT; action++)
		if (mrt_action_steps[action]->perform)
			changes &= ~(1U << action);
	changes = apply(copy, plan, changes);
	if (!attempt(request, copy, perform, plan, rewrite))
		return false;
	mrt_settle(plan, changes, rewrite);
	return true;
}
