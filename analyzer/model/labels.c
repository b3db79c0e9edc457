/* Words for processes and sets of them. */
#include "model/job.h"

#include "util/text.h"

enum { MOST_RANGES = 8, MOST_UNRANKED = 2 };

const char *const job_state_names[JOB_STATE_COUNT] = { "exited", "running", "cut-off", "unknown",
						       "stopped" };

const char *const job_state_titles[JOB_STATE_COUNT] = {
	[JOB_EXITED] = "exited",
	[JOB_RUNNING] = "still running",
	[JOB_CUT_OFF] = "ended without a normal exit (killed, crashed, _exit or exec)",
	[JOB_UNKNOWN] = "no exit recorded (still running on another host, killed or crashed)",
	[JOB_STOPPED] = "went on untraced, as the trace could not grow",
};

static const char *value_of(const GPtrArray *pairs, const char *name)
{
	size_t length = strlen(name);

	for (guint i = pairs->len; i--;) {
		const char *pair = pairs->pdata[i];

		if (strncmp(pair, name, length) == 0 && pair[length] == '=')
			return pair + length + 1;
	}
	return NULL;
}

const char *job_process_setting(const struct job_process *process, const char *name)
{
	return value_of(process->settings, name);
}

const char *job_process_library(const struct job_process *process, const char *name)
{
	return value_of(process->libraries, name);
}

char *job_process_label(const struct job_process *process)
{
	if (process->info.rank >= 0)
		return g_strdup_printf("rank %d", process->info.rank);
	return g_strdup_printf("%s:%u", process->properties[MRT_PROPERTY_HOST], process->info.pid);
}

char *job_ranks_text(const GArray *ranks)
{
	const int32_t *rank = (const int32_t *)ranks->data;
	GString *text = g_string_new(NULL);
	unsigned int ranges = 0;

	for (guint first = 0, last; first < ranks->len; first = last + 1) {
		for (last = first; last + 1 < ranks->len && rank[last + 1] - rank[last] <= 1;)
			last++;
		if (++ranges > MOST_RANGES) {
			g_string_append_printf(text, ",... (%s in all)",
					       text_count(ranks->len).text);
			break;
		}
		g_string_append_printf(text, "%s%d", first ? "," : "", rank[first]);
		if (rank[last] != rank[first])
			g_string_append_printf(text, "-%d", rank[last]);
	}
	return g_string_free(text, FALSE);
}

static int compare_ranks(const void *a, const void *b)
{
	return *(const int32_t *)a - *(const int32_t *)b;
}

char *job_processes_label(const GPtrArray *processes)
{
	g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	unsigned int unranked = 0;

	for (guint i = 0; i < processes->len; i++) {
		const struct job_process *process = processes->pdata[i];

		if (process->info.rank >= 0)
			g_array_append_val(ranks, process->info.rank);
		else if (++unranked <= MOST_UNRANKED)
			g_ptr_array_add(parts, job_process_label(process));
	}
	if (unranked > MOST_UNRANKED) {
		g_ptr_array_set_size(parts, 0);
		g_ptr_array_add(parts, g_strdup(text_counted(unranked, "process").text));
	}
	if (ranks->len) {
		g_array_sort(ranks, compare_ranks);

		g_autofree char *list = job_ranks_text(ranks);

		g_ptr_array_insert(
			parts, 0,
			g_strconcat(strpbrk(list, ",-") ? "ranks " : "rank ", list, NULL));
	}
	g_ptr_array_add(parts, NULL);
	return g_strjoinv(", ", (char **)parts->pdata);
}
