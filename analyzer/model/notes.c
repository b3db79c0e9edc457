#include "model/notes.h"

#include <stdio.h>

#include "model/assembly.h"
#include "model/candidate.h"
#include "model/measure.h"
#include "mrtrace/text.h"
#include "util/text.h"

enum { MOST_RUNS_NAMED = 3, MOST_PROBLEMS_NAMED = 2 };

const char *job_command(const struct job *job)
{
	const struct job_process *first = job->processes->len ? job->processes->pdata[0] : NULL;

	return first ? first->properties[MRT_PROPERTY_COMMAND] : "";
}

char *job_extent_text(const struct job *job)
{
	GString *text = g_string_new(NULL);
	guint others = job->processes->len - job->traced_ranks;

	if (!job->traced_ranks)
		g_string_append(text, text_counted(others, "process").text);
	else if (job->ranks >= job->traced_ranks)
		g_string_append_printf(text, "%s of %s", text_count(job->traced_ranks).text,
				       text_counted(job->ranks, "rank").text);
	else
		g_string_append(text, text_counted(job->traced_ranks, "rank").text);
	if (job->traced_ranks && others)
		g_string_append_printf(text, " and %s", text_counted(others, "other process").text);

	const struct job_process *only = job->hosts == 1 ? job->processes->pdata[0] : NULL;

	g_string_append_printf(text, " on %s",
			       only ? only->properties[MRT_PROPERTY_HOST]
				    : text_counted(job->hosts, "host").text);
	return g_string_free(text, FALSE);
}

char *job_paths_sentence(const struct job *job)
{
	enum { PINNED = 1 << MRT_PATH_PINNED, ODP = 1 << MRT_PATH_ODP };
	uint32_t gpu = usages_paths(job->usages, true);
	uint32_t rest = usages_paths(job->usages, false);
	uint32_t host = rest & (PINNED | ODP);
	const char *how = host == PINNED ? "pinned"
			  : host == ODP	 ? "paged on demand (ODP)"
					 : "partly pinned, partly paged on demand (ODP)";
	g_autofree char *gpu_paths = paths_text(gpu);
	/* A dma-buf that the shim did not see being made may be any device's memory. */
	g_autofree char *other_paths = paths_text(rest & ~host);
	GString *text = g_string_new(NULL);

	if (gpu)
		g_string_append_printf(text, "GPU memory went through %s. ", gpu_paths);
	if (host && !gpu && host == rest)
		g_string_append_printf(text, "Only host memory was registered; it was %s. ", how);
	else if (host)
		g_string_append_printf(text, "Host memory was %s. ", how);
	if (host != rest)
		g_string_append_printf(text, "%s registered as %s.",
				       text->len ? "Other memory was" : "Memory was", other_paths);
	if (!text->len)
		g_string_append(text, "No memory was registered.");
	return g_strchomp(g_string_free(text, FALSE));
}

char *job_counts_text(const struct job_totals *totals)
{
	GString *text = g_string_new(text_counted(totals->registrations, "registration").text);

	if (totals->bytes)
		g_string_append_printf(text, " (%s)", mrt_size_word(totals->bytes).text);
	if (totals->reregistrations)
		g_string_append_printf(
			text, ", %s", text_counted(totals->reregistrations, "reregistration").text);
	g_string_append_printf(
		text, ", %s, %s", text_counted(totals->deregistrations, "deregistration").text,
		totals->failures ? text_counted(totals->failures, "failure").text : "no failures");
	if (totals->injected)
		g_string_append_printf(text, " (%s made by the policy)",
				       text_count(totals->injected).text);
	if (totals->probes)
		g_string_append_printf(text, ", %s", text_counted(totals->probes, "probe").text);
	return g_string_free(text, FALSE);
}

const char *job_unmatched_text(const struct job *job)
{
	return job->in_flight ? "matched no call that returned" : "never matched";
}

char *job_waiting_text(const struct job *job)
{
	if (!job->was_over)
		return g_strdup("Waiting for a process to register memory");

	const struct job_run *run = &g_array_index(job->other_runs, struct job_run, 0);

	return g_strdup_printf(
		"Waiting for a new run\nThe one from %s has ended; --run %s shows it",
		text_date(run->started).text, run->id);
}

#define NOTE(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

static void note_shared_ranks(const struct job *job, GPtrArray *notes)
{
	g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
	int32_t last = MRT_NO_RANK;
	unsigned int holders = 0;

	for (guint i = 0; i < job->processes->len; i++) {
		const struct job_process *process = job->processes->pdata[i];

		if (process->info.rank == MRT_NO_RANK || process->info.traits & MRT_TRAIT_FORKED ||
		    process->assembly->candidate->is_kin_of_rank)
			continue;
		holders = process->info.rank == last ? holders + 1 : 1;
		last = process->info.rank;
		if (holders == 2)
			g_array_append_val(ranks, last);
	}

	g_autofree char *text = job_ranks_text(ranks);

	if (ranks->len)
		NOTE(notes,
		     "%s %s had more than one process, as with a script or a restart. Figures and findings cover them all.",
		     ranks->len == 1 ? "Rank" : "Ranks", text);
}

static const char lost_ending[] =
	"may have exited or not, as the end of the trace could not be read";

static const char *ending_of(const struct job_process *process)
{
	bool is_lost = process->lost_regions && process->assembly->lost_at == process->last_time;

	return is_lost && (process->state == JOB_CUT_OFF || process->state == JOB_UNKNOWN)
		       ? lost_ending
		       : job_state_titles[process->state];
}

static void note_ending(const struct job *job, GPtrArray *notes, const char *ending)
{
	g_autoptr(GPtrArray) processes = g_ptr_array_new();

	for (guint i = 0; i < job->processes->len; i++)
		if (ending_of(job->processes->pdata[i]) == ending)
			g_ptr_array_add(processes, job->processes->pdata[i]);

	g_autofree char *label = job_processes_label(processes);

	if (processes->len)
		NOTE(notes, "%s: %s.", label, ending);
}

static void note_processes(const struct job *job, GPtrArray *notes)
{
	if (job->missing_ranks->len) {
		g_autofree char *ranks = job_ranks_text(job->missing_ranks);

		NOTE(notes,
		     "No trace of %s %s: registered nothing, did not get the library, or wrote to another directory.",
		     job->missing_ranks->len == 1 ? "rank" : "ranks", ranks);
	}
	for (enum job_state state = JOB_RUNNING; state < JOB_STATE_COUNT; state++)
		note_ending(job, notes, job_state_titles[state]);
	note_ending(job, notes, lost_ending);
	note_shared_ranks(job, notes);
	if (job->dry_run)
		NOTE(notes, "This was a dry run%s.",
		     job->rules->len ? ": the policy changed nothing"
				     : ", but there was no rule to try");
}

static void note_other_runs(const struct job *job, GPtrArray *notes)
{
	g_autoptr(GString) ids = g_string_new(NULL);

	for (guint i = 0; i < MIN(job->other_runs->len, MOST_RUNS_NAMED); i++)
		g_string_append_printf(ids, "%s%s", i ? ", " : "",
				       g_array_index(job->other_runs, struct job_run, i).id);

	g_autofree char *why =
		job->launch ? g_strdup_printf(", as %s was launched more than once", job->run_id)
			    : g_strdup("");

	NOTE(notes, "Only run %s is counted%s. The input holds %s, which --run picks: %s%s",
	     job->run, why, text_counted(job->other_runs->len, "other run").text, ids->str,
	     job->other_runs->len > MOST_RUNS_NAMED ? ", ..." : "");
}

static void note_unlisted_regions(const struct job *job, GPtrArray *notes)
{
	uint64_t count = 0;

	for (guint i = 0; i < job->processes->len; i++)
		count += ((const struct job_process *)job->processes->pdata[i])->unlisted_regions;
	if (count)
		NOTE(notes,
		     "The trace had no room to list %s: the totals include them, but no call site or key does. Raise MRTRACE_MAX_SIZE.",
		     text_counted(count, "live region").text);
}

static void note_input(const struct job *job, GPtrArray *notes)
{
	if (job->was_over && job->processes->len)
		NOTE(notes, "Run %s had already ended; its last event was on %s.", job->run,
		     text_date(job->last_time).text);
	if (job->other_runs->len && job->processes->len)
		note_other_runs(job, notes);
	if (job->dropped_calls)
		NOTE(notes,
		     "The detail of %s is gone (dropped under MRTRACE_MAX_SIZE, from before an LTTng session, or unreadable). Totals, failures and live regions still include them; peaks by path and site do not, and churn among them is not found.",
		     text_counted(job->dropped_calls, "call").text);
	note_unlisted_regions(job, notes);
	if (job->discarded_events)
		NOTE(notes,
		     "LTTng discarded at least %s, so the figures may be off. Give the channel larger sub-buffers.",
		     text_counted(job->discarded_events, "event").text);
	for (guint i = 0; i < MIN(job->problems->len, MOST_PROBLEMS_NAMED); i++)
		NOTE(notes, "Incomplete: %s", (char *)job->problems->pdata[i]);
	if (job->problem_count > MOST_PROBLEMS_NAMED)
		NOTE(notes, "Incomplete in %s; see `problems` in the JSON report.",
		     text_counted(job->problem_count - MOST_PROBLEMS_NAMED, "more place").text);
}

GPtrArray *job_notes(const struct job *job, unsigned int subjects)
{
	GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

	if (subjects & JOB_NOTES_ON_PROCESSES)
		note_processes(job, notes);
	if (subjects & JOB_NOTES_ON_INPUT)
		note_input(job, notes);
	return notes;
}

void job_warn_of_input(const struct job *job)
{
	g_autoptr(GPtrArray) notes = job_notes(job, JOB_NOTES_ON_INPUT);

	for (guint i = 0; i < notes->len; i++)
		fprintf(stderr, "%s: %s\n", g_get_prgname(), (char *)notes->pdata[i]);
}
