/* Runs the detectors, merges what they find across processes, and puts the worst first. */
#include "findings/detector.h"

#include "model/load.h"
#include "util/compare.h"

/* Findings of one cause beyond this many are folded into the last. */
enum { MOST_OF_A_CAUSE = 8, MOST_HOSTS_NAMED = 4 };

#define DETECTOR_ROW(name) &name##_detector,
static const struct detector *const detectors[] = { DETECTORS(DETECTOR_ROW) };

struct findings {
	struct job *job;
	void *states[G_N_ELEMENTS(detectors)];
};

static void finding_free(void *data)
{
	struct finding *finding = data;

	g_free(finding->summary);
	g_free(finding->fix);
	g_free(finding->policy);
	g_ptr_array_unref(finding->evidence);
	g_ptr_array_unref(finding->processes);
	g_free(finding);
}

struct finding *finding_add(GPtrArray *found, enum mrt_cause cause, struct job_process *process,
			    struct job_stack *stack, const char *format, ...)
{
	struct finding *finding = g_new(struct finding, 1);
	va_list arguments;

	va_start(arguments, format);
	*finding = (struct finding){
		.cause = cause,
		.severity = mrt_causes[cause].severity,
		.summary = g_strdup_vprintf(format, arguments),
		.fix = g_strdup(""),
		.evidence = g_ptr_array_new_with_free_func(g_free),
		.processes = g_ptr_array_new(),
		.stack = stack,
	};
	va_end(arguments);
	if (process)
		g_ptr_array_add(finding->processes, process);
	g_ptr_array_add(found, finding);
	return finding;
}

void finding_note(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(finding->evidence, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void finding_fix(struct finding *finding, const char *format, ...)
{
	g_autofree char *before = finding->fix;
	GString *fix = g_string_new(before);
	va_list arguments;

	if (*before)
		g_string_append(fix, ". ");
	va_start(arguments, format);
	g_string_append_vprintf(fix, format, arguments);
	va_end(arguments);
	finding->fix = g_string_free(fix, FALSE);
}

void finding_doubt_if_lost(struct finding *finding, const struct job_process *process)
{
	if (!lost_events(process))
		return;
	finding->severity = MRT_SEVERITY_INFO;
	finding_note(finding, "this is not certain: the trace has lost events, and a lost release "
			      "looks the same");
}

void finding_note_if_dropped(struct finding *finding, const struct job_process *process)
{
	if (process->dropped_calls)
		finding_note(finding, "how often this happened in the calls that were dropped is "
				      "not known");
}

bool finding_stack_has(const struct job_stack *stack, const char *const *prefixes)
{
	for (unsigned int i = 0; stack && i < stack->depth; i++)
		for (const char *const *prefix = prefixes; *prefix; prefix++)
			if (stack->frames[i]->module &&
			    g_str_has_prefix(stack->frames[i]->module->name, *prefix))
				return true;
	return false;
}

bool finding_stack_is_cached(const struct job_stack *stack)
{
	return finding_stack_has(
		stack, (const char *[]){ "libucs", "libuct", "libfabric", "mca_rcache", NULL });
}

/* The sort is stable, so equals stay in the order of the detectors and the ranks. */
static int worst_first(const void *a, const void *b)
{
	const struct finding *x = *(struct finding *const *)a;
	const struct finding *y = *(struct finding *const *)b;

	if (x->severity != y->severity)
		return COMPARE(y->severity, x->severity);
	/* A named cause comes before the unknown failures that may only follow from it. */
	return COMPARE(x->cause, y->cause) ?: COMPARE(y->weight, x->weight);
}

static void absorb(struct finding *into, struct finding *other)
{
	into->count += other->count;
	g_ptr_array_extend(into->processes, other->processes, NULL, NULL);
	finding_free(other);
}

/* Takes the findings, which are sorted. */
static GPtrArray *merge(GPtrArray *found)
{
	g_autoptr(GHashTable) alike = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *merged = g_ptr_array_new_with_free_func(finding_free);
	struct {
		unsigned int count;
		struct finding *last;
	} causes[MRT_CAUSE_COUNT] = { 0 };

	for (guint i = 0; i < found->len; i++) {
		struct finding *finding = found->pdata[i];
		void *site = finding->stack && !finding->spans_sites ? finding->stack->site : NULL;
		char *key = g_strdup_printf("%d %u %p %s", finding->cause, finding->topic, site,
					    finding->fix);
		struct finding *into = g_hash_table_lookup(alike, key);

		if (!into && causes[finding->cause].count++ >= MOST_OF_A_CAUSE)
			into = causes[finding->cause].last;
		g_hash_table_insert(alike, key, into ? into : finding);
		if (into) {
			absorb(into, finding);
		} else {
			causes[finding->cause].last = finding;
			g_ptr_array_add(merged, finding);
		}
	}
	for (enum mrt_cause cause = 0; cause < MRT_CAUSE_COUNT; cause++)
		if (causes[cause].count > MOST_OF_A_CAUSE)
			finding_note(
				causes[cause].last, "this includes %s of the same kind",
				text_counted(causes[cause].count - MOST_OF_A_CAUSE, "more finding")
					.text);
	g_ptr_array_unref(found);
	return merged;
}

static int by_rank(const void *a, const void *b)
{
	const struct job_process *x = *(struct job_process *const *)a;
	const struct job_process *y = *(struct job_process *const *)b;

	return COMPARE((uint32_t)x->info.rank, (uint32_t)y->info.rank)
		       ?: COMPARE(x->index, y->index);
}

/* Trouble that keeps to a few hosts is usually theirs. */
static void note_hosts(struct finding *finding, const struct job *job)
{
	g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) names = g_string_new("");

	for (guint i = 0; i < finding->processes->len; i++) {
		const struct job_process *process = finding->processes->pdata[i];
		const char *host = process->properties[MRT_PROPERTY_HOST];

		if (g_hash_table_add(hosts, (char *)host) &&
		    g_hash_table_size(hosts) <= MOST_HOSTS_NAMED)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", host);
	}

	unsigned int count = g_hash_table_size(hosts);

	if (count && count < job->hosts)
		finding_note(finding, "only on %u of %u hosts: %s%s", count, job->hosts, names->str,
			     count > MOST_HOSTS_NAMED ? ", ..." : "");
}

static void list_processes(struct finding *finding)
{
	GPtrArray *processes = finding->processes;
	struct job_process *quoted = processes->len ? processes->pdata[0] : NULL;
	guint kept = 0;

	g_ptr_array_sort(processes, by_rank);
	for (guint i = 0; i < processes->len; i++)
		if (!kept || processes->pdata[i] != processes->pdata[kept - 1])
			processes->pdata[kept++] = processes->pdata[i];
	g_ptr_array_set_size(processes, (gint)kept);
	if (kept > 1 && finding->weight) {
		g_autofree char *label = job_process_label(quoted);

		finding_note(finding, "the figures are those of %s", label);
	}
}

struct findings *findings_watch(struct job *job)
{
	struct findings *findings = g_new0(struct findings, 1);

	findings->job = job;
	for (size_t i = 0; i < G_N_ELEMENTS(detectors); i++)
		if (detectors[i]->watch)
			findings->states[i] = detectors[i]->watch(job);
	return findings;
}

GPtrArray *findings_collect(struct findings *findings)
{
	const struct job *job = findings->job;
	GPtrArray *found = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(detectors); i++) {
		for (guint p = 0; detectors[i]->in_process && p < job->processes->len; p++)
			detectors[i]->in_process(findings->states[i], job->processes->pdata[p],
						 found);
		if (detectors[i]->in_job)
			detectors[i]->in_job(findings->states[i], job, found);
	}
	g_ptr_array_sort(found, worst_first);
	found = merge(found);
	for (guint i = 0; i < found->len; i++) {
		list_processes(found->pdata[i]);
		note_hosts(found->pdata[i], job);
	}
	return found;
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; findings && i < G_N_ELEMENTS(detectors); i++)
		if (detectors[i]->free)
			detectors[i]->free(findings->states[i]);
	g_free(findings);
}

GPtrArray *findings_read(struct job *job)
{
	struct findings *watch = findings_watch(job);

	job_read(job);

	GPtrArray *found = findings_collect(watch);

	findings_free(watch);
	return found;
}
