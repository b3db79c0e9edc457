/* What `mrtrace run` does with the trace once the job is over. */
#include "findings/finding.h"
#include "model/load.h"
#include "model/notes.h"
#include "mrtrace/text.h"
#include "symbols/archive.h"
#include "util/terminal.h"
#include "util/text.h"
#include "views/report.h"

#define LABEL "mrtrace: "

enum { MOST_FINDINGS = 3, MOST_LAUNCHES = 3 };

/* A word of a command line that can be pasted. For g_free. */
static char *shell_word(const char *text)
{
	g_autofree char *printable = text_printable(text);

	if (g_regex_match_simple("^[\\w/.][-\\w/.,:@%+=]*$", printable, 0, 0))
		return g_steal_pointer(&printable);
	return g_shell_quote(printable);
}

static void print_next_step(const struct job *job, const char *directory)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *prefix = g_strconcat(here, "/", NULL);
	const char *inside = g_str_has_prefix(directory, prefix) ? directory + strlen(prefix) : "";
	g_autofree char *path = shell_word(*inside && !strchr("-/", *inside) ? inside : directory);
	g_autofree char *run = shell_word(job->run);
	bool has_others = job->other_runs->len;

	fprintf(stderr, "%s" LABEL "%sfor more: mrtrace report %s%s%s%s\n",
		terminal_style(stderr, STYLE_BOLD), terminal_style(stderr, STYLE_PLAIN),
		has_others ? "--run " : "", has_others ? run : "", has_others ? " " : "", path);
}

static bool is_worth_a_word(const struct finding *finding)
{
	return finding->severity > MRT_SEVERITY_INFO || finding->cause == MRT_CAUSE_UNMATCHED_RULE;
}

static void print_summary(const struct job *job, const GPtrArray *findings)
{
	g_autofree char *extent = job_extent_text(job);
	g_autofree char *counts = job_counts_text(&job->totals);
	g_autofree char *paths = job_paths_sentence(job);
	g_autoptr(GPtrArray) notes = job_notes(job, JOB_NOTES_ON_PROCESSES);
	guint serious = 0;

	terminal_paragraph(stderr, STYLE_BOLD, LABEL, "traced %s%s%s: %s", extent,
			   job->launch ? " as run " : "", job->launch ? job->run : "", counts);
	terminal_paragraph(stderr, STYLE_BOLD, LABEL, "%s The peak was %s%s.", paths,
			   job_peak_qualifier(job), mrt_size_word(job->totals.peak_bytes).text);
	for (guint i = 0; i < notes->len; i++)
		terminal_paragraph(stderr, STYLE_BOLD, LABEL, "%s", (char *)notes->pdata[i]);
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (is_worth_a_word(finding) && ++serious <= MOST_FINDINGS)
			report_print_finding(stderr, finding, false);
	}
	if (serious > MOST_FINDINGS)
		terminal_paragraph(stderr, STYLE_BOLD, LABEL, "and %s",
				   text_counted(serious - MOST_FINDINGS, "more finding").text);
}

static void explain_absence(const char *directory, const GError *error)
{
	bool is_absent = !g_file_test(directory, G_FILE_TEST_EXISTS) ||
			 g_error_matches(error, JOB_ERROR, JOB_ERROR_EMPTY) ||
			 g_error_matches(error, JOB_ERROR, JOB_ERROR_NO_SUCH_RUN);

	if (is_absent)
		fprintf(stderr, LABEL "nothing was traced.\n%s\n", job_usual_reasons);
	else
		fprintf(stderr, LABEL "%s\n", error->message);
}

/* Reads a launch and stores its names. Returns its findings, or NULL if `quiet`. */
static GPtrArray *store(struct job *job, const char *directory, bool quiet)
{
	GPtrArray *findings = quiet ? NULL : findings_read(job);
	g_autoptr(GError) error = NULL;

	if (quiet)
		job_read(job);
	if (!archive_write(job, directory, &(struct archive_counts){ 0 }, &error) && !quiet)
		fprintf(stderr, LABEL "function names were not stored: %s\n", error->message);
	return findings;
}

static bool had_trouble(const struct job *job, const GPtrArray *findings)
{
	for (guint i = 0; i < findings->len; i++)
		if (((const struct finding *)findings->pdata[i])->severity > MRT_SEVERITY_INFO)
			return true;
	return job->totals.failures || job->states[JOB_EXITED] < job->processes->len;
}

/* The launches that went wrong are summed up too: the newest may be only the retry that worked. */
static void end_earlier_launches(struct job *job, const char *directory, bool quiet)
{
	g_autoptr(GString) untold = g_string_new(NULL);
	guint cursor = 0, launches = 0, troubled = 0;

	for (struct job *earlier; (earlier = job_open_other_launch(job, &cursor)); launches++) {
		GPtrArray *findings = store(earlier, directory, quiet);
		bool is_troubled = findings && had_trouble(earlier, findings);

		if (is_troubled && ++troubled <= MOST_LAUNCHES)
			print_summary(earlier, findings);
		else if (is_troubled)
			g_string_append_printf(untold, "%s%s",
					       untold->len ? ", " : " Also: ", earlier->run);
		g_clear_pointer(&findings, g_ptr_array_unref);
		job_free(earlier);
	}
	if (launches && !quiet)
		terminal_paragraph(
			stderr, STYLE_BOLD, LABEL,
			"%s was launched %u times, and each is a run of its own. Of those "
			"before the last, %s had failures, warnings or no normal exit.%s",
			job->run_id, launches + 1, troubled ? text_count(troubled).text : "none",
			untold->str);
}

void report_end_run(const char *directory, const char *run, bool quiet)
{
	struct job_input input = {
		.directories = (char *[]){ (char *)directory, NULL },
		.run = run && *run ? (char *)run : NULL,
	};
	g_autoptr(GError) error = NULL;
	struct job *job = job_open(&input, &error);

	if (!job) {
		if (!quiet)
			explain_absence(directory, error);
		return;
	}

	GPtrArray *findings = store(job, directory, quiet);

	if (findings) {
		print_summary(job, findings);
		g_ptr_array_unref(findings);
	}
	end_earlier_launches(job, directory, quiet);
	if (!quiet)
		print_next_step(job, directory);
	job_free(job);
}
