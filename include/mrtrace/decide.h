/*
 * Which rules apply to a call: pure functions of the policy and the facts. A set of rules has a bit
 * for each. The conditions on rank, host, device and stack give sets that a caller can keep.
 */
#ifndef MRTRACE_DECIDE_H
#define MRTRACE_DECIDE_H

#include "mrtrace/call.h"
#include "mrtrace/policy.h"

/* Compares in any letter case with at most `length` letters of `name`; * stands for any run. */
bool mrt_pattern_matches(const char *pattern, const char *name, size_t length);

/* The rules whose rank= and host= hold, or that have neither. `rank` may be MRT_NO_RANK. */
uint64_t mrt_rules_for_process(const struct mrt_policy *policy, int32_t rank, const char *host);

/* The same for dev=. `device` is NULL for a call without one. */
uint64_t mrt_rules_for_device(const struct mrt_policy *policy, const char *device);

/* The same for lib= and one module, or none if `path` is NULL. A stack's set is the union. */
uint64_t mrt_rules_for_module(const struct mrt_policy *policy, const char *path);

/* Whether a module is the one that `pattern` names, as lib= reads it. */
bool mrt_module_matches(const char *pattern, const char *path);

/* The rules that can match some call of this function. */
uint64_t mrt_rules_for_call(const struct mrt_policy *policy, enum mrt_call_id call);

/* Whether a rule matches every registration of GPU memory in the processes that it is for. */
bool mrt_rule_covers_gpu(const struct mrt_rule *rule);

/*
 * Decides on a call. `candidates` is the intersection of the four sets above, and `counts` holds
 * each rule's calls so far, for nth=. Writes an entry for each rule that matches, in order, and
 * returns how many. An entry is DECLINED if another rule is in its way, or else APPLIED, which
 * means that its action is to be tried.
 */
uint8_t mrt_policy_decide(const struct mrt_policy *policy, uint64_t candidates,
			  const struct mrt_call *call, uint64_t counts[MRT_MAX_RULES],
			  struct mrt_rewrite_event rewrites[MRT_MAX_RULES]);

/* Whether an action that is applied to this call takes the library's place. */
bool mrt_action_answers(enum mrt_action action);

#endif
