/* Properties of the decision function, against the manual's rules stated the slow way. */
#include <fnmatch.h>
#include <glib.h>

#include "harness/unit.h"
#include "mrtrace/decide.h"
#include "mrtrace/text.h"

enum { POLICIES = 1000, CALLS = 40 };

struct subject {
	struct mrt_call call;
	int32_t rank;
	const char *host;
	const char *device;
	const char *module;
};

static struct mrt_policy policy;
static uint64_t counts[MRT_MAX_RULES];
static struct mrt_rewrite_event rewrites[MRT_MAX_RULES];

static void load(const char *text)
{
	struct mrt_policy_error error;

	if (!mrt_policy_parse(&policy, text, strlen(text), &error))
		fail_msg("%s", error.message);
	memset(counts, 0, sizeof(counts));
}

static uint8_t decide(const struct subject *subject)
{
	uint64_t candidates = mrt_rules_for_process(&policy, subject->rank, subject->host) &
			      mrt_rules_for_device(&policy, subject->device) &
			      mrt_rules_for_module(&policy, subject->module) &
			      mrt_rules_for_call(&policy, subject->call.begin.call);

	return mrt_policy_decide(&policy, candidates, &subject->call, counts, rewrites);
}

static struct subject make_subject(struct random *random)
{
	static const uint8_t calls[] = { MRT_CALL_IBV_REG_MR,	     MRT_CALL_IBV_REG_MR_IOVA2,
					 MRT_CALL_IBV_REG_DMABUF_MR, MRT_CALL_GDR_PIN_BUFFER,
					 MRT_CALL_IBV_DEREG_MR,	     MRT_CALL_IBV_CREATE_CQ };
	static const char *const hosts[] = { "Node1", "node1.example.org", "node10" };
	static const char *const devices[] = { "mlx5_0", "rxe0", NULL };
	static const char *const modules[] = { "/lib/libucp.so.0", "/ucp/libucs.so", NULL };
	struct subject subject = { .rank = (int32_t)random_below(random, 5) - 1 };

	subject.call.begin.call = RANDOM_PICK(random, calls);
	subject.call.begin.marks = random_one_in(random, 8) ? MRT_MARK_PROBE : 0;
	subject.call.begin.memory = (uint8_t)random_below(random, MRT_MEMORY_COUNT);
	subject.call.begin.length = 4095 + random_below(random, 3);
	subject.host = RANDOM_PICK(random, hosts);
	subject.device = RANDOM_PICK(random, devices);
	subject.module = RANDOM_PICK(random, modules);
	return subject;
}

static const char *const conditions[] = {
	":call=ibv_reg_mr", ":mem=cuda", ":min=4K",	":max=4K",
	":dev=MLX5_*",	    ":rank=1-2", ":host=node1", ":lib=ucp"
};

/* A bit for each of `conditions` that holds. */
static unsigned int holding(const struct subject *subject)
{
	const struct mrt_begin_event *begin = &subject->call.begin;
	const bool holds[] = {
		g_str_has_prefix(mrt_calls[begin->call].name, "ibv_reg_mr"),
		g_str_has_prefix(mrt_memory_names[begin->memory], "cuda"),
		begin->length >= 4096,
		begin->length <= 4096,
		!g_strcmp0(subject->device, "mlx5_0"),
		subject->rank == 1 || subject->rank == 2,
		!g_str_equal(subject->host, "node10"),
		!g_strcmp0(subject->module, "/lib/libucp.so.0"),
	};
	unsigned int bits = 0;

	for (size_t i = 0; i < MRT_COUNT_OF(holds); i++)
		bits |= (unsigned int)holds[i] << i;
	return bits;
}

struct expectation {
	unsigned int conditions;
	bool has_nth;
	int seen;
};

static void load_random(struct random *random, struct expectation *expected, unsigned int count)
{
	static const char *const actions[] = { "odp",		"pin",	  "dmabuf",
					       "peermem",	"rescue", "fail:errno=EIO",
					       "delay:time=1ms" };
	g_autoptr(GString) text = g_string_new("");

	for (unsigned int i = 0; i < count; i++) {
		expected[i] = (struct expectation){ .has_nth = random_one_in(random, 3) };
		g_string_append(text, RANDOM_PICK(random, actions));
		for (size_t j = 0; j < MRT_COUNT_OF(conditions); j++) {
			if (!random_one_in(random, 6))
				continue;
			expected[i].conditions |= 1U << j;
			g_string_append(text, conditions[j]);
		}
		g_string_append(text, expected[i].has_nth ? ":nth=2-4;" : ";");
	}
	load(text->str);
}

static bool should_match(struct expectation *expected, const struct subject *subject)
{
	if (subject->call.begin.marks & MRT_MARK_PROBE ||
	    mrt_call_kind(&subject->call) != MRT_KIND_REGISTER ||
	    expected->conditions & ~holding(subject))
		return false;
	expected->seen++;
	return !expected->has_nth || (expected->seen >= 2 && expected->seen <= 4);
}

static enum mrt_reason expected_reason(uint8_t count, uint8_t own)
{
	int first_fail = -1;

	for (int i = count - 1; i >= 0; i--)
		if (rewrites[i].action == MRT_ACTION_FAIL)
			first_fail = i;
	for (uint8_t i = 0; i < own; i++)
		if (mrt_actions_opposite(rewrites[i].action, rewrites[own].action) &&
		    rewrites[i].reason != MRT_REASON_OVERRULED)
			return MRT_REASON_OVERRULED;
	if (first_fail >= 0 && first_fail != own && rewrites[own].action != MRT_ACTION_DELAY)
		return MRT_REASON_NOT_MADE;
	return MRT_REASON_NONE;
}

static void every_matching_rule_applies_in_order(void **state)
{
	struct random random = random_start();
	struct expectation expected[MRT_MAX_RULES];
	int reasons[MRT_REASON_COUNT] = { 0 };

	for (int round = 0; round < POLICIES; round++) {
		load_random(&random, expected, round % 50 ? 1 + round % 6 : MRT_MAX_RULES);
		for (int i = 0; i < CALLS; i++) {
			struct subject subject = make_subject(&random);
			uint8_t count = decide(&subject);
			uint8_t next = 0;

			for (unsigned int rule = 0; rule < policy.count; rule++) {
				if (!should_match(&expected[rule], &subject))
					continue;
				assert_true(next < count);
				assert_int_equal(rewrites[next].rule, rule);
				assert_int_equal(rewrites[next].action, policy.rules[rule].action);
				assert_int_equal(rewrites[next].reason,
						 expected_reason(count, next));
				assert_int_equal(rewrites[next].outcome == MRT_OUTCOME_APPLIED,
						 rewrites[next].reason == MRT_REASON_NONE);
				reasons[rewrites[next++].reason]++;
			}
			assert_int_equal(next, count);
		}
	}
	assert_true(reasons[MRT_REASON_NONE] && reasons[MRT_REASON_OVERRULED] &&
		    reasons[MRT_REASON_NOT_MADE]);
}

static void only_no_actions_touch_probes(void **state)
{
	struct subject probe = { .host = "", .call.begin.marks = MRT_MARK_PROBE | MRT_MARK_DMABUF };
	int answered = 0;

	load("fail:errno=EIO:call=*; delay:time=1s:call=*; rescue; odp; pin; peermem; no-dmabuf");
	for (int call = 0; call < MRT_CALL_COUNT; call++) {
		probe.call.begin.call = call;
		for (uint8_t i = decide(&probe); i--; answered++)
			assert_int_equal(rewrites[i].action, MRT_ACTION_NO_DMABUF);
	}
	assert_true(answered >= 2);
}

/* If a rule is said to cover GPU memory, no plain registration of any escapes it. */
static void a_covering_rule_lets_nothing_escape(void **state)
{
	struct random random = random_start();
	struct expectation expected;
	int covering = 0;

	for (int round = 0; round < POLICIES; round++) {
		load_random(&random, &expected, 1);
		for (int i = 0; i < CALLS && mrt_rule_covers_gpu(policy.rules); i++, covering++) {
			struct subject subject = make_subject(&random);

			subject.call.begin.call =
				i % 2 ? MRT_CALL_IBV_REG_MR : MRT_CALL_IBV_REG_MR_EX;
			subject.call.begin.memory = MRT_MEMORY_CUDA + i % 3;
			subject.call.begin.marks = 0;
			subject.rank = 1;
			subject.host = "node1";
			assert_int_equal(decide(&subject), 1);
		}
	}
	assert_true(covering > 0);
}

/* Once peermem is promised, some dmabuf rule takes each GPU pointer that is not failed on purpose.
 */
static void a_promise_of_peermem_is_kept(void **state)
{
	const struct mrt_call question = { .begin.call = MRT_CALL_ACCESS };
	struct random random = random_start();
	struct expectation expected[4];
	int promises = 0;

	for (int round = 0; round < POLICIES; round++) {
		load_random(&random, expected, MRT_COUNT_OF(expected));

		uint64_t own = mrt_rules_for_process(&policy, 1, "node1");
		bool is_promised = false;

		for (uint8_t i = mrt_policy_decide(&policy, own, &question, counts, rewrites); i--;)
			is_promised |= rewrites[i].outcome == MRT_OUTCOME_APPLIED;
		promises += is_promised;
		for (int i = 0; is_promised && i < CALLS; i++) {
			struct subject subject = make_subject(&random);
			bool is_taken = false;

			subject.call.begin.call = MRT_CALL_IBV_REG_MR_IOVA2;
			subject.call.begin.memory = MRT_MEMORY_CUDA + i % 3;
			subject.call.begin.marks = 0;
			subject.rank = 1;
			subject.host = "node1";
			for (uint8_t j = decide(&subject); j--;)
				is_taken |= rewrites[j].outcome == MRT_OUTCOME_APPLIED &&
					    (rewrites[j].action == MRT_ACTION_DMABUF ||
					     rewrites[j].action == MRT_ACTION_FAIL);
			assert_true(is_taken);
		}
	}
	assert_true(promises > 0);
}

static void patterns_agree_with_fnmatch(void **state)
{
	struct random random = random_start();

	for (int round = 0; round < 50000; round++) {
		char pattern[8] = "";
		char name[8] = "";

		for (uint64_t i = random_below(&random, sizeof(pattern)); i--;)
			pattern[i] = "abA*"[random_below(&random, 4)];
		for (uint64_t i = random_below(&random, sizeof(name)); i--;)
			name[i] = "abB*"[random_below(&random, 4)];
		assert_int_equal(mrt_pattern_matches(pattern, name, SIZE_MAX),
				 fnmatch(pattern, name, FNM_CASEFOLD) == 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_matching_rule_applies_in_order),
		cmocka_unit_test(only_no_actions_touch_probes),
		cmocka_unit_test(a_covering_rule_lets_nothing_escape),
		cmocka_unit_test(a_promise_of_peermem_is_kept),
		cmocka_unit_test(patterns_agree_with_fnmatch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
