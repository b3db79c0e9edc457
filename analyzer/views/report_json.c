/* The report as one JSON object. docs/reading-traces.md lists its members. */
#include "findings/finding.h"
#include "model/notes.h"
#include "mrtrace/actions.h"
#include "mrtrace/text.h"
#include "util/json_build.h"
#include "views/report.h"

enum { REPORT_FORMAT = 1, MOST_SITES = 1000 };

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void add_count_unless(struct json_object *parent, const char *key, uint64_t value,
			     bool is_null)
{
	json_add(parent, key, is_null ? NULL : json_object_new_uint64(value));
}

static void add_texts(struct json_object *parent, const char *key, const GPtrArray *texts)
{
	struct json_object *list = json_add_array(parent, key);

	for (guint i = 0; i < texts->len; i++)
		json_add_text(list, NULL, texts->pdata[i]);
}

static void add_totals(struct json_object *parent, const struct job_totals *totals)
{
	struct json_object *object = json_add_object(parent, "totals");

	json_add_count(object, "calls", totals->calls);
	json_add_count(object, "registrations", totals->registrations);
	json_add_count(object, "reregistrations", totals->reregistrations);
	json_add_count(object, "deregistrations", totals->deregistrations);
	json_add_count(object, "failures", totals->failures);
	json_add_count(object, "injected", totals->injected);
	json_add_count(object, "probes", totals->probes);
	json_add_count(object, "bytes", totals->bytes);
	json_add_integer(object, "live", totals->live);
	json_add_integer(object, "live_bytes", totals->live_bytes);
	json_add_count(object, "peak_bytes", totals->peak_bytes);
	json_add_count(object, "register_ns", totals->register_ns);
	json_add_count(object, "release_ns", totals->release_ns);
	json_add_count(object, "longest_ns", totals->longest_ns);
}

static void add_usages(struct json_object *parent, const GPtrArray *usages)
{
	struct json_object *list = json_add_array(parent, "paths");

	for (guint i = 0; i < usages->len; i++) {
		const struct job_usage *usage = usages->pdata[i];

		if (!job_usage_matters(usage))
			continue;

		struct json_object *object = json_add_object(list, NULL);

		json_add_text(object, "path", mrt_path_names[usage->path]);
		json_add_text(object, "device", usage->device);
		json_add_bool(object, "gpu", usage->gpu);
		add_totals(object, &usage->totals);
	}
}

/* Whom something is about: in words, by number, and as the ranks among them. */
static void add_members(struct json_object *object, const GPtrArray *processes, bool with_ranks)
{
	g_autofree char *label = job_processes_label(processes);
	struct json_object *ranks = with_ranks ? json_add_array(object, "ranks") : NULL;

	json_add_text(object, "label", unless_empty(label));
	json_add_count(object, "process_count", processes->len);
	for (guint i = 0; ranks && i < processes->len; i++) {
		int32_t rank = ((const struct job_process *)processes->pdata[i])->info.rank;

		if (rank >= 0)
			json_add_integer(ranks, NULL, rank);
	}
}

static void add_place(struct json_object *object, struct job_stack *stack)
{
	struct json_object *frames = json_add_array(object, "stack");

	json_add_text(object, "site", stack ? job_site_name(stack->site) : NULL);
	for (unsigned int i = 0; stack && i < stack->depth; i++) {
		struct job_frame *frame = stack->frames[i];
		unsigned int count;

		for (const struct job_location *at = job_frame_locations(frame, &count); count--;
		     at++) {
			struct json_object *entry = json_add_object(frames, NULL);

			json_add_text(entry, "module", frame->module ? frame->module->path : NULL);
			json_add_count(entry, "offset", frame->offset);
			json_add_text(entry, "function", at->function);
			json_add_text(entry, "file", at->file);
			add_count_unless(entry, "line", at->line, !at->line);
		}
	}
}

static void add_finding(struct json_object *object, const struct finding *finding)
{
	json_add_text(object, "id", mrt_causes[finding->cause].name);
	json_add_text(object, "severity", mrt_severity_names[finding->severity]);
	json_add_text(object, "summary", finding->summary);
	json_add_text(object, "fix", finding->fix);
	json_add_text(object, "policy", finding->policy);
	add_texts(object, "evidence", finding->evidence);
	json_add_count(object, "count", finding->count);
	add_members(object, finding->processes, true);
	add_place(object, finding->stack);
}

static void add_failure(struct json_object *object, const struct job_failure *failure)
{
	const struct mrt_tally_event *counts = &failure->first->counts;

	json_add_text(object, "call", mrt_calls[counts->call].name);
	json_add_text(object, "errno", mrt_error_word(counts->call, counts->error).text);
	json_add_text(object, "cause", counts->cause ? mrt_causes[counts->cause].name : NULL);
	json_add_bool(object, "injected", counts->marks & MRT_MARK_INJECTED);
	json_add_count(object, "count", failure->count);
	add_members(object, failure->processes, true);
	add_place(object, failure->example ? failure->example->stack : failure->first->stack);
}

static void add_site(struct json_object *object, const struct job_site *site)
{
	struct json_object *paths = json_add_array(object, "paths");

	for (enum mrt_path path = 0; path < MRT_PATH_COUNT; path++)
		if (site->paths & 1U << path)
			json_add_text(paths, NULL, mrt_path_names[path]);
	add_totals(object, &site->totals);
	add_members(object, site->processes, false);
	add_place(object, site->stack);
}

static void add_rule(struct json_object *object, const struct job_rule *rule)
{
	json_add_count(object, "number", rule->index + 1);
	json_add_text(object, "rule", rule->text);
	json_add_count(object, "matches", rule->matches);

	struct json_object *outcomes = json_add_array(object, "outcomes");

	for (guint i = 0; i < rule->outcomes->len; i++) {
		const struct mrt_rule_tally_event *tally =
			&g_array_index(rule->outcomes, struct mrt_rule_tally_event, i);
		struct json_object *outcome = json_add_object(outcomes, NULL);

		json_add_text(outcome, "action", mrt_actions[tally->action].name);
		json_add_text(outcome, "outcome", mrt_outcome_names[tally->outcome]);
		json_add_text(outcome, "reason",
			      tally->reason ? mrt_reasons[tally->reason].name : NULL);
		json_add_text(outcome, "text", unless_empty(mrt_reasons[tally->reason].text));
		json_add_count(outcome, "count", tally->count);
	}
}

static void add_group(struct json_object *object, const struct job_group *group)
{
	add_members(object, group->processes, true);
	add_totals(object, &group->totals);
	add_usages(object, group->usages);
}

static void add_pairs(struct json_object *parent, const char *key, const GPtrArray *pairs)
{
	struct json_object *object = json_add_object(parent, key);

	for (guint i = 0; i < pairs->len; i++) {
		g_auto(GStrv) parts = g_strsplit(pairs->pdata[i], "=", 2);

		if (parts[0])
			json_add_text(object, parts[0], parts[1]);
	}
}

static void add_limit(struct json_object *parent, const char *key, uint64_t soft, uint64_t hard)
{
	struct json_object *object = json_add_object(parent, key);

	add_count_unless(object, "soft", soft, soft == UINT64_MAX);
	add_count_unless(object, "hard", hard, hard == UINT64_MAX);
}

static void add_process(struct json_object *object, const struct job_process *process)
{
	static const enum mrt_property texts[] = {
		MRT_PROPERTY_HOST,	   MRT_PROPERTY_COMMAND, MRT_PROPERTY_LAUNCHER,
		MRT_PROPERTY_JOB,	   MRT_PROPERTY_KERNEL,	 MRT_PROPERTY_VERSION,
		MRT_PROPERTY_POLICY_ERROR,
	};
	const struct mrt_process_event *info = &process->info;
	g_autofree char *label = job_process_label(process);

	json_add_text(object, "label", label);
	add_count_unless(object, "rank", (uint64_t)info->rank, info->rank < 0);
	add_count_unless(object, "ranks", info->ranks, !info->ranks);
	json_add_count(object, "pid", info->pid);
	json_add_count(object, "parent", info->parent);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		json_add_text(object, mrt_property_names[texts[i]],
			      unless_empty(process->properties[texts[i]]));
	json_add_text(object, "state", job_state_names[process->state]);
	json_add_count(object, "started_ns", info->started);
	json_add_count(object, "in_flight", process->in_flight->len);
	json_add_count(object, "dropped_calls", process->dropped_calls);
	json_add_bool(object, "damaged", process->damaged);
	add_limit(object, "memlock", info->memlock_soft, info->memlock_hard);
	add_limit(object, "open_files", info->files_soft, info->files_hard);
	add_totals(object, &process->totals);
	add_usages(object, process->usages);
	add_pairs(object, "libraries", process->libraries);
	add_pairs(object, "settings", process->settings);
}

static void add_job(struct json_object *root, const struct job *job)
{
	g_autofree char *answer = job_paths_sentence(job);
	g_autoptr(GPtrArray) notes = job_notes(job, JOB_NOTES_ON_PROCESSES | JOB_NOTES_ON_INPUT);

	json_add_count(root, "format", REPORT_FORMAT);
	json_add_text(root, "run", job->run);
	json_add_text(root, "command", job_command(job));
	json_add_count(root, "started_ns", job->started);
	json_add_count(root, "duration_ns", job->last_time - job->started);
	json_add_count(root, "hosts", job->hosts);
	add_count_unless(root, "ranks", job->ranks, !job->ranks);
	json_add_count(root, "traced_ranks", job->traced_ranks);
	json_add_bool(root, "dry_run", job->dry_run);
	json_add_text(root, "summary", answer);
	add_texts(root, "notes", notes);
	add_totals(root, &job->totals);
	json_add_bool(root, "peak_is_exact", job_peak_is_exact(job));
	json_add_count(root, "in_flight", job->in_flight);
	json_add_count(root, "dropped_calls", job->dropped_calls);
	json_add_count(root, "discarded_events", job->discarded_events);
	add_texts(root, "problems", job->problems);

	struct json_object *missing = json_add_array(root, "missing_ranks");
	struct json_object *runs = json_add_array(root, "other_runs");

	for (guint i = 0; i < job->missing_ranks->len; i++)
		json_add_integer(missing, NULL, g_array_index(job->missing_ranks, int32_t, i));
	for (guint i = 0; i < job->other_runs->len; i++) {
		const struct job_run *run = &g_array_index(job->other_runs, struct job_run, i);
		struct json_object *object = json_add_object(runs, NULL);

		json_add_text(object, "run", run->id);
		json_add_text(object, "command", run->command);
		json_add_count(object, "started_ns", run->started);
		json_add_count(object, "process_count", run->processes);
	}
}

#define ADD_EACH(root, key, array, most, add) \
	do { \
		struct json_object *list = json_add_array(root, key); \
		for (guint i = 0; i < (array)->len && i < (most); i++) \
			add(json_add_object(list, NULL), (array)->pdata[i]); \
	} while (0)

struct json_object *report_to_json(const struct report *report)
{
	struct json_object *root = json_object_new_object();
	const struct job *job = report->job;
	guint most = report->all ? G_MAXUINT : MOST_SITES;

	add_job(root, job);
	ADD_EACH(root, "findings", report->findings, G_MAXUINT, add_finding);
	add_usages(root, job->usages);
	ADD_EACH(root, "groups", job->groups, G_MAXUINT, add_group);
	ADD_EACH(root, "failures", job->failures, most, add_failure);
	json_add_count(root, "failures_left_out",
		       job->failures->len - MIN(most, job->failures->len));
	ADD_EACH(root, "rules", job->rules, G_MAXUINT, add_rule);
	ADD_EACH(root, "sites", job->sites, most, add_site);
	json_add_count(root, "sites_left_out", job->sites->len - MIN(most, job->sites->len));
	ADD_EACH(root, "processes", job->processes, G_MAXUINT, add_process);
	return root;
}

void report_write_json(struct report *report)
{
	json_print(report->out, report_to_json(report));
}
