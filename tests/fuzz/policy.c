/* libFuzzer target: any bytes are a policy that reads back the same, or give a printable error. */
#include <stdlib.h>
#include <string.h>

#include "mrtrace/decide.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static void check_rule(const struct mrt_rule *rule)
{
	static struct mrt_policy again;
	struct mrt_policy_error error;
	const struct mrt_rule *twin = &again.rules[0];

	REQUIRE(is_printable(rule->text));
	REQUIRE(mrt_policy_parse(&again, rule->text, strlen(rule->text), &error));
	REQUIRE(again.count == 1 && !strcmp(twin->text, rule->text));
	REQUIRE(twin->action == rule->action && twin->keys == rule->keys);
	REQUIRE(twin->calls == rule->calls && twin->memories == rule->memories);
	REQUIRE(twin->error == rule->error && twin->delay_ns == rule->delay_ns);
	REQUIRE(!memcmp(&twin->length, &rule->length, sizeof(rule->length)));
	REQUIRE(!memcmp(&twin->nth, &rule->nth, sizeof(rule->nth)));
	REQUIRE(!memcmp(&twin->rank, &rule->rank, sizeof(rule->rank)));
}

static void decide_every_call(const struct mrt_policy *policy)
{
	struct mrt_rewrite_event rewrites[MRT_MAX_RULES];
	uint64_t counts[MRT_MAX_RULES] = { 0 };
	uint64_t candidates = mrt_rules_for_process(policy, 1, "node1.example.org") &
			      mrt_rules_for_device(policy, "mlx5_0") &
			      mrt_rules_for_module(policy, "/usr/lib/libucp.so.0");

	for (int id = 0; id < MRT_CALL_COUNT; id++) {
		struct mrt_call call = { .begin = { .call = id, .length = 4096 } };

		call.begin.memory = id % MRT_MEMORY_COUNT;
		REQUIRE(mrt_policy_decide(policy, candidates, &call, counts, rewrites) <=
			policy->count);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct mrt_policy policy;
	struct mrt_policy_error error;

	if (!mrt_policy_parse(&policy, (const char *)data, size, &error)) {
		REQUIRE(policy.count == 0 && error.message[0]);
		REQUIRE(is_printable(error.message) && is_printable(error.rule));
		REQUIRE(error.column + error.width <= strlen(error.rule));
		return 0;
	}
	for (unsigned int i = 0; i < policy.count; i++)
		check_rule(&policy.rules[i]);
	decide_every_call(&policy);
	return 0;
}
