/* `mrtrace run`: puts the library and its settings in a job's environment, and runs the job. */
#include <limits.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/policy.h"
#include "launch/launch.h"
#include "model/load.h"
#include "mrtrace/settings.h"
#include "mrtrace/values.h"
#include "views/report.h"

static char *directory;
static char **rules;
static char **policy_files;
static gboolean dry_run;
static gboolean quiet;

static const GOptionEntry options[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &directory,
	  "Write the traces here (default: mrtrace-<run id>)", "DIR" },
	{ "policy", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &rules,
	  "Rewrite calls by these rules; see 'mrtrace policy'", "RULES" },
	{ "policy-file", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &policy_files, "Read rules from a file",
	  "FILE" },
	{ "dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run,
	  "Record what the rules would do, and change nothing", NULL },
	{ "quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print nothing on the job's stderr", NULL },
	{ 0 },
};

/* The options take the place of both variables. Ranks get the rules as text and need no file. */
static bool set_policy(void)
{
	g_autofree char *policy =
		rules || policy_files
			? policy_of_options(rules, policy_files)
			: policy_check(g_getenv("MRTRACE_POLICY"), g_getenv("MRTRACE_POLICY_FILE"));

	g_unsetenv("MRTRACE_POLICY");
	g_unsetenv("MRTRACE_POLICY_FILE");
	if (policy && *policy)
		g_setenv("MRTRACE_POLICY", policy, TRUE);
	return policy != NULL;
}

static void set_for_preload(const char *variable, const char *library)
{
	g_autofree char *value = preload_keep(variable, g_getenv(variable) ?: "", library);

	g_setenv(variable, value, TRUE);
}

/* Whether other copies of this command run beside it, as under `srun mrtrace run`. */
static bool is_one_of_many(const struct mrt_launch *launch)
{
	/* A shell from salloc or srun --pty has a rank, but what is typed there runs once. */
	return launch->launcher && launch->ranks != 1 &&
	       !(g_str_equal(launch->launcher, "Slurm") && isatty(STDIN_FILENO));
}

static bool is_set(const char *variable)
{
	return g_getenv(variable) && *g_getenv(variable);
}

/* Makes the path absolute, since a rank may start elsewhere. The library creates the directory. */
static void set_directory(const char *run)
{
	char by_default[NAME_MAX + 1];

	mrt_default_directory(run, by_default, sizeof(by_default));

	const char *path = directory		   ? directory
			   : is_set("MRTRACE_DIR") ? g_getenv("MRTRACE_DIR")
						   : by_default;
	g_autofree char *here = g_get_current_dir();
	g_autofree char *absolute =
		g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);

	g_setenv("MRTRACE_DIR", absolute, TRUE);
}

/* In a child, so that neither a crash nor an interrupt there changes the job's exit status. */
static void sum_up(const char *run, bool in_silence)
{
	pid_t child = child_start();

	if (child == 0) {
		report_end_run(g_getenv("MRTRACE_DIR"), run, in_silence);
		_exit(0);
	}
	if (child > 0)
		child_wait(child);
}

static int run(char **operands)
{
	g_autoptr(GError) error = NULL;
	struct mrt_settings settings;
	struct mrt_launch launch;

	if (!operands[0])
		return command_refuse("name a command, as in: mrtrace run -- mpirun -np 2 ./app");
	if (directory && !*directory)
		return command_refuse("the directory's name is empty");
	if (!g_strcmp0(directory, "--"))
		return command_refuse("-o needs a directory before the --");
	if (policy_files && g_strv_contains((const char *const *)policy_files, ""))
		return command_refuse("the policy file's name is empty");
	if (dry_run)
		g_setenv("MRTRACE_DRY_RUN", "1", TRUE);
	if (quiet)
		g_setenv("MRTRACE_QUIET", "1", TRUE);
	mrt_settings_read(&settings);
	mrt_settings_check_names(&settings);
	/* What follows the parenthesis is the library's way out, which does not apply here. */
	if (settings.problem)
		return command_refuse("%.*s", (int)strcspn(settings.problem, "(") - 1,
				      settings.problem);
	if (!set_policy())
		return STATUS_BAD_INPUT;

	g_autofree char *library = preload_find(&error);

	if (!library)
		return command_fail(error);
	set_for_preload("LD_PRELOAD", library);
	set_for_preload("ASAN_OPTIONS", library);

	mrt_launch_read(&launch);

	bool one_of_many = is_one_of_many(&launch);

	if (!one_of_many && !is_set("MRTRACE_RUN_ID")) {
		g_autofree char *id = job_new_run_id();

		g_setenv("MRTRACE_RUN_ID", id, TRUE);
		mrt_launch_read(&launch);
	}
	set_directory(launch.run);

	g_auto(GStrv) command = forward_settings(operands, library, settings.quiet);

	/* Of many copies, only the first stays behind: they would all archive the same names. */
	if ((one_of_many && launch.rank != 0) || !(settings.outputs & MRT_OUTPUT_FILE))
		child_exec(command);

	int status = child_run(command);

	if (!child_could_not_start(status) ||
	    g_file_test(g_getenv("MRTRACE_DIR"), G_FILE_TEST_EXISTS))
		sum_up(launch.run, one_of_many || settings.quiet);
	child_imitate(status);
}

COMMAND(run, .operands = "[--] COMMAND [ARGUMENT...]",
	.summary = "Run a job, trace it and sum up what it registered",
	.examples = "  mrtrace run -- mpirun -np 2 ./app\n"
		    "  srun mrtrace run -o traces -- ./app\n"
		    "  mrtrace run --dry-run --policy 'dmabuf:mem=cuda' -- ./app\n",
	.options = options, .options_first = true, .run = run);
