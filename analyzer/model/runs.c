#include "model/runs.h"

#include "model/assembly.h"
#include "model/liveness.h"
#include "util/hash.h"

struct candidate *candidate_new(struct job *job, struct stream *stream, bool is_live)
{
	struct candidate head = { .stream = stream };
	bool is_described = false;
	struct mrt_event event;
	enum stream_step step;

	for (int i = 0; i < MRT_PROPERTY_COUNT; i++)
		head.properties[i] = "";
	while ((step = stream_next(stream, &event)) != STREAM_END) {
		/* A head that is cut off comes again in the next segment. */
		if (step == STREAM_GAP || event.id == MRT_EVENT_CHECKPOINT)
			continue;
		if (event.id == MRT_EVENT_PROCESS) {
			head.info = event.process;
			is_described = true;
		} else if (event.id != MRT_EVENT_PROPERTY && is_described) {
			break;
		} else if (event.id == MRT_EVENT_PROPERTY &&
			   event.property.key <= MRT_PROPERTY_RUN) {
			head.properties[event.property.key] = job_intern(job, event.property.value);
		}
	}
	stream_rewind(stream);
	if (!is_described || (is_live && step == STREAM_END))
		return NULL;
	return g_memdup2(&head, sizeof(head));
}

void candidate_free(void *candidate)
{
	stream_free(((struct candidate *)candidate)->stream);
	g_free(candidate);
}

/* The last moment at which the process is known to have lived. */
static uint64_t end_of(struct candidate *candidate)
{
	struct mrt_event event;

	if (candidate->process) {
		candidate->last_time = MAX(candidate->last_time, candidate->process->last_time);
		candidate->has_exited |= candidate->process->assembly->has_exited;
	} else if (!candidate->last_time) {
		stream_skip_ahead(candidate->stream);
		for (enum stream_step step;
		     (step = stream_next(candidate->stream, &event)) != STREAM_END;) {
			if (step == STREAM_GAP)
				continue;
			candidate->last_time = MAX(candidate->last_time, event.header.time);
			candidate->has_exited |= event.id == MRT_EVENT_EXIT;
		}
		stream_rewind(candidate->stream);
	}
	if (!candidate->has_exited &&
	    liveness_of(&candidate->info, candidate->properties) == JOB_RUNNING)
		return UINT64_MAX;
	return MAX(candidate->last_time, candidate->info.started);
}

/* A process that left by _exit or exec lived longer than its trace shows, into its heir's time. */
static bool is_heir(const struct candidate *heir, const struct candidate *earlier)
{
	bool is_child =
		heir->info.parent == earlier->info.pid && heir->info.traits & MRT_TRAIT_FORKED;
	bool is_same = heir->info.pid == earlier->info.pid &&
		       heir->info.start_ticks == earlier->info.start_ticks;

	return (is_child || is_same) && !earlier->has_exited &&
	       heir->properties[MRT_PROPERTY_HOST] == earlier->properties[MRT_PROPERTY_HOST];
}

/* Processes without a run id are one run for as long as their lifetimes overlap. */
static void name_by_lifetime(struct job *job, const GPtrArray *unnamed)
{
	g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
	struct candidate *previous = NULL;
	uint64_t end = 0;

	for (guint i = 0; i < unnamed->len; i++) {
		struct candidate *candidate = unnamed->pdata[i];
		const struct mrt_process_event *info = &candidate->info;

		if (previous)
			end = MAX(end, end_of(previous));

		struct candidate *kin =
			g_hash_table_lookup(by_pid, GUINT_TO_POINTER(info->pid))
				?: g_hash_table_lookup(by_pid, GUINT_TO_POINTER(info->parent));

		if (kin && is_heir(candidate, kin)) {
			candidate->run = kin->run;
		} else if (previous && info->started <= end) {
			candidate->run = previous->run;
		} else {
			g_autofree char *name = g_strdup_printf(
				"%s-%u-%04x", candidate->properties[MRT_PROPERTY_HOST], info->pid,
				(unsigned int)(info->id & 0xffff));

			candidate->run = job_intern(job, name);
		}
		g_hash_table_insert(by_pid, GUINT_TO_POINTER(info->pid), candidate);
		previous = candidate;
	}
}

static int compare_starts(const void *a, const void *b)
{
	const struct mrt_process_event *first = &(*(struct candidate *const *)a)->info;
	const struct mrt_process_event *second = &(*(struct candidate *const *)b)->info;

	if (first->started != second->started)
		return first->started < second->started ? -1 : 1;
	return (first->id > second->id) - (first->id < second->id);
}

GArray *runs_sort(struct job *job, GPtrArray *candidates)
{
	g_autoptr(GPtrArray) unnamed = g_ptr_array_new();
	g_autoptr(GPtrArray) firsts = g_ptr_array_new();
	g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
	GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct job_run));

	g_ptr_array_sort(candidates, compare_starts);
	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		candidate->run = candidate->properties[MRT_PROPERTY_RUN];
		if (!*candidate->run)
			g_ptr_array_add(unnamed, candidate);
	}
	name_by_lifetime(job, unnamed);

	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		if (!g_hash_table_contains(sizes, candidate->run))
			g_ptr_array_add(firsts, candidate);
		hash_count(sizes, candidate->run);
	}
	for (guint i = firsts->len; i--;) {
		const struct candidate *first = firsts->pdata[i];
		struct job_run run = {
			.id = first->run,
			.command = first->properties[MRT_PROPERTY_COMMAND],
			.started = first->info.started,
			.processes = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, first->run)),
		};

		g_array_append_val(runs, run);
	}
	return runs;
}
