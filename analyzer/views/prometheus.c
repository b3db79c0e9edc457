/*
 * The text exposition format, for the node exporter's textfile collector: no timestamps, and a
 * `run` label on every sample so that two jobs' files can stand side by side. No label names a
 * process or a call site, so the number of series does not grow with the job.
 */
#include <inttypes.h>

#include "findings/finding.h"
#include "model/measure.h"
#include "model/notes.h"
#include "mrtrace/text.h"
#include "util/sums.h"
#include "views/report.h"

static const struct metric {
	const char *name;
	const char *help;
} metrics[MEASURE_COUNT] = {
	[MEASURE_REGISTRATIONS] = { "registrations_total", "Registrations that succeeded" },
	[MEASURE_FAILURES] = { "failures_total", "Calls that failed, without probes" },
	[MEASURE_DEREGISTRATIONS] = { "deregistrations_total", "Deregistrations that succeeded" },
	[MEASURE_BYTES] = { "registered_bytes_total", "Bytes registered" },
	[MEASURE_PEAK_BYTES] = { "peak_bytes", "The most bytes registered at one time" },
	[MEASURE_LIVE] = { "live_regions", "Regions not released" },
	[MEASURE_LIVE_BYTES] = { "live_bytes", "Bytes of the regions not released" },
	[MEASURE_REGISTER_NS] = { "registration_seconds_total", "Time spent registering" },
	[MEASURE_RELEASE_NS] = { "deregistration_seconds_total", "Time spent deregistering" },
};

/* The samples of one metric. Those with equal labels add up, since each may appear only once. */
struct family {
	const struct report *report;
	GTree *samples; /* labels to uint64_t */
};

/* Takes pairs of a label's name and its value, up to a NULL. */
static G_GNUC_NULL_TERMINATED void sample(struct family *family, uint64_t value, ...)
{
	g_autoptr(GString) labels = g_string_new("run=");
	va_list pairs;

	/* Printable text needs the same escapes here as in JSON. */
	text_append_json(labels, family->report->job->run);
	va_start(pairs, value);
	for (const char *name; (name = va_arg(pairs, const char *));) {
		g_string_append_printf(labels, ",%s=", name);
		text_append_json(labels, va_arg(pairs, const char *));
	}
	va_end(pairs);
	sums_add(family->samples, labels->str, value);
}

/* Prints the samples so far under this name and forgets them. Seconds are given in nanoseconds. */
static void print(struct family *family, const char *name, const char *help)
{
	FILE *out = family->report->out;
	GTreeNode *node = g_tree_node_first(family->samples);

	if (node)
		fprintf(out, "# HELP mrtrace_%s %s.\n# TYPE mrtrace_%s %s\n", name, help, name,
			g_str_has_suffix(name, "_total") ? "counter" : "gauge");
	for (; node; node = g_tree_node_next(node)) {
		uint64_t value = *(uint64_t *)g_tree_node_value(node);

		fprintf(out, "mrtrace_%s{%s} ", name, (char *)g_tree_node_key(node));
		if (strstr(name, "_seconds"))
			fprintf(out, "%" PRIu64 ".%09" PRIu64 "\n", value / 1000000000,
				value % 1000000000);
		else
			fprintf(out, "%" PRIu64 "\n", value);
	}
	g_tree_remove_all(family->samples);
}

static void print_one(struct family *family, const char *name, const char *help, uint64_t value)
{
	sample(family, value, NULL);
	print(family, name, help);
}

static void print_measure(struct family *family, enum measure_id id)
{
	const struct job *job = family->report->job;
	g_autofree char *name = g_strconcat("path_", metrics[id].name, NULL);
	g_autofree char *help = g_strconcat(metrics[id].help, ", by path and device", NULL);

	print_one(family, metrics[id].name, metrics[id].help, measure_of(id, &job->totals));
	for (guint i = 0; i < job->usages->len; i++) {
		const struct job_usage *usage = job->usages->pdata[i];

		if (!job_usage_matters(usage))
			continue;
		sample(family, measure_of(id, &usage->totals), "path", mrt_path_names[usage->path],
		       "gpu", usage->gpu ? "true" : "false", "device", usage->device ?: "", NULL);
	}
	print(family, name, help);
}

static void print_trouble(struct family *family)
{
	const struct job *job = family->report->job;
	const GPtrArray *findings = family->report->findings;

	for (guint i = 0; i < job->failures->len; i++) {
		const struct job_failure *failure = job->failures->pdata[i];
		const struct mrt_tally_event *first = &failure->first->counts;

		sample(family, failure->count, "call", mrt_calls[first->call].name, "error",
		       mrt_error_word(first->call, first->error).text, NULL);
	}
	print(family, "call_failures_total", "Calls that failed, by call and error");

	for (enum mrt_severity severity = 0; severity < MRT_SEVERITY_COUNT; severity++)
		sample(family, 0, "severity", mrt_severity_names[severity], NULL);
	for (guint i = 0; i < findings->len; i++)
		sample(family, 1, "severity",
		       mrt_severity_names[((struct finding *)findings->pdata[i])->severity], NULL);
	print(family, "findings", "Findings, by severity");

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		sample(family, 1, "id", mrt_causes[finding->cause].name, "severity",
		       mrt_severity_names[finding->severity], NULL);
	}
	print(family, "cause_findings", "Findings, by id and severity");
}

void report_write_prometheus(struct report *report)
{
	g_autoptr(GTree) samples = sums_new();
	struct family family = { report, samples };
	const struct job *job = report->job;

	for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
		print_measure(&family, id);
	print_one(&family, "probes_total", "Capability probes", job->totals.probes);
	print_trouble(&family);
	for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
		sample(&family, job->states[state], "state", job_state_names[state], NULL);
	print(&family, "processes", "Traced processes, by state");
	print_one(&family, "missing_ranks", "Ranks that left no trace", job->missing_ranks->len);
	print_one(&family, "calls_in_flight", "Calls that have not returned", job->in_flight);
	print_one(&family, "discarded_events_total", "Events that LTTng discarded",
		  job->discarded_events);
	print_one(&family, "peak_is_exact", "0 if the trace lacks calls that the peaks depend on",
		  job_peak_is_exact(job) && !job->dropped_calls);
	print_one(&family, "start_time_seconds", "When the first process started", job->started);
	print_one(&family, "last_event_time_seconds", "When the last event was recorded",
		  job->last_time);
	job_warn_of_input(job);
}
