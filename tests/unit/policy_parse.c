/* Properties of the policy reader: what is written is read, however it is typed. */
#include <ctype.h>
#include <errno.h>
#include <glib.h>
#include <inttypes.h>

#include "harness/unit.h"
#include "mrtrace/policy.h"
#include "mrtrace/text.h"

enum { ROUNDS = 2000 };

static struct mrt_policy policy;
static struct mrt_policy_error error;

static bool parse(const char *text)
{
	return mrt_policy_parse(&policy, text, strlen(text), &error);
}

/* Adds a word in any letter case, with stray spaces around it. */
static void type(struct random *random, GString *text, const char *word)
{
	static const char *const spaces[] = { "", "", "", " ", "\t", "   ", "\u00a0" };

	g_string_append(text, RANDOM_PICK(random, spaces));
	for (; *word; word++)
		g_string_append_c(text, random_one_in(random, 3) ? toupper(*word) : tolower(*word));
	g_string_append(text, RANDOM_PICK(random, spaces));
}

static char *make_range(struct random *random, struct mrt_range *range)
{
	range->first = 1 + random_below(random, 1000);
	range->last = range->first + random_below(random, 3);
	if (random_one_in(random, 3)) {
		range->last = UINT64_MAX;
		return g_strdup_printf("%" PRIu64 "+", range->first);
	}
	if (range->first == range->last)
		return g_strdup_printf("%" PRIu64, range->first);
	return g_strdup_printf("%" PRIu64 "-%" PRIu64, range->first, range->last);
}

static char *make_size(struct random *random, uint64_t number, uint64_t *bytes)
{
	static const char *const suffixes[] = { "", "B", "iB" };
	unsigned int power = 1 + (unsigned int)random_below(random, 3);

	*bytes = number << 10 * power;
	return g_strdup_printf("%" PRIu64 "%c%s", number, " KMG"[power],
			       RANDOM_PICK(random, suffixes));
}

/* A value for a key, and its meaning in `rule`. */
static char *make_value(struct random *random, enum mrt_key key, struct mrt_rule *rule)
{
	switch (key) {
	case MRT_KEY_CALL:
		rule->calls = 1ULL << MRT_CALL_GDR_PIN_BUFFER | 1ULL << MRT_CALL_GDR_PIN_BUFFER_V2;
		return g_strdup("gdr_pin*");
	case MRT_KEY_MEM:
		rule->memories = 1U << MRT_MEMORY_CUDA_POOL;
		return g_strdup("*pool");
	case MRT_KEY_MIN:
		return make_size(random, random_below(random, 1024), &rule->length.first);
	case MRT_KEY_MAX:
		return make_size(random, 1 << 30, &rule->length.last);
	case MRT_KEY_RANK:
		return make_range(random, &rule->rank);
	case MRT_KEY_NTH:
		return make_range(random, &rule->nth);
	case MRT_KEY_ERRNO:
		rule->error = (uint16_t)(1 + random_below(random, EFAULT));
		return g_strdup(mrt_errno_name(rule->error));
	case MRT_KEY_TIME:
		rule->delay_ns = random_below(random, 5000) * 1000;
		return g_strdup_printf("%" PRIu64 "us", rule->delay_ns / 1000);
	default:
		return g_strdup_printf("%s_*", mrt_keys[key].name);
	}
}

static bool wants(struct random *random, enum mrt_action action, enum mrt_key key)
{
	if (key == MRT_KEY_ERRNO || key == MRT_KEY_TIME)
		return action == (key == MRT_KEY_ERRNO ? MRT_ACTION_FAIL : MRT_ACTION_DELAY);
	return random_one_in(random, 3) &&
	       (mrt_actions[action].class != MRT_CLASS_FALLBACK || key == MRT_KEY_DEV ||
		key == MRT_KEY_RANK || key == MRT_KEY_HOST);
}

static void make_rule(struct random *random, GString *text, struct mrt_rule *rule)
{
	uint64_t first = random_below(random, MRT_KEY_COUNT);

	*rule = (struct mrt_rule){ .action = random_below(random, MRT_ACTION_COUNT),
				   .length = { 0, UINT64_MAX },
				   .nth = { 1, UINT64_MAX },
				   .rank = { 0, UINT64_MAX } };
	type(random, text, mrt_actions[rule->action].name);
	for (unsigned int i = 0; i < MRT_KEY_COUNT; i++) {
		enum mrt_key key = (first + i) % MRT_KEY_COUNT;

		if (!wants(random, rule->action, key))
			continue;

		g_autofree char *value = make_value(random, key, rule);

		rule->keys |= 1U << key;
		g_string_append_c(text, ':');
		type(random, text, mrt_keys[key].name);
		g_string_append_c(text, '=');
		type(random, text, value);
	}
}

static void assert_name(const struct mrt_rule *rule, enum mrt_key key, const char *name)
{
	g_autofree char *expected = g_strdup_printf("%s_*", mrt_keys[key].name);

	assert_int_equal(g_ascii_strcasecmp(name, mrt_rule_has(rule, key) ? expected : ""), 0);
}

static void assert_means(const struct mrt_rule *read, const struct mrt_rule *meant)
{
	assert_int_equal(read->action, meant->action);
	assert_int_equal(read->keys, meant->keys);
	assert_int_equal(read->error, meant->error);
	assert_int_equal(read->delay_ns, meant->delay_ns);
	assert_memory_equal(&read->length, &meant->length, sizeof(read->length));
	assert_memory_equal(&read->nth, &meant->nth, sizeof(read->nth));
	assert_memory_equal(&read->rank, &meant->rank, sizeof(read->rank));
	if (meant->calls)
		assert_int_equal(read->calls, meant->calls);
	if (meant->memories)
		assert_int_equal(read->memories, meant->memories);
	assert_name(meant, MRT_KEY_DEV, read->device);
	assert_name(meant, MRT_KEY_HOST, read->host);
	assert_name(meant, MRT_KEY_LIB, read->library);
}

static void reads_what_was_meant_however_it_is_typed(void **state)
{
	static const char *const separators[] = {
		";", ";;", "\n", "\r\n", "\r", "\n\n \t\n", " # fail; caf\u00e9: x=\n"
	};
	struct random random = random_start();
	struct mrt_rule meant[8];

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(GString) text = g_string_new(random_one_in(&random, 4) ? "\ufeff" : "");
		g_autoptr(GString) tidied = g_string_new("");
		unsigned int count = (unsigned int)random_below(&random, MRT_COUNT_OF(meant) + 1);

		for (unsigned int i = 0; i < count; i++) {
			make_rule(&random, text, &meant[i]);
			if (i + 1 < count || random_one_in(&random, 2))
				g_string_append(text, RANDOM_PICK(&random, separators));
		}
		/* The second pass reads the tidied text, as `mrtrace run` hands it on. */
		for (int pass = 0; pass < 2; pass++) {
			if (!parse(pass ? tidied->str : text->str))
				fail_msg("%s in: %s", error.message, text->str);
			assert_int_equal(policy.count, count);
			for (unsigned int i = 0; i < count; i++) {
				assert_means(&policy.rules[i], &meant[i]);
				g_string_append_printf(tidied, "%s;", policy.rules[i].text);
			}
		}
	}
}

static void a_slip_in_an_action_is_pointed_at_and_mended(void **state)
{
	struct random random = random_start();

	for (int round = 0; round < ROUNDS; round++) {
		const char *name = RANDOM_PICK(&random, mrt_actions).name;
		g_autoptr(GString) slip = g_string_new(name);
		size_t at = random_below(&random, slip->len);

		if (random_one_in(&random, 2))
			g_string_insert_c(slip, (gssize)at, 'z');
		else
			slip->str[at] = 'z';

		g_autofree char *text = g_strdup_printf("rescue; %s :rank=1", slip->str);
		g_autofree char *expected = g_strdup_printf(
			"rule 2: '%s' is not an action; did you mean '%s'?", slip->str, name);

		assert_false(parse(text));
		assert_int_equal(policy.count, 0);
		assert_string_equal(error.message, expected);
		assert_int_equal(error.width, slip->len);
		assert_memory_equal(error.rule + error.column, slip->str, slip->len);
	}
}

static void damaged_text_is_read_or_refused_in_printable_words(void **state)
{
	struct random random = random_start();
	struct mrt_rule meant;
	int refused = 0;

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(GString) text = g_string_new("");

		make_rule(&random, text, &meant);
		text->str[random_below(&random, text->len)] = (char)random_next(&random);
		if (mrt_policy_parse(&policy, text->str, text->len, &error))
			continue;
		refused++;
		assert_int_equal(policy.count, 0);
		assert_true(error.column + error.width <= strlen(error.rule));
		for (const char *c = error.message; *c; c++)
			assert_true(g_ascii_isprint(*c));
	}
	assert_true(refused > ROUNDS / 2);
}

static void each_mistake_points_at_its_word(void **state)
{
	static const char *const cases[][3] = {
		{ "odp:mni=1", "mni", "did you mean 'min'?" },
		{ "odp:memory=host", "memory", "did you mean 'mem'?" },
		{ "relaxed", "relaxed", "did you mean 'relaxed-ordering'?" },
		{ "odp:mem=gpu", "gpu", "did you mean 'cuda'?" },
		{ "odp:call=ibv_regmr", "ibv_regmr", "did you mean 'ibv_reg_mr'?" },
		{ "odp:call=ibv_dereg_mr", "ibv_dereg_mr", "not a call that this action" },
		{ "fail:errno=ENOMEN", "ENOMEN", "did you mean 'ENOMEM'?" },
		{ "fail:errno=0", "0", "not an errno value" },
		{ "fail:nth=1", "fail", "'errno' needs a value" },
		{ "delay:time=5", "5", "with its unit" },
		{ "odp:time=5s", "time", "belongs to delay" },
		{ "odp:min=1,5M", "1,5M", "not a size" },
		{ "odp:min=99999999999G", "99999999999G", "not a size" },
		{ "odp:min=2M:max=1M", "1M", "min is above max" },
		{ "odp:min=1:min=2", "min", "given twice" },
		{ "odp:nth=0", "0", "count from 1" },
		{ "odp:nth=5-3", "5-3", "not a number or a range" },
		{ "odp:rank=1 2", "1 2", "not a number or a range" },
		{ "odp:host=a,b", "a,b", "not one name" },
		{ "odp:min", "min", "needs a value" },
		{ "odp:", "", "missing after ':'" },
		{ "no-odp:min=1", "min", "takes rank, host and dev" },
		{ "odp\033[2J", "?", "byte 0x1b" },
	};

	for (size_t i = 0; i < MRT_COUNT_OF(cases); i++) {
		assert_false(parse(cases[i][0]));

		g_autofree char *word = g_strndup(error.rule + error.column, error.width);

		assert_string_equal(word, cases[i][1]);
		if (!strstr(error.message, cases[i][2]))
			fail_msg("%s: %s", cases[i][0], error.message);
	}
}

static void limits_are_exact(void **state)
{
	g_autoptr(GString) text = g_string_new("");
	g_autofree char *spaces = g_strnfill(MRT_MAX_POLICY + 1, ' ');
	g_autofree char *letters = g_strnfill(MRT_MAX_RULE_TEXT, 'a');

	for (int i = 0; i < MRT_MAX_RULES; i++)
		g_string_append(text, "pin;");
	assert_true(parse(text->str));
	assert_false(parse(g_string_append(text, "pin")->str));
	assert_true(parse(spaces + 1));
	assert_false(parse(spaces));
	assert_false(parse(letters));
	assert_non_null(strstr(error.message, "511 letters at most"));
	g_string_printf(text, "pin:lib=%.*s", MRT_MAX_PATTERN - 1, letters);
	assert_true(parse(text->str));
	assert_false(parse(g_string_append(text, "a")->str));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_what_was_meant_however_it_is_typed),
		cmocka_unit_test(a_slip_in_an_action_is_pointed_at_and_mended),
		cmocka_unit_test(damaged_text_is_read_or_refused_in_printable_words),
		cmocka_unit_test(each_mistake_points_at_its_word),
		cmocka_unit_test(limits_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
