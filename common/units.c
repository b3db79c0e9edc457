/* Sizes and durations to and from text, without floating point, so that no locale has a say. */
#include "mrtrace/text.h"

#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

struct unit {
	const char *name;
	uint64_t factor;
	const char *other_names[2];
};

static const struct unit sizes[] = {
	{ "B", 1, { "" } },
	{ "KiB", UINT64_C(1) << 10, { "K", "KB" } },
	{ "MiB", UINT64_C(1) << 20, { "M", "MB" } },
	{ "GiB", UINT64_C(1) << 30, { "G", "GB" } },
	{ "TiB", UINT64_C(1) << 40, { "T", "TB" } },
	{ "PiB", UINT64_C(1) << 50, { "P", "PB" } },
	{ 0 },
};

static const struct unit durations[] = {
	{ "ns", 1, { 0 } },
	{ "us", 1000, { "\u00b5s" } },
	{ "ms", 1000000, { 0 } },
	{ "s", 1000000000, { "sec" } },
	{ "min", UINT64_C(60000000000), { 0 } },
	{ "h", UINT64_C(3600000000000), { 0 } },
	{ 0 },
};

static char *put_decimal(char *at, uint64_t value)
{
	size_t digits = 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		digits++;
	for (size_t i = digits; i--; value /= 10)
		at[i] = (char)('0' + value % 10);
	return at + digits;
}

/* Three significant digits. `log` prints two of these a line, which is why snprintf does not. */
static struct mrt_word format(uint64_t value, const struct unit *unit)
{
	struct mrt_word word;

	while (unit[1].name && value >= unit[1].factor)
		unit++;

	uint64_t whole = value / unit->factor;
	uint64_t step = whole >= 100 ? 100 : whole >= 10 ? 10 : 1;
	uint64_t steps = (value % unit->factor * (100 / step) + unit->factor / 2) / unit->factor;
	uint64_t hundredths = steps * step % 100;
	char *at = put_decimal(word.text, whole + steps * step / 100);

	if (hundredths) {
		*at++ = '.';
		*at++ = (char)('0' + hundredths / 10);
		if (hundredths % 10)
			*at++ = (char)('0' + hundredths % 10);
	}
	*at++ = ' ';
	memcpy(at, unit->name, strlen(unit->name) + 1);
	return word;
}

struct mrt_word mrt_size_word(uint64_t bytes)
{
	return bytes == UINT64_MAX ? (struct mrt_word){ "unlimited" } : format(bytes, sizes);
}

struct mrt_word mrt_duration_word(uint64_t ns)
{
	return format(ns, durations);
}

static bool spells(const char *text, const char *name)
{
	if (!name || strncasecmp(text, name, strlen(name)) != 0)
		return false;
	text += strlen(name);
	return !text[strspn(text, SPACES)];
}

static bool parse(const char *text, const struct unit *unit, uint64_t *result)
{
	uint64_t digits = 0;
	uint64_t divisor = 1;
	bool in_fraction = false;
	bool has_digit = false;

	for (text += strspn(text, SPACES);; text++) {
		if (*text == '.' && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (*text < '0' || *text > '9')
			break;
		has_digit = true;
		if (__builtin_mul_overflow(digits, 10, &digits) ||
		    __builtin_add_overflow(digits, *text - '0', &digits) ||
		    (in_fraction && __builtin_mul_overflow(divisor, 10, &divisor)))
			return false;
	}
	text += strspn(text, SPACES);
	while (unit->name && !spells(text, unit->name) && !spells(text, unit->other_names[0]) &&
	       !spells(text, unit->other_names[1]))
		unit++;
	/* A fraction of the smallest unit is a slip, such as 4.096 for 4,096. */
	if (!has_digit || !unit->name || (in_fraction && unit->factor == 1) ||
	    __builtin_mul_overflow(digits, unit->factor, &digits))
		return false;
	*result = digits / divisor;
	return true;
}

bool mrt_parse_size(const char *text, uint64_t *bytes)
{
	return parse(text, sizes, bytes);
}

bool mrt_parse_duration(const char *text, uint64_t *ns)
{
	return parse(text, durations, ns);
}
