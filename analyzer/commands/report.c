#include "views/report.h"
#include "commands/command.h"
#include "findings/finding.h"
#include "model/load.h"
#include "util/text.h"

static char *format_name = "text";
static char **gates;
static gboolean all;
/* Filled from the table of formats before --help can show it. */
static char format_names[160];

static const GOptionEntry options[] = {
	{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "What to write (default: text)",
	  format_names },
	{ "fail-on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &gates,
	  "Exit 1 on a finding of this severity or worse, or with this id; takes a list",
	  "error|warning|info|ID" },
	{ "all", 'a', 0, G_OPTION_ARG_NONE, &all, "Cut no table short", NULL },
	{ 0 },
};

static __attribute__((constructor)) void list_formats(void)
{
	for (const struct report_format *format = report_formats; format->name; format++) {
		g_strlcat(format_names, *format_names ? "|" : "", sizeof(format_names));
		g_strlcat(format_names, format->name, sizeof(format_names));
	}
}

struct gate {
	enum mrt_severity severity; /* MRT_SEVERITY_COUNT lets all pass */
	bool causes[MRT_CAUSE_COUNT];
};

/* A gate on any other id could never close. */
static bool is_reported(enum mrt_cause cause)
{
	return cause != MRT_CAUSE_NONE && cause != MRT_CAUSE_ACS_IOMMU &&
	       cause != MRT_CAUSE_UNEXAMINED;
}

static bool add_to_gate(struct gate *gate, const char *word)
{
	enum mrt_cause cause = mrt_cause_by_name(word);

	for (enum mrt_severity severity = 0; severity < MRT_SEVERITY_COUNT; severity++) {
		if (text_is_word(word, mrt_severity_names[severity])) {
			gate->severity = MIN(gate->severity, severity);
			return true;
		}
	}
	gate->causes[cause] = true;
	return is_reported(cause);
}

static bool read_gate(struct gate *gate)
{
	g_auto(GStrv) words = text_split_list(gates);

	*gate = (struct gate){ .severity = MRT_SEVERITY_COUNT };
	if (gates && !*words) {
		command_refuse("--fail-on needs a severity or the id of a finding");
		return false;
	}
	for (char **word = words; *word; word++) {
		if (add_to_gate(gate, *word))
			continue;

		g_autoptr(GString) ids = g_string_new(NULL);

		for (enum mrt_cause cause = MRT_CAUSE_NONE + 1; cause < MRT_CAUSE_COUNT; cause++)
			if (is_reported(cause))
				g_string_append_printf(ids, " %s", mrt_causes[cause].name);
		command_refuse(
			"--fail-on takes error, warning, info or the id of a finding, not '%s'. The ids:%s",
			*word, ids->str);
		return false;
	}
	return true;
}

static int check_gate(const struct gate *gate, const struct job *job, const GPtrArray *findings)
{
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (finding->severity >= gate->severity || gate->causes[finding->cause]) {
			fprintf(stderr, "%s: --fail-on: found %s (%s)%s%s\n", g_get_prgname(),
				mrt_causes[finding->cause].name,
				mrt_severity_names[finding->severity],
				job->launch ? " in run " : "", job->launch ? job->run : "");
			return STATUS_CHECK_FAILED;
		}
	}
	return STATUS_DONE;
}

/* A job that failed and then was launched again has failed all the same. */
static int check_other_launches(const struct gate *gate, struct job *job)
{
	int status = STATUS_DONE;
	guint cursor = 0;

	for (struct job *other;
	     status == STATUS_DONE && (other = job_open_other_launch(job, &cursor));) {
		GPtrArray *findings = findings_read(other);

		status = check_gate(gate, other, findings);
		g_ptr_array_unref(findings);
		job_free(other);
	}
	return status;
}

static int run(char **operands)
{
	const struct report_format *format = report_formats;
	struct job_input input = job_input_from(operands);
	g_autoptr(GError) error = NULL;
	struct gate gate;

	while (format->name && !text_is_word(format_name, format->name))
		format++;
	if (!format->name)
		return command_refuse("--format takes %s, not '%s'", format_names, format_name);
	if (!read_gate(&gate))
		return STATUS_BAD_INPUT;

	struct report report = { .job = job_open(&input, &error), .out = stdout, .all = all };

	if (!report.job)
		return command_fail(error);

	struct findings *watch = findings_watch(report.job);

	if (format->prepare)
		format->prepare(&report);
	job_read(report.job);
	report.findings = findings_collect(watch);
	format->write(&report);
	fflush(stdout);

	int status = check_gate(&gate, report.job, report.findings);

	if (gates && status == STATUS_DONE)
		status = check_other_launches(&gate, report.job);
	g_ptr_array_unref(report.findings);
	findings_free(watch);
	job_free(report.job);
	return status;
}

COMMAND(report, .operands = "[DIR...]",
	.summary = "Say what a job registered, by which path, what failed and what to change",
	.examples = "  mrtrace report traces\n"
		    "  mrtrace report --format json node1/traces node2/traces\n"
		    "  mrtrace report --fail-on error,host-staging traces\n",
	.options = options, .shared_options = job_input_options, .run = run);
