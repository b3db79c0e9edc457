/* The formats of `mrtrace log`. They write a line a call, so they build text without printf. */
#ifndef ANALYZER_VIEWS_LOG_H
#define ANALYZER_VIEWS_LOG_H

#include "model/job.h"

struct log {
	GString *out; /* what has yet to be written */
	const struct log_format *format;
	bool with_stacks;
	bool has_colour;
	bool is_recall; /* the call at hand is known from a checkpoint only */

	GHashTable *frames; /* struct job_frame -> its text in this format */
	GPtrArray *owners;  /* the text format's label of each process, by its index */
	uint64_t second;    /* and the last second that it printed, with its text */
	char clock[16];
};

struct log_format {
	const char *name;
	void (*begin)(struct log *log); /* may be NULL */
	void (*call)(struct log *log, const struct job_call *call);
	char *(*frame)(struct job_frame *frame); /* for g_free */
};

extern const struct log_format log_text, log_jsonl, log_csv;

void log_init(struct log *log, const struct log_format *format);
void log_clear(struct log *log);
/* Appends the text of each frame, with `separator` between them. */
void log_append_stack(struct log *log, const struct job_stack *stack, const char *separator);

/* GLib's g_string_append is a call that handles every case, which is most of a line's cost. */
static inline void log_append(struct log *log, const char *text)
{
	GString *out = log->out;
	size_t length = strlen(text);

	if (G_UNLIKELY(out->len + length >= out->allocated_len)) {
		g_string_append(out, text);
		return;
	}
	memcpy(out->str + out->len, text, length + 1);
	out->len += length;
}

static inline bool log_has_keys(const struct mrt_call *call)
{
	return call->end.lkey || call->end.rkey;
}

#endif
