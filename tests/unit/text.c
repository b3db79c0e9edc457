/* Whatever bytes a trace holds, they stay text in a terminal, in JSON and in CSV. */
#include <json.h>

#include "harness/unit.h"
#include "util/text.h"

enum { ROUNDS = 5000 };

static struct random rng;

static char *hostile_printable(void)
{
	static const char *const pieces[] = {
		"\033[2J", "\xc2\x9b", "\n",	 "\r",	   "\t",       "\"",
		"\\",	   ",",	       "=",	 "@",	   " ",	       "-",
		"a",	   "é",	       "\u202e", "\u2028", "\xe2\x82", "\xed\xa0\x80",
	};
	g_autoptr(GString) text = g_string_new(NULL);

	for (uint64_t count = random_below(&rng, 8); count--;)
		if (random_one_in(&rng, 4))
			g_string_append_c(text, (char)(1 + random_below(&rng, 255)));
		else
			g_string_append(text, RANDOM_PICK(&rng, pieces));
	return text_printable(text->str);
}

static void printable_text_has_no_controls(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree char *text = hostile_printable();
		g_autofree char *again = text_printable(text);

		assert_true(g_utf8_validate(text, -1, NULL));
		assert_false(g_regex_match_simple("[\\p{Cc}\\p{Cf}\\p{Zl}]", text, 0, 0));
		assert_string_equal(again, text);
	}
}

static void json_reads_back(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree char *text = hostile_printable();
		g_autoptr(GString) json = g_string_new(NULL);

		text_append_json(json, text);

		struct json_object *parsed = json_tokener_parse(json->str);

		assert_non_null(parsed);
		assert_string_equal(json_object_get_string(parsed), text);
		json_object_put(parsed);
	}
}

static void a_cell_is_one_cell_and_no_formula(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree char *text = hostile_printable();
		g_autoptr(GString) cell = g_string_new(NULL);

		text_append_csv(cell, text);
		assert_true(g_regex_match_simple("^([^\",]*|\"([^\"]|\"\")*\")$", cell->str, 0, 0));
		assert_false(g_regex_match_simple("^\"? *[-=+@]", cell->str, 0, 0));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(printable_text_has_no_controls),
		cmocka_unit_test(json_reads_back),
		cmocka_unit_test(a_cell_is_one_cell_and_no_formula),
	};

	rng = random_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
