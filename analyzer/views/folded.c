/* One line a stack, "main;exchange;ibv_reg_mr 4096", as flame-graph tools read it. */
#include <inttypes.h>

#include "model/notes.h"
#include "model/profile.h"
#include "views/report.h"

static void append_frames(GString *line, const struct profile_node *node)
{
	if (node->parent->parent) {
		append_frames(line, node->parent);
		g_string_append_c(line, ';');
	}

	size_t start = line->len;

	/* The format has no escapes. */
	g_strdelimit(g_string_append(line, node->name)->str + start, ";", ':');
}

static void write_folded(struct report *report, enum profile_weight weight)
{
	g_autoptr(GPtrArray) profile = job_profile(report->job);
	g_autoptr(GString) line = g_string_new(NULL);

	for (guint i = 0; i < profile->len; i++) {
		const struct profile_node *node = profile->pdata[i];

		if (!node->is_call || !node->weights[weight])
			continue;
		append_frames(g_string_truncate(line, 0), node);
		fprintf(report->out, "%s %" PRIu64 "\n", line->str, node->weights[weight]);
	}
	job_warn_of_input(report->job);
}

void report_write_folded(struct report *report)
{
	write_folded(report, PROFILE_BYTES);
}

void report_write_folded_count(struct report *report)
{
	write_folded(report, PROFILE_COUNT);
}

void report_write_folded_time(struct report *report)
{
	write_folded(report, PROFILE_TIME);
}
