#include "mrtrace/decide.h"

#include <string.h>

#include "mrtrace/nearest.h"
#include "mrtrace/text.h"

#define BIT(n) (UINT64_C(1) << (n))
#define CALL(id) BIT(MRT_CALL_##id)

#define DMABUF_CALLS \
	(CALL(IBV_REG_DMABUF_MR) | CALL(MLX5DV_REG_DMABUF_MR) | CALL(IBV_REG_MR_EX) | \
	 CALL(MLX5DV_DEVX_UMEM_REG_EX))
#define DMABUF_QUESTIONS (CALL(CUDA_DEVICE_ATTRIBUTE) | CALL(DMABUF_LOOKUP))
#define PLAIN_CALLS (CALL(IBV_REG_MR) | CALL(IBV_REG_MR_IOVA) | CALL(IBV_REG_MR_IOVA2))
#define PINNABLE_GPU_MEMORY \
	(BIT(MRT_MEMORY_CUDA) | BIT(MRT_MEMORY_CUDA_VMM) | BIT(MRT_MEMORY_CUDA_POOL))

/* Where a program asks for the feature that a no-* action denies. */
static const uint64_t questions[MRT_ACTION_COUNT] = {
	[MRT_ACTION_NO_DMABUF] = DMABUF_CALLS | DMABUF_QUESTIONS,
	[MRT_ACTION_NO_GPUDIRECT] = DMABUF_CALLS | DMABUF_QUESTIONS | CALL(ACCESS),
	[MRT_ACTION_NO_GDRCOPY] = CALL(GDR_OPEN),
	[MRT_ACTION_NO_DATA_DIRECT] = CALL(MLX5DV_REG_DMABUF_MR) | CALL(MLX5DV_DATA_DIRECT_PATH),
	[MRT_ACTION_NO_ODP] = PLAIN_CALLS | CALL(IBV_EXP_REG_MR) | CALL(IBV_QUERY_DEVICE_EX) |
			      CALL(IBV_EXP_QUERY_DEVICE),
};

bool mrt_pattern_matches(const char *pattern, const char *name, size_t length)
{
	const char *end = name + strnlen(name, length);
	const char *after_star = NULL;
	const char *resume = name;

	while (name < end) {
		if (*pattern == '*') {
			after_star = ++pattern;
			resume = name;
		} else if (mrt_lower(*pattern) == mrt_lower(*name)) {
			pattern++;
			name++;
		} else if (after_star) {
			pattern = after_star;
			name = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

/* The whole name, or what stands before one of its dots: node1.example.org, libucp.so.0. */
static bool matches_dotted(const char *pattern, const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		if (mrt_pattern_matches(pattern, name, (size_t)(dot - name)))
			return true;
	return mrt_pattern_matches(pattern, name, MRT_MAX_TEXT);
}

bool mrt_module_matches(const char *pattern, const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash && !strchr(pattern, '/') ? slash + 1 : path;

	return matches_dotted(pattern, name) ||
	       (strncmp(name, "lib", 3) == 0 && matches_dotted(pattern, name + 3));
}

static bool within(struct mrt_range range, uint64_t value)
{
	return value >= range.first && value <= range.last;
}

uint64_t mrt_rules_for_process(const struct mrt_policy *policy, int32_t rank, const char *host)
{
	uint64_t set = 0;

	for (unsigned int i = 0; i < policy->count; i++) {
		const struct mrt_rule *rule = &policy->rules[i];

		if (mrt_rule_has(rule, MRT_KEY_RANK) &&
		    (rank == MRT_NO_RANK || !within(rule->rank, (uint64_t)rank)))
			continue;
		if (!rule->host[0] || matches_dotted(rule->host, host))
			set |= BIT(i);
	}
	return set;
}

uint64_t mrt_rules_for_device(const struct mrt_policy *policy, const char *device)
{
	uint64_t set = 0;

	for (unsigned int i = 0; i < policy->count; i++) {
		const struct mrt_rule *rule = &policy->rules[i];

		if (!rule->device[0] ||
		    mrt_pattern_matches(rule->device, device ? device : "", MRT_MAX_TEXT))
			set |= BIT(i);
	}
	return set;
}

uint64_t mrt_rules_for_module(const struct mrt_policy *policy, const char *path)
{
	uint64_t set = 0;

	for (unsigned int i = 0; i < policy->count; i++) {
		const char *pattern = policy->rules[i].library;

		if (!pattern[0] || (path && mrt_module_matches(pattern, path)))
			set |= BIT(i);
	}
	return set;
}

/* A dmabuf rule for GPU memory also has a say when the program looks for nvidia-peermem. */
static uint64_t calls_of(const struct mrt_rule *rule)
{
	if (mrt_actions[rule->action].class == MRT_CLASS_FALLBACK)
		return questions[rule->action];
	if (rule->action == MRT_ACTION_DMABUF && rule->memories & PINNABLE_GPU_MEMORY)
		return rule->calls | CALL(ACCESS);
	return rule->calls;
}

uint64_t mrt_rules_for_call(const struct mrt_policy *policy, enum mrt_call_id call)
{
	uint64_t set = 0;

	for (unsigned int i = 0; i < policy->count; i++)
		set |= (calls_of(&policy->rules[i]) >> call & 1) << i;
	return set;
}

bool mrt_rule_covers_gpu(const struct mrt_rule *rule)
{
	return !mrt_rule_has(rule, MRT_KEY_CALL) && !rule->library[0] &&
	       !rule->device[strspn(rule->device, "*")] &&
	       (rule->memories & PINNABLE_GPU_MEMORY) == PINNABLE_GPU_MEMORY &&
	       rule->length.first <= 1 && rule->length.last == UINT64_MAX && rule->nth.first == 1 &&
	       rule->nth.last == UINT64_MAX;
}

/* Some registrations ask for a feature only by their arguments. */
static bool asks_for(enum mrt_action action, const struct mrt_call *call)
{
	bool probe = call->begin.marks & MRT_MARK_PROBE;

	if (mrt_call_kind(call) == MRT_KIND_QUESTION)
		return true;
	if (action == MRT_ACTION_NO_DATA_DIRECT)
		return probe || call->arguments.flags & MRT_MLX5_DATA_DIRECT;
	if (action == MRT_ACTION_NO_ODP)
		return probe && call->begin.access & MRT_ACCESS_ON_DEMAND;
	return call->begin.marks & MRT_MARK_DMABUF;
}

static bool matches(const struct mrt_rule *rule, const struct mrt_call *call, uint64_t *count)
{
	if (mrt_actions[rule->action].class == MRT_CLASS_FALLBACK)
		return asks_for(rule->action, call);
	if (mrt_call_kind(call) == MRT_KIND_QUESTION)
		return true;
	return !(call->begin.marks & MRT_MARK_PROBE) && rule->memories >> call->begin.memory & 1 &&
	       within(rule->length, call->begin.length) && within(rule->nth, ++*count);
}

bool mrt_action_answers(enum mrt_action action)
{
	return action == MRT_ACTION_FAIL || mrt_actions[action].class == MRT_CLASS_FALLBACK;
}

static void decline(struct mrt_rewrite_event *rewrite, enum mrt_reason reason)
{
	rewrite->outcome = MRT_OUTCOME_DECLINED;
	rewrite->reason = (uint8_t)reason;
}

static bool is_overruled(const struct mrt_rewrite_event *first, const struct mrt_rewrite_event *own)
{
	for (const struct mrt_rewrite_event *earlier = first; earlier < own; earlier++)
		if (earlier->outcome == MRT_OUTCOME_APPLIED &&
		    mrt_actions_opposite(earlier->action, own->action))
			return true;
	return false;
}

/* Peermem is promised only if no GPU pointer can escape the rule, or go to an earlier opposite. */
static bool may_promise_peermem(const struct mrt_policy *policy, uint64_t candidates,
				unsigned int index)
{
	for (unsigned int i = 0; i < index; i++)
		if (candidates & BIT(i) && policy->rules[i].action == MRT_ACTION_PEERMEM)
			return false;
	return mrt_rule_covers_gpu(&policy->rules[index]);
}

uint8_t mrt_policy_decide(const struct mrt_policy *policy, uint64_t candidates,
			  const struct mrt_call *call, uint64_t counts[MRT_MAX_RULES],
			  struct mrt_rewrite_event rewrites[MRT_MAX_RULES])
{
	const struct mrt_rewrite_event *answer = NULL;
	uint8_t count = 0;

	for (uint64_t rest = candidates; rest; rest &= rest - 1) {
		unsigned int index = (unsigned int)__builtin_ctzll(rest);
		const struct mrt_rule *rule = &policy->rules[index];
		struct mrt_rewrite_event *rewrite = &rewrites[count];

		if (!(calls_of(rule) >> call->begin.call & 1) ||
		    !matches(rule, call, &counts[index]))
			continue;
		count++;
		*rewrite = (struct mrt_rewrite_event){
			.rule = (uint8_t)index,
			.action = (uint8_t)rule->action,
			.outcome = MRT_OUTCOME_APPLIED,
			.performed = call->begin.call,
			.access = call->begin.access,
		};
		if (is_overruled(rewrites, rewrite))
			decline(rewrite, MRT_REASON_OVERRULED);
		else if (!answer && mrt_action_answers(rule->action))
			answer = rewrite;
		else if (mrt_call_kind(call) == MRT_KIND_QUESTION &&
			 rule->action == MRT_ACTION_DMABUF &&
			 !may_promise_peermem(policy, candidates, index))
			decline(rewrite, MRT_REASON_PARTIAL);
	}
	for (uint8_t i = 0; answer && i < count; i++)
		if (&rewrites[i] != answer && rewrites[i].outcome == MRT_OUTCOME_APPLIED &&
		    rewrites[i].action != MRT_ACTION_DELAY)
			decline(&rewrites[i], MRT_REASON_NOT_MADE);
	return count;
}
