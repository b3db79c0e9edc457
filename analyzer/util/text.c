#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "mrtrace/text.h"

char *text_printable(const char *text)
{
	GString *out = g_string_sized_new(strlen(text));

	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && g_unichar_isprint(character) &&
		    (character == ' ' || !g_unichar_isspace(character))) {
			g_string_append_unichar(out, character);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
	return g_string_free(out, FALSE);
}

/* Appends `text` with `escape` before each of its `special` characters. */
static void append_escaped(GString *out, const char *text, const char *special, char escape)
{
	for (;;) {
		size_t plain = strcspn(text, special);

		g_string_append_len(out, text, (gssize)plain);
		if (!text[plain])
			return;
		g_string_append_c(out, escape);
		g_string_append_c(out, text[plain]);
		text += plain + 1;
	}
}

void text_append_json(GString *out, const char *text)
{
	if (!text) {
		g_string_append(out, "null");
		return;
	}
	g_string_append_c(out, '"');
	append_escaped(out, text, "\"\\", '\\');
	g_string_append_c(out, '"');
}

void text_append_csv(GString *out, const char *text)
{
	if (!text)
		return;

	char first = text[strspn(text, " ")];
	bool is_formula = first && strchr("=+-@", first);

	if (!is_formula && !strpbrk(text, "\",;")) {
		g_string_append(out, text);
		return;
	}
	g_string_append(out, is_formula ? "\"'" : "\"");
	append_escaped(out, text, "\"", '"');
	g_string_append_c(out, '"');
}

static inline void append_number(GString *out, uint64_t value, unsigned int base)
{
	char digits[24];
	char *at = digits + sizeof(digits);

	do {
		*--at = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	if (base == 16) {
		*--at = 'x';
		*--at = '0';
	}
	g_string_append_len(out, at, digits + sizeof(digits) - at);
}

void text_append_decimal(GString *out, uint64_t value)
{
	append_number(out, value, 10);
}

void text_append_hex(GString *out, uint64_t value)
{
	append_number(out, value, 16);
}

void text_append_access(GString *out, uint32_t access, const char *separator)
{
	const char *before = "";
	uint32_t unnamed = 0;

	for (; access; access &= access - 1) {
		int bit = __builtin_ctz(access);

		if (!mrt_access_names[bit]) {
			unnamed |= UINT32_C(1) << bit;
			continue;
		}
		g_string_append(out, before);
		g_string_append(out, mrt_access_names[bit]);
		before = separator;
	}
	if (unnamed) {
		g_string_append(out, before);
		text_append_hex(out, unnamed);
	}
}

/* The bytes up to where a line may break, which is not between a number and its unit. */
static size_t word_size(const char *word)
{
	static const char *const units[] = {
		"B", "KiB", "MiB", "GiB", "TiB", "ns", "us", "ms", "s"
	};
	size_t size = strcspn(word, " \n");

	if (!size || !g_ascii_isdigit(word[size - 1]) || word[size] != ' ')
		return size;
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (g_str_has_prefix(word + size + 1, units[i]) &&
		    !g_ascii_isalnum(word[size + 1 + strlen(units[i])]))
			return size + 1 + strcspn(word + size + 1, " \n");
	return size;
}

char *text_wrap(const char *text, size_t width, bool may_split)
{
	GString *out = g_string_new(NULL);
	size_t column = 0;

	for (const char *word = text; *(word += strspn(word, " \n"));) {
		const char *end = word + word_size(word);
		size_t gap = (size_t)(word - text);
		size_t length = (size_t)g_utf8_strlen(word, end - word);

		if (memchr(text, '\n', gap) || (column && column + gap + length > width)) {
			g_string_append_c(out, '\n');
			column = 0;
		} else {
			g_string_append_len(out, text, (gssize)gap);
			column += gap;
		}
		for (; word < end; word++) {
			bool starts_character = (*word & 0xc0) != 0x80;

			if (may_split && starts_character && column >= width) {
				g_string_append_c(out, '\n');
				column = 0;
			}
			g_string_append_c(out, *word);
			column += starts_character;
		}
		text = end;
	}
	return g_string_free(out, FALSE);
}

bool text_is_word(const char *typed, const char *word)
{
	g_autofree char *bare = g_strstrip(g_strdup(typed));

	return g_ascii_strcasecmp(bare, word) == 0;
}

char **text_split_list(char *const *values)
{
	g_autoptr(GStrvBuilder) items = g_strv_builder_new();

	for (; values && *values; values++) {
		g_auto(GStrv) parts = g_strsplit_set(*values, ", \t\r\n", 0);

		for (char **part = parts; *part; part++)
			if (**part)
				g_strv_builder_add(items, *part);
	}
	return g_strv_builder_end(items);
}

struct text_word text_count(uint64_t count)
{
	struct text_word word = { 0 };
	char digits[24];
	char *at = word.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return word;
}

struct text_word text_counted(uint64_t count, const char *noun)
{
	const char *plural = g_str_has_suffix(noun, "s") ? "es" : "s";
	struct text_word word;

	g_snprintf(word.text, sizeof(word.text), "%s %s%s", text_count(count).text, noun,
		   count == 1 ? "" : plural);
	return word;
}

struct text_word text_date(uint64_t time)
{
	time_t seconds = (time_t)(time / 1000000000);
	struct text_word word = { "?" };
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(word.text, sizeof(word.text), "%F %T", &parts);
	return word;
}
