/* Reads one rule: an action, then :key=value fields. */
#include "rule.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mrtrace/decide.h"
#include "mrtrace/nearest.h"
#include "mrtrace/text.h"

#define BIT(n) (UINT64_C(1) << (n))
#define KEY(id) BIT(MRT_KEY_##id)
#define CONDITIONS (KEY(ERRNO) - 1)

_Static_assert(MRT_CALL_COUNT <= 64, "a set of calls is a uint64_t");

#define KEY_INFO(id, name, example, text) { name, example, text },
const struct mrt_key_info mrt_keys[MRT_KEY_COUNT] = { MRT_KEYS(KEY_INFO) };

struct parser {
	struct mrt_rule *rule;
	struct mrt_policy_error *error;
	size_t at;
	char word[MRT_MAX_RULE_TEXT]; /* the one that the error points at */
};

bool mrt_policy_complain(struct mrt_policy_error *error, const char *format, ...)
{
	size_t used = strlen(error->message);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message + used, sizeof(error->message) - used, format, arguments);
	va_end(arguments);
	return false;
}

/* Takes the text up to one of `ends`, without the spaces around it. Returns what ended it. */
static char next_word(struct parser *parser, const char *ends)
{
	const char *text = parser->error->rule;
	size_t start = parser->at + strspn(text + parser->at, " ");
	size_t end = start + strcspn(text + start, ends);
	size_t width = end - start;

	while (width && text[start + width - 1] == ' ')
		width--;
	memcpy(parser->word, text + start, width);
	parser->word[width] = '\0';
	parser->error->column = start;
	parser->error->width = width;
	parser->at = end + (text[end] != '\0');
	return text[end];
}

static bool is_not(struct parser *parser, const char *what)
{
	return mrt_policy_complain(parser->error, "'%s' is not %s", parser->word, what);
}

static bool suggest(struct parser *parser, const char *what, const struct mrt_nearest *nearest)
{
	is_not(parser, what);
	return mrt_policy_complain(parser->error, "; did you mean '%s'?", nearest->best);
}

/* The calls that `call=` can name for an action, or that it has without. */
static uint64_t calls_for(enum mrt_action action, bool named)
{
	uint64_t kinds = BIT(MRT_KIND_REGISTER);
	uint64_t calls = 0;

	if (named && mrt_actions[action].class == MRT_CLASS_INJECT)
		kinds = ~(BIT(MRT_KIND_QUESTION) | BIT(MRT_KIND_FORK) | BIT(MRT_KIND_HOOK));
	if (named && action == MRT_ACTION_RESCUE)
		kinds |= BIT(MRT_KIND_QUEUE);
	for (unsigned int call = 0; call < MRT_CALL_COUNT; call++)
		calls |= (kinds >> mrt_calls[call].kind & 1) << call;
	/* Only what it has released is recorded, and afterwards. */
	calls &= ~BIT(MRT_CALL_IBV_CLOSE_DEVICE);
	/* It returns nothing, so it has no way to fail. */
	return action == MRT_ACTION_FAIL ? calls & ~BIT(MRT_CALL_IBV_UNIMPORT_MR) : calls;
}

static bool parse_call(struct parser *parser)
{
	struct mrt_nearest nearest = { .word = parser->word };
	struct mrt_rule *rule = parser->rule;
	uint64_t possible = calls_for(rule->action, true);
	uint64_t named = 0;

	for (unsigned int call = 0; call < MRT_CALL_COUNT; call++) {
		if (mrt_pattern_matches(parser->word, mrt_calls[call].name, SIZE_MAX))
			named |= BIT(call);
		if (possible & BIT(call))
			mrt_nearest_offer(&nearest, mrt_calls[call].name);
	}
	rule->calls = mrt_calls_with_aliases(named) & possible;
	return rule->calls || suggest(parser, "a call that this action applies to", &nearest);
}

static bool parse_memory(struct parser *parser)
{
	struct mrt_nearest nearest = { .word = parser->word };
	uint32_t named = 0;

	for (unsigned int memory = 0; memory < MRT_MEMORY_COUNT; memory++) {
		if (mrt_pattern_matches(parser->word, mrt_memory_names[memory], SIZE_MAX) ||
		    (mrt_memory_is_gpu(memory) && named & BIT(MRT_MEMORY_CUDA)))
			named |= 1U << memory;
		mrt_nearest_offer(&nearest, mrt_memory_names[memory]);
	}
	if (mrt_pattern_matches("gpu*", parser->word, SIZE_MAX))
		nearest.best = mrt_memory_names[MRT_MEMORY_CUDA];
	parser->rule->memories = named;
	return named || suggest(parser, "a kind of memory", &nearest);
}

static bool parse_length(struct parser *parser, uint64_t *bound)
{
	const struct mrt_range *length = &parser->rule->length;

	if (!mrt_parse_size(parser->word, bound))
		return is_not(parser, "a size such as 4096, 64K or 1.5G");
	return length->first <= length->last ||
	       mrt_policy_complain(parser->error, "with '%s', min is above max and nothing matches",
				   parser->word);
}

static bool take_number(const char **text, uint64_t *number)
{
	const char *digit = *text + strspn(*text, " ");
	size_t digits = strspn(digit, "0123456789");

	*text = digit + digits + strspn(digit + digits, " ");
	if (digits > 18)
		return false;
	*number = 0;
	for (size_t i = 0; i < digits; i++)
		*number = *number * 10 + (uint64_t)(digit[i] - '0');
	return digits > 0;
}

static bool parse_range(struct parser *parser, struct mrt_range *range, uint64_t lowest)
{
	const char *text = parser->word;
	bool valid = strcmp(text, "*") == 0;

	if (valid)
		return true;
	valid = take_number(&text, &range->first);
	if (*text == '+') {
		text++;
	} else if (*text == '-') {
		text++;
		valid = valid && take_number(&text, &range->last);
	} else {
		range->last = range->first;
	}
	if (!valid || *text || range->first > range->last)
		return is_not(parser, "a number or a range such as 3, 3+ or 3-5");
	return range->first >= lowest || is_not(parser, "possible: calls count from 1");
}

static bool parse_name(struct parser *parser, char *pattern)
{
	size_t length = strlen(parser->word);

	if (length >= MRT_MAX_PATTERN)
		return mrt_policy_complain(parser->error, "a name may have %d letters at most",
					   MRT_MAX_PATTERN - 1);
	if (strpbrk(parser->word, " ,=?[]\"'"))
		return is_not(parser,
			      "one name; only * is special, and each name needs its own rule");
	memcpy(pattern, parser->word, length + 1);
	return true;
}

static bool parse_errno(struct parser *parser)
{
	struct mrt_nearest nearest = { .word = parser->word };
	const char *text = parser->word;
	uint64_t error = 0;

	if (!take_number(&text, &error) || *text || error >= MRT_ERRNO_END)
		error = (uint64_t)mrt_errno_by_name(parser->word);
	parser->rule->error = (uint16_t)error;
	for (unsigned int other = 1; !error && other < MRT_ERRNO_END; other++)
		if (mrt_errno_name(other))
			mrt_nearest_offer(&nearest, mrt_errno_name(other));
	return error || suggest(parser, "an errno value", &nearest);
}

static bool parse_value(struct parser *parser, enum mrt_key key)
{
	struct mrt_rule *rule = parser->rule;

	switch (key) {
	case MRT_KEY_CALL:
		return parse_call(parser);
	case MRT_KEY_MEM:
		return parse_memory(parser);
	case MRT_KEY_MIN:
		return parse_length(parser, &rule->length.first);
	case MRT_KEY_MAX:
		return parse_length(parser, &rule->length.last);
	case MRT_KEY_DEV:
		return parse_name(parser, rule->device);
	case MRT_KEY_RANK:
		return parse_range(parser, &rule->rank, 0);
	case MRT_KEY_HOST:
		return parse_name(parser, rule->host);
	case MRT_KEY_LIB:
		return parse_name(parser, rule->library);
	case MRT_KEY_NTH:
		return parse_range(parser, &rule->nth, 1);
	case MRT_KEY_ERRNO:
		return parse_errno(parser);
	default:
		return mrt_parse_duration(parser->word, &rule->delay_ns) ||
		       is_not(parser, "a time with its unit, such as 500us, 250ms or 2s");
	}
}

/* The key that an action cannot do without, or MRT_KEY_COUNT. */
static enum mrt_key argument_of(enum mrt_action action)
{
	if (action == MRT_ACTION_FAIL)
		return MRT_KEY_ERRNO;
	return action == MRT_ACTION_DELAY ? MRT_KEY_TIME : MRT_KEY_COUNT;
}

/* Adds to the rule's tidied text, which is never longer than what was written. */
static void tidy(struct mrt_rule *rule, const char *text)
{
	char *end = rule->text + strlen(rule->text);

	for (; *text; text++)
		if (*text != ' ')
			*end++ = *text;
}

static bool parse_key(struct parser *parser, enum mrt_key *key)
{
	struct mrt_nearest nearest = { .word = parser->word };
	struct mrt_rule *rule = parser->rule;
	const struct mrt_action_info *action = &mrt_actions[rule->action];

	for (*key = 0; *key < MRT_KEY_COUNT; (*key)++) {
		mrt_nearest_offer(&nearest, mrt_keys[*key].name);
		if (!nearest.distance)
			break;
	}
	if (!parser->word[0])
		return mrt_policy_complain(parser->error, "a condition is missing after ':'");
	if (nearest.distance)
		return suggest(parser, "a condition", &nearest);
	if (action->class == MRT_CLASS_FALLBACK &&
	    !(BIT(*key) & (KEY(RANK) | KEY(HOST) | KEY(DEV))))
		return mrt_policy_complain(parser->error,
					   "%s answers a question that is asked once, so it takes "
					   "rank, host and dev, but not '%s'",
					   action->name, parser->word);
	if (!(BIT(*key) & CONDITIONS) && *key != argument_of(rule->action))
		return mrt_policy_complain(parser->error, "'%s' belongs to %s, not to %s",
					   parser->word, *key == MRT_KEY_ERRNO ? "fail" : "delay",
					   action->name);
	if (mrt_rule_has(rule, *key))
		return mrt_policy_complain(parser->error, "'%s' is given twice; use two rules",
					   parser->word);
	rule->keys |= 1U << *key;
	return true;
}

static bool needs(struct parser *parser, enum mrt_key key)
{
	return mrt_policy_complain(parser->error, "'%s' needs a value, as in %s:%s=%s",
				   mrt_keys[key].name, mrt_actions[parser->rule->action].name,
				   mrt_keys[key].name, mrt_keys[key].example);
}

static bool parse_action(struct parser *parser)
{
	struct mrt_nearest nearest = { .word = parser->word };
	struct mrt_rule *rule = parser->rule;

	for (rule->action = 0; rule->action < MRT_ACTION_COUNT; rule->action++) {
		mrt_nearest_offer(&nearest, mrt_actions[rule->action].name);
		if (!nearest.distance) {
			rule->calls = calls_for(rule->action, false);
			tidy(rule, nearest.best);
			return true;
		}
	}
	if (!parser->word[0])
		return mrt_policy_complain(parser->error, "a rule starts with an action");
	suggest(parser, "an action", &nearest);
	if (strpbrk(parser->word, " ,="))
		mrt_policy_complain(parser->error,
				    " (';' goes between rules, ':' before a condition)");
	return false;
}

bool mrt_rule_parse(struct mrt_rule *rule, struct mrt_policy_error *error)
{
	struct parser parser = { .rule = rule, .error = error };
	char end = next_word(&parser, ":");
	size_t action_width = error->width;
	enum mrt_key key;

	*rule = (struct mrt_rule){
		.memories = (1U << MRT_MEMORY_COUNT) - 1,
		.length = { 0, UINT64_MAX },
		.nth = { 1, UINT64_MAX },
		.rank = { 0, UINT64_MAX },
	};
	if (!parse_action(&parser))
		return false;
	while (end) {
		end = next_word(&parser, ":=");
		if (!parse_key(&parser, &key))
			return false;
		if (end != '=')
			return needs(&parser, key);
		end = next_word(&parser, ":");
		if (!parser.word[0])
			return needs(&parser, key);
		if (!parse_value(&parser, key))
			return false;
		tidy(rule, ":");
		tidy(rule, mrt_keys[key].name);
		tidy(rule, "=");
		tidy(rule, parser.word);
	}
	error->column = 0;
	error->width = action_width;
	key = argument_of(rule->action);
	return key == MRT_KEY_COUNT || mrt_rule_has(rule, key) || needs(&parser, key);
}
