#include "views/diff.h"
#include "commands/command.h"
#include "model/load.h"

static char *format = "text";
static char **runs;
static char **hosts;
static char *sysroot;
static gboolean all;

static const GOptionEntry options[] = {
	{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format, "What to write (default: text)",
	  "text|json" },
	{ "run", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &runs,
	  "Read this run; give it twice, for A and for B", "ID" },
	{ "host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &hosts,
	  "Read only this host's processes; give it twice, for A and for B", "NAME" },
	{ "sysroot", 0, 0, G_OPTION_ARG_FILENAME, &sysroot,
	  "Look for the jobs' binaries and debug files under DIR", "DIR" },
	{ "all", 'a', 0, G_OPTION_ARG_NONE, &all, "Cut no table short", NULL },
	{ 0 },
};

/* One value serves both sides. */
static char *for_side(char **values, int side)
{
	return !values ? NULL : values[1] ? values[side] : values[0];
}

static guint count_of(char **values)
{
	return values ? g_strv_length(values) : 0;
}

static bool load(struct compared_job *loaded, char **operands, int side, GError **error)
{
	struct job_input input = {
		.directories = (char *[]){ for_side(operands, side), NULL },
		.run = for_side(runs, side),
		.host = for_side(hosts, side),
		.sysroot = sysroot,
	};
	struct job *job = job_open(&input, error);

	if (!job)
		return false;

	GPtrArray *findings = findings_read(job);
	g_autoptr(GString) source = g_string_new(input.directories[0]);

	if (input.run || job->other_runs->len)
		g_string_append_printf(source, ", %srun %s", input.run ? "" : "newest ", job->run);
	if (input.host)
		g_string_append_printf(source, ", host %s", input.host);
	*loaded = (struct compared_job){ text_printable(source->str), job, findings };
	return true;
}

static int run(char **operands)
{
	guint most = MAX(count_of(operands), MAX(count_of(runs), count_of(hosts)));
	bool as_json = text_is_word(format, "json");
	struct compared_job sides[SIDES] = { 0 };
	g_autoptr(GError) error = NULL;

	if (!as_json && !text_is_word(format, "text"))
		return command_refuse("--format takes text|json, not '%s'", format);
	if (!operands[0] || most != SIDES)
		return command_refuse(
			"needs two directories, or one with --run or --host given twice");

	if (load(&sides[SIDE_A], operands, SIDE_A, &error) &&
	    load(&sides[SIDE_B], operands, SIDE_B, &error)) {
		struct comparison *comparison = comparison_new(sides);

		if (as_json)
			diff_write_json(stdout, comparison);
		else
			diff_write_text(stdout, comparison, all);
		comparison_free(comparison);
	}
	for (int side = 0; side < SIDES && sides[side].job; side++) {
		g_free(sides[side].source);
		g_ptr_array_unref(sides[side].findings);
		job_free(sides[side].job);
	}
	return error ? command_fail(error) : STATUS_DONE;
}

COMMAND(diff, .operands = "A [B]", .summary = "Say what changed between two runs or two hosts",
	.examples = "  mrtrace diff before-upgrade after-upgrade\n"
		    "  mrtrace diff traces --run 4711.0 --run 4712.0\n"
		    "  mrtrace diff traces --host good-node --host bad-node\n",
	.options = options, .run = run);
