/* `mrtrace doctor`: examines this host and prints the result. */
#include <errno.h>

#include "commands/command.h"
#include "doctor/doctor.h"
#include "mrtrace/text.h"
#include "util/json_build.h"
#include "util/terminal.h"

static char *format;
static char *root;
static int timeout = 30;

static const GOptionEntry options[] = {
	{ "format", 0, 0, G_OPTION_ARG_STRING, &format, "What to write (default: text)",
	  "text|json" },
	{ "timeout", 0, 0, G_OPTION_ARG_INT, &timeout,
	  "Count a call as hung after so long (default: 30)", "SECONDS" },
	{ "root", 0, 0, G_OPTION_ARG_FILENAME, &root,
	  "Read the PCI bus from DIR/sys, such as the host's in a container", "DIR" },
	{ 0 },
};

struct word {
	const char *text;
	enum style style;
};

static const struct word answers[] = {
	[ANSWER_UNKNOWN] = { "unknown", STYLE_WARNING },
	[ANSWER_NO] = { "no", STYLE_PLAIN },
	[ANSWER_PARTLY] = { "partly", STYLE_WARNING },
	[ANSWER_YES] = { "yes", STYLE_GOOD },
};

static const struct word statuses[] = {
	[CHECK_OK] = { "ok", STYLE_GOOD },
	[CHECK_ABSENT] = { "absent", STYLE_PLAIN },
	[CHECK_SKIPPED] = { "skipped", STYLE_DIM },
	[CHECK_UNKNOWN] = { "unknown", STYLE_WARNING },
	[CHECK_WARNING] = { "warning", STYLE_WARNING },
	[CHECK_FAILED] = { "failed", STYLE_ERROR },
};

static const struct check_result *result_at(const struct doctor *doctor, guint i)
{
	return &g_array_index(doctor->results, struct check_result, i);
}

static void print_row(const char *name, struct word word, const char *text)
{
	g_autofree char *label = g_strdup_printf("  %-15s %-8s ", name, word.text);

	terminal_paragraph(stdout, word.style, label, "%s", text);
}

static void print_text(const struct doctor *doctor)
{
	terminal_paragraph(stdout, STYLE_BOLD, "Paths that work here", "%s", "");
	for (size_t path = 0; path < MRT_PATH_COUNT; path++)
		if (doctor->paths[path].why)
			print_row(mrt_path_titles[path], answers[doctor->paths[path].answer],
				  doctor->paths[path].why);
	putchar('\n');
	terminal_paragraph(stdout, STYLE_BOLD, "Is nvidia-peermem needed? ", "%s: %s",
			   answers[doctor->needs_peermem.answer].text, doctor->needs_peermem.why);
	putchar('\n');
	terminal_paragraph(stdout, STYLE_BOLD, "Checks", "%s", "");
	for (guint i = 0; i < doctor->results->len; i++) {
		const struct check_result *result = result_at(doctor, i);

		print_row(result->id, statuses[result->status], result->summary);
		if (result->fix)
			print_row("", (struct word){ "fix", STYLE_BOLD }, result->fix);
	}
}

static void add_verdict(struct json_object *parent, const char *key, const struct verdict *verdict)
{
	struct json_object *object = json_add_object(parent, key);

	json_add_text(object, "answer", answers[verdict->answer].text);
	json_add_text(object, "why", verdict->why);
}

static void add_devices(struct json_object *devices, const struct survey *survey)
{
	for (const struct survey_nic *nic = survey->nics; nic < survey->nics + survey->nic_count;
	     nic++) {
		struct json_object *device = json_add_object(devices, NULL);

		json_add_text(device, "name", nic->name);
		if (nic->open.state != TRIAL_WORKED)
			continue;
		json_add_count(device, "active_ports", nic->active_ports);
		json_add_integer(device, "max_mr", nic->max_mr);
		json_add_count(device, "max_mr_size", nic->max_mr_size);
		json_add_bool(device, "odp", nic->claims_odp);
	}
}

static void print_json(const struct doctor *doctor)
{
	struct json_object *top = json_object_new_object();

	json_add_text(top, "host", g_get_host_name());

	struct json_object *paths = json_add_object(top, "paths");

	for (size_t path = 0; path < MRT_PATH_COUNT; path++)
		if (doctor->paths[path].why)
			add_verdict(paths, mrt_path_names[path], &doctor->paths[path]);
	add_verdict(top, "peermem_needed", &doctor->needs_peermem);
	add_devices(json_add_array(top, "devices"), doctor->survey);

	struct json_object *checks = json_add_array(top, "checks");

	for (guint i = 0; i < doctor->results->len; i++) {
		const struct check_result *result = result_at(doctor, i);
		struct json_object *check = json_add_object(checks, NULL);

		json_add_text(check, "id", result->id);
		json_add_text(check, "status", statuses[result->status].text);
		json_add_text(check, "summary", result->summary);
		json_add_text(check, "fix", result->fix);
	}
	json_print(stdout, top);
}

static bool has_failed(const struct doctor *doctor)
{
	for (guint i = 0; i < doctor->results->len; i++)
		if (result_at(doctor, i)->status == CHECK_FAILED)
			return true;
	return false;
}

static int run(char **operands)
{
	bool as_json = format && g_ascii_strcasecmp(format, "json") == 0;

	if (operands[0])
		return command_refuse(
			"it examines this host and takes no operand; for a trace, use 'mrtrace report'");
	if (format && !as_json && g_ascii_strcasecmp(format, "text") != 0)
		return command_refuse("the format is text or json");
	if (timeout < 1)
		return command_refuse("the timeout is at least 1 second");
	if (root && !g_file_test(root, G_FILE_TEST_IS_DIR))
		return command_refuse("%s is not a directory", root);

	struct doctor *doctor = doctor_examine(root ? root : "/", timeout);

	if (!doctor)
		return command_refuse("cannot begin: %s", g_strerror(errno));
	(as_json ? print_json : print_text)(doctor);

	int status = has_failed(doctor) ? STATUS_CHECK_FAILED : STATUS_DONE;

	doctor_free(doctor);
	return status;
}

COMMAND(doctor, .summary = "Check which ways of registering memory work on this host",
	.examples = "  mrtrace doctor\n"
		    "  srun mrtrace doctor --format json\n",
	.options = options, .run = run);
