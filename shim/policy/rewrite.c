/* Holds the policy, and takes each call that a rule matches through the steps of its actions. */
#include "rewrite.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "callers.h"
#include "mrtrace/decide.h"
#include "mrtrace/inlining.h"
#include "nic.h"
#include "shim/base/warn.h"
#include "shim/policy/actions/action.h"
#include "shim/process/process.h"

/* The actions that depend on who is calling. */
#define WARY_ACTIONS \
	(MRT_ACTION_BIT(ODP) | MRT_ACTION_BIT(RELAXED_ORDERING) | MRT_ACTION_BIT(RESCUE))

#define ACTION_STEPS(id, ...) &mrt_action_##id,
const struct mrt_action_steps *const mrt_action_steps[] = { MRT_ACTIONS(ACTION_STEPS) };

static enum { UNREAD, WITHOUT_RULES, WITH_RULES } _Atomic state;
static struct mrt_policy policy;
static uint64_t rules_by_call[MRT_CALL_COUNT]; /* of those for this rank and host */
static uint64_t wary_rules;		       /* with one of WARY_ACTIONS or with lib= */
static uint64_t gpu_path_rules;		       /* dmabuf and peermem */
static uint64_t counts[MRT_MAX_RULES];

static const char *setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

bool mrt_rewrite_has_rules(void)
{
	if (state != UNREAD)
		return state == WITH_RULES;
	return setting("MRTRACE_POLICY") || setting("MRTRACE_POLICY_FILE");
}

void mrt_rewrite_load(void)
{
	static struct mrt_policy_error error;

	if (mrt_rewrite_has_rules() && !mrt_policy_read(&policy, setting("MRTRACE_POLICY"),
							setting("MRTRACE_POLICY_FILE"), &error)) {
		mrt_warn("no rule is applied: %s", error.message);
		mrt_process_note(MRT_PROPERTY_POLICY_ERROR, error.message);
	}

	uint64_t own = mrt_rules_for_process(&policy, mrt_process.event.rank, mrt_process.host);

	for (unsigned int i = 0; i < policy.count; i++) {
		const struct mrt_rule *rule = &policy.rules[i];

		mrt_process_note(MRT_PROPERTY_RULE, rule->text);
		if (rule->library[0] || WARY_ACTIONS >> rule->action & 1)
			wary_rules |= own & UINT64_C(1) << i;
		if (rule->action == MRT_ACTION_DMABUF || rule->action == MRT_ACTION_PEERMEM)
			gpu_path_rules |= own & UINT64_C(1) << i;
	}
	for (enum mrt_call_id call = 0; own && call < MRT_CALL_COUNT; call++)
		rules_by_call[call] = own & mrt_rules_for_call(&policy, call);
	state = own ? WITH_RULES : WITHOUT_RULES;
}

void mrt_rewrite_forked(void)
{
	memset(counts, 0, sizeof(counts));
}

/* What a call gives away about the program, whether or not a rule matches it. */
static void observe(const struct mrt_request *request, const struct mrt_stack *stack)
{
	const struct mrt_begin_event *begin = &request->call.begin;
	const struct mrt_nic *changed = mrt_nic_observe(request);

	/* A library that is linked statically has no name, but only those three ask in this way. */
	if (begin->call == MRT_CALL_ACCESS)
		mrt_callers_note(&policy, stack, MRT_CLIENT_LINKED_IN);
	if (begin->access & MRT_ACCESS_RELAXED_ORDERING &&
	    mrt_call_kind(&request->call) == MRT_KIND_REGISTER)
		mrt_callers_note(&policy, stack, MRT_CLIENT_RELAXES);
	if (changed)
		mrt_odp_reconsider(changed);
}

static uint64_t rules_for_device(uint8_t id, const char *name)
{
	static uint64_t rules[MRT_MAX_DEVICES + 1]; /* 0 also before it is known */

	if (!rules[id])
		rules[id] = mrt_rules_for_device(&policy, name);
	return rules[id];
}

static MRT_APART bool match_rules(struct mrt_plan *plan, struct mrt_request *request,
				  const struct mrt_stack *stack, const char *device)
{
	struct mrt_call *call = &request->call;
	uint64_t candidates = rules_by_call[call->begin.call];
	struct mrt_callers callers = { .rules = UINT64_MAX };

	if (wary_rules)
		observe(request, stack);
	if (candidates)
		candidates &= rules_for_device(call->begin.device, device);
	if (candidates & wary_rules)
		callers = mrt_callers_of(&policy, stack);
	candidates &= callers.rules;
	/* The question of peermem is about later calls, on any device and from any library. */
	if (call->begin.call == MRT_CALL_ACCESS)
		candidates |= gpu_path_rules;
	plan->count = mrt_policy_decide(&policy, candidates, call, counts, plan->rewrites);
	plan->clients = callers.clients;
	plan->actions = 0;
	plan->changes = 0;
	plan->is_disguised = mrt_is_disguised(request);
	for (uint8_t i = 0; i < plan->count; i++) {
		enum mrt_action action = plan->rewrites[i].action;

		if (plan->rewrites[i].outcome == MRT_OUTCOME_DECLINED)
			continue;
		plan->actions |= 1U << action;
		if (!mrt_process.settings.dry_run)
			call->begin.marks |= mrt_action_steps[action]->marks;
	}
	return plan->count || plan->is_disguised;
}

bool mrt_rewrite_plan(struct mrt_plan *plan, struct mrt_request *request,
		      const struct mrt_stack *stack, const char *device)
{
	return atomic_load_explicit(&state, memory_order_relaxed) == WITH_RULES &&
	       match_rules(plan, request, stack, device);
}

/* Declines the changes that do not fit the call, each as the ones before it have left it. */
static void choose_changes(struct mrt_plan *plan, const struct mrt_request *request)
{
	MRT_AS_GUEST;
	enum mrt_reason promise = request->call.begin.call == MRT_CALL_ACCESS
					  ? MRT_REASON_SAID_PEERMEM
					  : MRT_REASON_NONE;
	struct mrt_request copy = *request;

	for (enum mrt_action action = 0; action < MRT_ACTION_COUNT; action++) {
		if (!(plan->actions >> action & 1) || !mrt_action_steps[action]->change)
			continue;

		enum mrt_reason reason = mrt_action_steps[action]->change(&copy, plan);
		const struct mrt_begin_event *begin =
			reason ? &request->call.begin : &copy.call.begin;

		mrt_settle(plan, 1U << action,
			   &(struct mrt_rewrite_event){
				   .outcome = reason ? MRT_OUTCOME_DECLINED : MRT_OUTCOME_APPLIED,
				   .reason = (uint8_t)(reason ?: promise),
				   .performed = begin->call,
				   .access = begin->access,
			   });
		if (!reason && !mrt_process.settings.dry_run)
			plan->changes |= 1U << action;
	}
}

static void carry_out(struct mrt_plan *plan, struct mrt_request *request)
{
	const struct mrt_rule *answering = NULL;
	const struct mrt_action_steps *overseer = NULL;
	struct mrt_rewrite_event overseen = { 0 };

	for (uint8_t i = 0; i < plan->count; i++) {
		const struct mrt_rule *rule = &policy.rules[plan->rewrites[i].rule];
		const struct mrt_action_steps *steps = mrt_action_steps[rule->action];

		if (plan->rewrites[i].outcome == MRT_OUTCOME_DECLINED)
			continue;
		if (steps->oversee && !overseer) {
			overseer = steps;
			overseen = plan->rewrites[i];
		}
		if (mrt_process.settings.dry_run)
			continue;
		if (steps->first)
			steps->first(rule);
		if (steps->answer)
			answering = rule;
	}
	errno = plan->caller_errno;
	if (answering) {
		mrt_action_steps[answering->action]->answer(request, answering);
	} else if (plan->is_disguised) {
		mrt_perform_disguised(request, plan);
	} else if (overseer) {
		overseer->oversee(request, plan, &overseen);
		mrt_settle(plan, 1U << overseen.action, &overseen);
	} else {
		mrt_perform_with_changes(request, plan);
	}
}

MRT_APART void mrt_rewrite_perform(struct mrt_plan *plan, struct mrt_request *request)
{
	plan->caller_errno = errno;
	choose_changes(plan, request);
	carry_out(plan, request);
	for (uint8_t i = 0; mrt_process.settings.dry_run && i < plan->count; i++)
		if (plan->rewrites[i].outcome == MRT_OUTCOME_APPLIED)
			plan->rewrites[i].outcome = MRT_OUTCOME_DRY_RUN;
	request->call.rewrites = plan->rewrites;
	request->call.rewrite_count = plan->count;
}
