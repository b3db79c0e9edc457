#include "model/runs.h"

#include "model/launches.h"
#include "model/load.h"
#include "model/stack_table.h"
#include "util/hash.h"

/* Processes without a run id are one run for as long as their lifetimes overlap. */
static void name_by_lifetime(struct job *job, const GPtrArray *unnamed)
{
	struct candidate *previous = NULL;
	uint64_t end = 0;

	for (guint i = 0; i < unnamed->len; i++) {
		struct candidate *candidate = unnamed->pdata[i];
		const struct mrt_process_event *info = &candidate->info;

		if (previous)
			end = MAX(end, candidate_end(previous));
		/* A process that left by _exit or exec lived longer than its trace shows. */
		if (candidate->kin) {
			candidate->run = candidate->kin->run;
		} else if (previous && info->started <= end) {
			candidate->run = previous->run;
		} else {
			g_autofree char *name = g_strdup_printf(
				"%s-%u-%04x", candidate->properties[MRT_PROPERTY_HOST], info->pid,
				(unsigned int)(info->id & 0xffff));

			candidate->run = job_intern(job, name);
		}
		previous = candidate;
	}
}

char *job_new_run_id(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");

	/* Not the pid, which containers that start together all have in common. */
	return g_strdup_printf("%s-%04x", time, g_random_int() & 0xffff);
}

/* Such an id is never used twice: all that its command has launched is one run. */
static bool is_new_run_id(const char *id)
{
	return g_regex_match_simple("^\\d{8}-\\d{6}-[0-9a-f]{4}$", id, G_REGEX_RAW, 0);
}

/* The library writes no '@' in a run id, so these names are free. */
static void name_by_launch(struct job *job, const GPtrArray *namesakes)
{
	const struct candidate *first = namesakes->pdata[0];
	const char *id = first->properties[MRT_PROPERTY_RUN];

	launches_number(namesakes, is_new_run_id(id));
	for (guint i = 0; i < namesakes->len; i++) {
		struct candidate *candidate = namesakes->pdata[i];
		g_autofree char *name = g_strdup_printf("%s@%u", id, candidate->launch);

		candidate->run = candidate->launch ? job_intern(job, name) : id;
	}
}

static void name_runs(struct job *job, const GPtrArray *candidates)
{
	g_autoptr(GHashTable) by_id =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter ids;

	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];
		const char *id = candidate->properties[MRT_PROPERTY_RUN];
		void *key = *id ? (void *)id : NULL;

		if (!g_hash_table_contains(by_id, key))
			g_hash_table_insert(by_id, key, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(by_id, key), candidate);
	}
	g_hash_table_iter_init(&ids, by_id);
	for (void *id, *namesakes; g_hash_table_iter_next(&ids, &id, &namesakes);) {
		candidates_find_kin(namesakes);
		(id ? name_by_launch : name_by_lifetime)(job, namesakes);
	}
}

GArray *runs_sort(struct job *job, GPtrArray *candidates)
{
	g_autoptr(GPtrArray) firsts = g_ptr_array_new();
	g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
	GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct job_run));

	g_ptr_array_sort(candidates, candidate_compare);
	name_runs(job, candidates);
	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		if (candidate->launch ? candidate->leads_launch
				      : !g_hash_table_contains(sizes, candidate->run))
			g_ptr_array_add(firsts, candidate);
		hash_count(sizes, candidate->run);
	}
	for (guint i = firsts->len; i--;) {
		const struct candidate *first = firsts->pdata[i];
		struct job_run run = {
			.id = first->run,
			.shared_id = first->launch ? first->properties[MRT_PROPERTY_RUN] : NULL,
			.command = first->properties[MRT_PROPERTY_COMMAND],
			.started = first->info.started,
			.processes = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, first->run)),
		};

		g_array_append_val(runs, run);
	}
	return runs;
}
