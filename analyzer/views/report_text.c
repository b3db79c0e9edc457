/* The report for a terminal: the answer, the findings, then the tables behind them. */
#include "findings/finding.h"
#include "model/measure.h"
#include "model/notes.h"
#include "mrtrace/actions.h"
#include "mrtrace/text.h"
#include "util/hash.h"
#include "util/table.h"
#include "util/text.h"
#include "views/report.h"

enum { MOST_FULL_FINDINGS = 4, MOST_GROUPS = 8, MOST_ROWS = 10, LONGEST_COMMAND = 130 };

static guint shown(const struct report *report, guint count, guint most)
{
	return report->all ? count : MIN(count, most);
}

static void print_rest(const struct report *report, guint count, guint most, const char *noun)
{
	if (shown(report, count, most) < count)
		fprintf(report->out, "... and %s; --all shows them\n",
			text_counted(count - most, noun).text);
}

static char *live_text(const struct job *job)
{
	uint64_t regions = measure_of(MEASURE_LIVE, &job->totals);
	const char *when = job->states[JOB_EXITED] == job->processes->len ? "left at exit"
			   : measure_of(MEASURE_LIVE_BYTES, &job->totals) > job->totals.peak_bytes
				   ? "not released"
			   : job->states[JOB_RUNNING] ? "live"
						      : "live when the trace ends";
	bool is_known = job_knows_live_regions(job);

	if (!regions)
		return g_strdup_printf(is_known ? "nothing %s" : "what was %s is unknown", when);
	return g_strdup_printf("%s%s in %s %s", is_known ? "" : "at least ",
			       mrt_size_word(measure_of(MEASURE_LIVE_BYTES, &job->totals)).text,
			       text_counted(regions, "region").text, when);
}

static void print_answer(FILE *out, const struct job *job)
{
	const struct job_totals *totals = &job->totals;
	g_autofree char *extent = job_extent_text(job);
	g_autofree char *paths = job_paths_sentence(job);
	g_autofree char *counts = job_counts_text(totals);
	g_autofree char *command = g_utf8_substring(
		job_command(job), 0, MIN(g_utf8_strlen(job_command(job), -1), LONGEST_COMMAND));
	g_autofree char *live = live_text(job);

	terminal_paragraph(out, STYLE_BOLD, "Job     ", "%s%s", command,
			   g_str_equal(command, job_command(job)) ? "" : "...");
	terminal_paragraph(out, STYLE_BOLD, "Run     ", "%s: %s, from %s for %s", job->run, extent,
			   text_date(job->started).text,
			   mrt_duration_word(job->last_time - job->started).text);
	terminal_paragraph(out, STYLE_BOLD, "Paths   ", "%s", paths);
	terminal_paragraph(out, STYLE_BOLD, "Calls   ", "%s", counts);
	terminal_paragraph(out, STYLE_BOLD, "Memory  ", "%s%s at the peak; %s",
			   job_peak_qualifier(job), mrt_size_word(totals->peak_bytes).text, live);
	terminal_paragraph(out, STYLE_BOLD, "Time    ",
			   "%s registering (longest call %s), %s deregistering",
			   mrt_duration_word(totals->register_ns).text,
			   mrt_duration_word(totals->longest_ns).text,
			   mrt_duration_word(totals->release_ns).text);
}

static void print_finding_summary(FILE *out, const struct finding *finding)
{
	static const enum style styles[MRT_SEVERITY_COUNT] = { STYLE_BOLD, STYLE_WARNING,
							       STYLE_ERROR };
	g_autofree char *severity = g_strdup_printf("%-8s", mrt_severity_names[finding->severity]);
	g_autofree char *label = job_processes_label(finding->processes);

	terminal_paragraph(out, styles[finding->severity], severity, "[%s] %s%s%s",
			   mrt_causes[finding->cause].name, label, *label ? ": " : "",
			   finding->summary);
}

void report_print_finding(FILE *out, const struct finding *finding, bool in_full)
{
	print_finding_summary(out, finding);
	if (in_full && finding->stack && finding->stack->depth)
		terminal_paragraph(out, STYLE_DIM, "  at    ", "%s",
				   job_site_name(finding->stack->site));
	for (guint i = 0; in_full && i < finding->evidence->len; i++)
		terminal_paragraph(out, STYLE_DIM, "      - ", "%s",
				   (char *)finding->evidence->pdata[i]);
	if (*finding->fix)
		terminal_paragraph(out, STYLE_GOOD, "  fix   ", "%s", finding->fix);
	if (finding->policy) {
		g_autofree char *quoted = g_shell_quote(finding->policy);

		terminal_paragraph(out, STYLE_GOOD, "  or    ", "MRTRACE_POLICY=%s", quoted);
	}
}

static void print_notes(FILE *out, const struct job *job)
{
	g_autoptr(GPtrArray) notes = job_notes(job, JOB_NOTES_ON_PROCESSES | JOB_NOTES_ON_INPUT);

	if (notes->len)
		fputc('\n', out);
	for (guint i = 0; i < notes->len; i++)
		terminal_paragraph(out, STYLE_WARNING, "Note    ", "%s", (char *)notes->pdata[i]);
}

/* Errors and warnings, then the notes, then what is only of interest. */
static void print_findings(const struct report *report)
{
	struct finding **findings = (struct finding **)report->findings->pdata;
	guint count = report->findings->len;
	guint in_full = shown(report, count, MOST_FULL_FINDINGS);
	FILE *out = report->out;
	guint next = 0;

	if (!count)
		fprintf(out, "\n%sNo findings.%s\n", terminal_style(out, STYLE_GOOD),
			terminal_style(out, STYLE_PLAIN));
	for (; next < count && findings[next]->severity > MRT_SEVERITY_INFO; next++) {
		fputc('\n', out);
		report_print_finding(out, findings[next], next < in_full);
	}
	print_notes(out, report->job);
	for (; next < in_full; next++) {
		fputc('\n', out);
		report_print_finding(out, findings[next], true);
	}
	if (next == count)
		return;
	fputc('\n', out);
	for (; next < count; next++)
		print_finding_summary(out, findings[next]);
	fputs("--all shows their evidence and fixes\n", out);
}

/* A checkpoint has the peak of its process, which bounds that of each path. */
static bool may_have_peaked_higher(const struct job_group *group, const struct job_usage *usage)
{
	for (guint i = 0;
	     usage->totals.peak_bytes < usage->totals.bytes && i < group->processes->len; i++) {
		const struct job_process *process = group->processes->pdata[i];

		if (process->dropped_calls && process->totals.peak_bytes > usage->totals.peak_bytes)
			return true;
	}
	return false;
}

static void add_usage_row(struct libscols_table *table, const char *label,
			  const struct job_group *group, const struct job_usage *usage)
{
	const struct job_totals *totals = &usage->totals;
	g_autofree char *path = usage_title(usage);
	g_autofree char *peak = g_strconcat(may_have_peaked_higher(group, usage) ? ">= " : "",
					    mrt_size_word(totals->peak_bytes).text, NULL);

	table_add(table, totals->failures ? STYLE_WARNING : STYLE_PLAIN, label, path,
		  usage->device ?: "-", text_count(totals->registrations).text,
		  text_count(totals->failures).text, mrt_size_word(totals->bytes).text, peak,
		  mrt_duration_word(totals->register_ns).text);
}

static void print_paths(const struct report *report)
{
	const GPtrArray *groups = report->job->groups;
	struct libscols_table *table =
		table_new(report->out, "~WHO", "PATH", "DEVICE", ">REGIONS", ">FAILED", "?>BYTES",
			  ">PEAK/PROC", "?>TIME", NULL);

	terminal_heading(report->out, "Paths by rank and device");
	for (guint i = 0; i < shown(report, groups->len, MOST_GROUPS); i++) {
		const struct job_group *group = groups->pdata[i];
		g_autofree char *label = job_processes_label(group->processes);
		const char *first = label;

		for (guint u = 0; u < group->usages->len; u++)
			if (job_usage_matters(group->usages->pdata[u]))
				add_usage_row(table, g_steal_pointer(&first), group,
					      group->usages->pdata[u]);
		if (first)
			add_usage_row(table, label, group,
				      &(struct job_usage){ .totals = group->totals });
	}
	table_print(table);
	print_rest(report, groups->len, MOST_GROUPS, "more group");
}

static void print_failures(const struct report *report)
{
	const GPtrArray *failures = report->job->failures;

	if (!failures->len)
		return;

	struct libscols_table *table =
		table_new(report->out, ">COUNT", "CALL", "ERROR", "~WHO", "~CALL SITE", NULL);

	terminal_heading(report->out, "Failures");
	for (guint i = 0; i < shown(report, failures->len, MOST_ROWS); i++) {
		const struct job_failure *failure = failures->pdata[i];
		const struct mrt_tally_event *counts = &failure->first->counts;
		g_autofree char *label = job_processes_label(failure->processes);
		g_autofree char *error =
			g_strconcat(mrt_error_word(counts->call, counts->error).text,
				    counts->marks & MRT_MARK_INJECTED ? " (injected)" : "", NULL);

		table_add(table, STYLE_PLAIN, text_count(failure->count).text,
			  mrt_calls[counts->call].name, error, label,
			  job_site_name(failure->first->stack->site));
	}
	table_print(table);
	print_rest(report, failures->len, MOST_ROWS, "more kind");
}

static void print_rules(const struct report *report)
{
	const GPtrArray *rules = report->job->rules;

	if (!rules->len)
		return;

	struct libscols_table *table =
		table_new(report->out, ">#", "~RULE", ">CALLS", "~OUTCOME", NULL);

	terminal_heading(report->out, "Policy");
	for (guint i = 0; i < rules->len; i++) {
		const struct job_rule *rule = rules->pdata[i];
		struct text_word number = text_count(rule->index + 1);

		if (!rule->outcomes->len)
			table_add(table, STYLE_WARNING, number.text, rule->text, "0",
				  job_unmatched_text(report->job));
		for (guint o = 0; o < rule->outcomes->len; o++) {
			const struct mrt_rule_tally_event *tally =
				&g_array_index(rule->outcomes, struct mrt_rule_tally_event, o);
			g_autofree char *outcome = g_strconcat(
				mrt_outcome_names[tally->outcome], tally->reason ? ": " : "",
				mrt_reasons[tally->reason].text, NULL);

			table_add(table, STYLE_PLAIN, o ? NULL : number.text, o ? NULL : rule->text,
				  text_count(tally->count).text, outcome);
		}
	}
	table_print(table);
}

static void print_sites(const struct report *report)
{
	const GPtrArray *all = report->job->sites;
	g_autoptr(GPtrArray) sites = g_ptr_array_new();

	for (guint i = 0; i < all->len; i++)
		if (((const struct job_site *)all->pdata[i])->totals.registrations)
			g_ptr_array_add(sites, all->pdata[i]);
	if (!sites->len)
		return;

	struct libscols_table *table =
		table_new(report->out, ">REGIONS", ">BYTES", ">LIVE", "?>TIME", "~CALL SITE", NULL);

	g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < shown(report, sites->len, MOST_ROWS); i++)
		hash_count(uses, job_site_name(sites->pdata[i]));
	terminal_heading(report->out, "Top call sites");
	for (guint i = 0; i < shown(report, sites->len, MOST_ROWS); i++) {
		struct job_site *site = sites->pdata[i];
		g_autofree char *name =
			GPOINTER_TO_UINT(g_hash_table_lookup(uses, job_site_name(site))) > 1
				? job_site_exact_name(site)
				: g_strdup(job_site_name(site));

		table_add(table, STYLE_PLAIN, text_count(site->totals.registrations).text,
			  mrt_size_word(site->totals.bytes).text,
			  text_count(measure_of(MEASURE_LIVE, &site->totals)).text,
			  mrt_duration_word(site->totals.register_ns).text, name);
	}
	table_print(table);
	print_rest(report, sites->len, MOST_ROWS, "more site");
}

void report_write_text(struct report *report)
{
	print_answer(report->out, report->job);
	print_findings(report);
	print_paths(report);
	print_failures(report);
	print_rules(report);
	print_sites(report);
}
