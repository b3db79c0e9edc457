/* From directories to the processes of one run. */
#include <glob.h>

#include "model/assembly.h"
#include "model/liveness.h"
#include "model/loader.h"
#include "model/runs.h"
#include "read/lttng.h"
#include "read/search.h"
#include "util/text.h"

#define DEFAULT_DIRECTORIES "mrtrace-*/"

enum {
	MOST_PROCESSES = 1 << 18,
	MOST_PROBLEMS = 100,
	MOST_RUNS_LISTED = 10,
	MOST_HOSTS_LISTED = 16
};

const char job_usual_reasons[] =
	"A process writes a trace once it registers memory. The usual reasons why none did:\n"
	"  - The job used no RDMA: it ran on one host over shared memory, or fell back to TCP.\n"
	"    `mrtrace doctor` shows the devices; NCCL_DEBUG=INFO or UCX_LOG_LEVEL=info, the choice.\n"
	"  - LD_PRELOAD did not reach the ranks: ssh, sudo and containers drop it. Use `mrtrace run`.\n"
	"  - The ranks wrote elsewhere: the directory is not shared between the hosts, or a relative\n"
	"    MRTRACE_DIR met another working directory.\n"
	"  - The ranks could not write to the directory. They say so on stderr.\n"
	"  - The program is linked statically or is setuid, so that nothing can be preloaded.\n"
	"  - MRTRACE_OUTPUT was lttng or none; or the LTTng session did not enable 'mrtrace:*'.";

void job_note_problem(struct job *job, const char *sentence)
{
	const char *text = job_intern(job, sentence);

	if (g_ptr_array_find(job->problems, text, NULL))
		return;
	if (job->problem_count++ < MOST_PROBLEMS)
		g_ptr_array_add(job->problems, (void *)text);
}

static bool search_input(const struct loader *loader, struct search *search, GError **error)
{
	char **directories = loader->directories;
	glob_t defaults = { 0 };
	bool ok = true;

	if (!*directories && glob(DEFAULT_DIRECTORIES, 0, NULL, &defaults) == 0)
		directories = defaults.gl_pathv;
	for (; ok && *directories; directories++) {
		g_autoptr(GError) failure = NULL;

		/* A job that is being waited for has yet to make its directory. */
		ok = search_directory(search, *directories, &failure) ||
		     (loader->follow && g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT));
		if (!ok)
			g_set_error_literal(error, JOB_ERROR, JOB_ERROR_INPUT, failure->message);
	}
	globfree(&defaults);
	return ok;
}

/* Takes the stream over. Returns false if it has nothing to give yet. */
static bool add_candidate(struct job *job, struct stream *stream)
{
	struct loader *loader = job->loader;
	struct candidate *candidate = candidate_new(job, stream, loader->follow);

	if (candidate) {
		void *id = GSIZE_TO_POINTER(candidate->info.id);
		struct candidate *known = g_hash_table_lookup(loader->known_ids, id);

		/* A copy of a directory, or the same process in a file and in an LTTng session. */
		if (known) {
			candidate_merge(known, candidate);
		} else {
			g_hash_table_insert(loader->known_ids, id, candidate);
			g_ptr_array_add(loader->candidates, candidate);
		}
		return true;
	}

	g_autofree char *empty = g_strconcat(stream->directory, ": holds no events", NULL);
	bool is_final = stream->newer_format || !loader->follow;

	loader->newer_format = MAX(loader->newer_format, stream->newer_format);
	if (is_final)
		job_note_problem(job, stream->problem ?: empty);
	stream_free(stream);
	return is_final;
}

static void add_sessions(struct job *job, const GPtrArray *sessions)
{
	g_autoptr(GPtrArray) streams = g_ptr_array_new();
	g_autoptr(GError) error = NULL;

	if (!lttng_read(sessions, streams, &job->discarded_events, &error))
		job_note_problem(job, error->message);
	for (guint i = 0; i < streams->len; i++)
		add_candidate(job, streams->pdata[i]);
	for (guint i = 0; i < sessions->len; i++)
		g_hash_table_add(job->loader->known_paths, g_strdup(sessions->pdata[i]));
}

static void add_found(struct job *job, const struct search *search)
{
	GHashTable *known = job->loader->known_paths;

	for (guint i = 0; i < search->unreadable->len; i++)
		job_note_problem(job, search->unreadable->pdata[i]);
	for (guint i = 0; i < search->archives->len; i++) {
		g_ptr_array_add(job->stacks->archives, g_strdup(search->archives->pdata[i]));
		g_hash_table_add(known, g_strdup(search->archives->pdata[i]));
	}
	for (guint i = 0; i < search->processes->len; i++)
		if (add_candidate(job, stream_of_segments(search->processes->pdata[i])))
			g_hash_table_add(known, g_strdup(search->processes->pdata[i]));
	if (search->sessions->len)
		add_sessions(job, search->sessions);
}

static bool is_on_wanted_host(const struct loader *loader, const struct candidate *candidate)
{
	return !loader->wanted_host ||
	       text_is_word(loader->wanted_host, candidate->properties[MRT_PROPERTY_HOST]);
}

static const char *choose_run(const struct loader *loader, const GArray *runs)
{
	if (loader->anchor)
		return loader->anchor->run;

	g_autoptr(GHashTable) eligible = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < loader->candidates->len; i++) {
		const struct candidate *candidate = loader->candidates->pdata[i];

		if (is_on_wanted_host(loader, candidate) && !candidate->is_past)
			g_hash_table_add(eligible, (void *)candidate->run);
	}
	for (guint i = 0; i < runs->len; i++) {
		const struct job_run *run = &g_array_index(runs, struct job_run, i);

		if (loader->wanted_run ? g_str_equal(run->id, loader->wanted_run) ||
						 !g_strcmp0(run->shared_id, loader->wanted_run)
				       : g_hash_table_contains(eligible, run->id))
			return run->id;
	}
	return "";
}

static bool has_ended(const GPtrArray *candidates, const char *run)
{
	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		if (candidate->run == run && !candidate_has_ended(candidate))
			return false;
	}
	return true;
}

/* The run to follow in place of one that has ended: one that goes on, the next, or else itself. */
static const char *pass_over(struct job *job, const char *ended)
{
	const struct loader *loader = job->loader;
	const GPtrArray *candidates = loader->candidates;
	bool waits = loader->awaits_new_run && !loader->wanted_run;

	for (guint i = candidates->len; !loader->wanted_run && i--;) {
		struct candidate *candidate = candidates->pdata[i];

		if (liveness_of(&candidate->info, candidate->properties) == JOB_RUNNING)
			return candidate->run;
		waits &= candidate->run != ended || stream_can_grow(candidate->stream);
	}
	for (guint i = 0; waits && i < candidates->len; i++)
		((struct candidate *)candidates->pdata[i])->is_past = true;
	job->was_over = true;
	return waits ? "" : ended;
}

static void adopt(struct job *job, struct candidate *candidate)
{
	candidate->process = process_new(job, candidate->stream);
	candidate->process->info = candidate->info;
	candidate->process->assembly->candidate = candidate;
	memcpy(candidate->process->properties, candidate->properties,
	       sizeof(candidate->properties));
	job->loader->anchor = job->loader->anchor ?: candidate;
}

static void name_job(struct job *job)
{
	const struct candidate *anchor = job->loader->anchor;

	job->launch = anchor ? anchor->launch : 0;
	job->run_id = job->launch ? anchor->properties[MRT_PROPERTY_RUN] : job->run;
}

static void adopt_run(struct job *job)
{
	struct loader *loader = job->loader;

	g_array_unref(job->other_runs);
	job->other_runs = runs_sort(job, loader->candidates);
	job->run = choose_run(loader, job->other_runs);
	job->was_over = false;
	if (loader->follow && !loader->has_read && *job->run &&
	    has_ended(loader->candidates, job->run))
		job->run = pass_over(job, job->run);
	for (guint i = job->other_runs->len; i--;)
		if (g_array_index(job->other_runs, struct job_run, i).id == job->run)
			g_array_remove_index(job->other_runs, i);

	for (guint i = 0; i < loader->candidates->len; i++) {
		struct candidate *candidate = loader->candidates->pdata[i];

		if (!candidate->process && candidate->run == job->run &&
		    is_on_wanted_host(loader, candidate))
			adopt(job, candidate);
	}
	name_job(job);
}

void discover_hand_over(struct job *job, const char *run, struct job *heir)
{
	heir->run = job_intern(heir, run);
	heir->discarded_events = job->discarded_events;
	stack_table_share_archives(heir->stacks, job->stacks);
	for (guint i = 0; i < job->loader->candidates->len; i++) {
		struct candidate *given = job->loader->candidates->pdata[i];
		struct candidate *own = given->run == run && given->stream && !given->process
						? candidate_new(heir, given->stream, false)
						: NULL;

		if (!own)
			continue;
		given->stream = NULL;
		own->run = heir->run;
		own->launch = given->launch;
		own->replaced_at = given->replaced_at;
		own->is_kin_of_rank = given->is_kin_of_rank;
		g_ptr_array_add(heir->loader->candidates, own);
		adopt(heir, own);
	}
	name_job(heir);
}

bool discover_processes(struct job *job, GError **error)
{
	struct loader *loader = job->loader;
	guint known = loader->candidates->len;
	struct search search;

	search_init(&search, loader->known_paths);

	bool ok = search_input(loader, &search, error);

	if (ok && known + search.processes->len > MOST_PROCESSES) {
		g_set_error(error, JOB_ERROR, JOB_ERROR_INPUT, "more than %s, which is the limit",
			    text_counted(MOST_PROCESSES, "traced process").text);
		ok = false;
	}
	if (ok)
		add_found(job, &search);
	search_clear(&search);
	if (loader->candidates->len > known)
		adopt_run(job);
	return ok;
}

static void list_hosts(GString *text, const struct job *job)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	const GPtrArray *candidates = job->loader->candidates;

	for (guint i = 0; i < candidates->len; i++) {
		const struct candidate *candidate = candidates->pdata[i];
		const char *host = candidate->properties[MRT_PROPERTY_HOST];

		if ((!*job->run || candidate->run == job->run) &&
		    g_hash_table_add(listed, (void *)host) &&
		    g_hash_table_size(listed) <= MOST_HOSTS_LISTED)
			g_string_append_printf(text, " %s", host);
	}
	if (g_hash_table_size(listed) > MOST_HOSTS_LISTED)
		g_string_append(text, " ...");
}

void discover_explain_absence(const struct job *job, GError **error)
{
	const struct loader *loader = job->loader;
	g_autofree char *joined = g_strjoinv(", ", loader->directories);
	g_autofree char *place = text_printable(*joined ? joined : "./" DEFAULT_DIRECTORIES);
	g_autoptr(GString) text = g_string_new(NULL);
	enum job_error code = JOB_ERROR_INPUT;

	if (loader->wanted_host && loader->candidates->len && (*job->run || !loader->wanted_run)) {
		g_string_printf(text, "no host '%s' in %s%s%s; it holds:", loader->wanted_host,
				place, *job->run ? ", run " : "", job->run);
		list_hosts(text, job);
	} else if (job->other_runs->len) {
		g_autofree char *wanted = text_printable(loader->wanted_run);

		g_string_printf(text, "no run '%s' in %s; it holds:", wanted, place);
		code = JOB_ERROR_NO_SUCH_RUN;
		for (guint i = 0; i < MIN(job->other_runs->len, MOST_RUNS_LISTED); i++) {
			const struct job_run *run =
				&g_array_index(job->other_runs, struct job_run, i);

			g_string_append_printf(text, "\n  %s  %s  %s", run->id,
					       text_date(run->started).text, run->command);
		}
	} else if (loader->newer_format) {
		g_string_printf(
			text,
			"%s has trace format %u, and this mrtrace reads up to %d; use a newer mrtrace",
			place, loader->newer_format, MRT_FORMAT_VERSION);
	} else if (job->problems->len) {
		g_string_printf(text, "no readable trace in %s:", place);
		for (guint i = 0; i < job->problems->len; i++)
			g_string_append_printf(text, "\n  %s", (char *)job->problems->pdata[i]);
	} else {
		g_string_printf(text, "no trace in %s\n%s", place, job_usual_reasons);
		code = JOB_ERROR_EMPTY;
	}
	g_set_error_literal(error, JOB_ERROR, (gint)code, text->str);
}
