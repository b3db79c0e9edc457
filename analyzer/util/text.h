/* Keeps text from a trace from being anything but text. */
#ifndef ANALYZER_UTIL_TEXT_H
#define ANALYZER_UTIL_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A copy, for g_free, that has \xNN for each byte of a control character or of invalid UTF-8. The
 * model's text has been through this, so it can go to a terminal as it is.
 */
char *text_printable(const char *text);

/* Append printable text as a JSON string (null for NULL), and as a CSV cell that is no formula. */
void text_append_json(GString *out, const char *text);
void text_append_csv(GString *out, const char *text);

/* For output of a line a call, where printf would take most of the time. Hex comes with 0x. */
void text_append_decimal(GString *out, uint64_t value);
void text_append_hex(GString *out, uint64_t value);

/* "LOCAL_WRITE|REMOTE_READ" for the separator "|". Bits without a name come last, in hex. */
void text_append_access(GString *out, uint32_t access, const char *separator);

/* A copy, for g_free, with line breaks between words and, if `may_split`, in too long ones. */
char *text_wrap(const char *text, size_t width, bool may_split);

/* Whether what a user typed is this word, in any case and with any spaces around it. */
bool text_is_word(const char *typed, const char *word);
/* The items of a repeatable option whose values are lists, by commas or spaces. Takes NULL. */
char **text_split_list(char *const *values);

/* Returned by value, like struct mrt_word. */
struct text_word {
	char text[64];
};

/* "1,234,567" */
struct text_word text_count(uint64_t count);
/* "1 rank", "4,096 ranks", "2 processes" */
struct text_word text_counted(uint64_t count, const char *noun);
/* "2027-01-03 14:05:09", in local time. */
struct text_word text_date(uint64_t time);

#endif
