/*
 * Gets the preload and its settings to ranks on other hosts. MPICH and Slurm forward the whole
 * environment unless an option narrows it; Open MPI forwards only what it is asked to.
 */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "launch/launch.h"

#define ENV_LIST "mca_base_env_list"
#define PRELOAD_IS "LD_PRELOAD="

enum { LARGEST_SCRIPT = 1 << 20 };

struct forwarding {
	const char *library;
	GStrv names;	      /* of the variables to forward */
	GPtrArray *words;     /* the new command line */
	bool on_command_line; /* Open MPI 4 has been told there */
};

static GStrv names_to_forward(void)
{
	g_auto(GStrv) all = g_listenv();
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	g_strv_builder_add_many(names, "LD_PRELOAD", "ASAN_OPTIONS", NULL);
	for (char **name = all; *name; name++)
		if (g_str_has_prefix(*name, "MRTRACE_"))
			g_strv_builder_add(names, *name);
	return g_strv_builder_end(names);
}

/* Our names and then the entries of `list`, so that a value which the user gives there wins. */
static char *extended(const struct forwarding *forwarding, const char *list, const char *separator)
{
	g_autofree char *names = g_strjoinv(separator, forwarding->names);

	return g_strjoin(separator, names, list && *list ? list : NULL, NULL);
}

/* `text` with the library added to any LD_PRELOAD that it sets, as that would replace ours. */
static char *keeping_preload(const struct forwarding *forwarding, const char *text)
{
	const char *value = strstr(text, PRELOAD_IS);

	if (!value || (value > text && !strchr(",;=", value[-1])))
		return g_strdup(text);
	value += strlen(PRELOAD_IS);

	size_t length = strcspn(value, ",;");
	g_autofree char *theirs = g_strndup(value, length);
	g_autofree char *both = preload_join(theirs, forwarding->library);

	return g_strdup_printf("%.*s%s%s", (int)(value - text), text, both, value + length);
}

static void add_word(struct forwarding *forwarding, const char *word)
{
	g_ptr_array_add(forwarding->words, g_strdup(word));
}

static char *extended_env_list(const struct forwarding *forwarding, const char *list)
{
	const char *delimiter = g_getenv("OMPI_MCA_" ENV_LIST "_delimiter");
	g_autofree char *kept = keeping_preload(forwarding, list);

	return extended(forwarding, kept, delimiter ? delimiter : ";");
}

static char *extended_export(const struct forwarding *forwarding, const char *list)
{
	g_autofree char *kept = keeping_preload(forwarding, list);

	if (g_ascii_strncasecmp(list, "ALL", 3) == 0 && strchr(",", list[3]))
		return g_steal_pointer(&kept);
	return extended(forwarding, g_ascii_strcasecmp(list, "NONE") == 0 ? NULL : kept, ",");
}

/* Whether `word` is one of the NULL-terminated words that follow. */
#define IS_ONE_OF(word, ...) g_strv_contains((const char *[]){ __VA_ARGS__, NULL }, word)

/* Copies one word of the launcher's own options, changed or preceded by what we need. */
static void copy_option(struct forwarding *forwarding, const char *previous, const char *word)
{
	bool narrows_mpich = IS_ONE_OF(word, "-genvnone", "-genvlist", "-envnone", "-envlist");
	bool tunes_open_mpi = IS_ONE_OF(word, "-tune", "--tune");

	for (char **name = forwarding->names; *name && (narrows_mpich || tunes_open_mpi); name++) {
		add_word(forwarding, narrows_mpich ? "-genv" : "-x");
		add_word(forwarding, *name);
		if (narrows_mpich)
			add_word(forwarding, g_getenv(*name));
	}
	forwarding->on_command_line |= tunes_open_mpi || g_str_equal(previous, ENV_LIST);

	g_autofree char *copy = NULL;

	if (g_str_equal(previous, ENV_LIST)) {
		copy = extended_env_list(forwarding, word);
	} else if (g_str_equal(previous, "--export")) {
		copy = extended_export(forwarding, word);
	} else if (g_str_has_prefix(word, "--export=")) {
		g_autofree char *list = extended_export(forwarding, strchr(word, '=') + 1);

		copy = g_strconcat("--export=", list, NULL);
	} else if (g_str_equal(previous, "LD_PRELOAD") && strstr(word, ".so")) {
		copy = preload_join(word, forwarding->library); /* MPICH's -genv NAME VALUE */
	} else {
		copy = keeping_preload(forwarding, word);
	}
	add_word(forwarding, copy);
}

static bool is_launcher(const char *program)
{
	return g_regex_match_simple("(^|/)(mpirun|mpiexec|orterun|oshrun|srun|env)(\\.\\w+)?$",
				    program, G_REGEX_RAW, 0);
}

/* How many words follow an option, for those whose values can look like programs: --map-by node. */
static int values_of(const char *option)
{
	if (g_regex_match_simple("^--?((g|prte|pmix)?mca|g?env)$", option, G_REGEX_RAW, 0))
		return 2;
	return g_regex_match_simple(
		"^--?((map|bind|rank)-(by|to)|hosts?|launcher(-exec)?|bootstrap(-exec)?|partition|job-name|account|qos|constraint|reservation|(task-)?(pro|epi)log|[ACHJpw])$",
		option, G_REGEX_RAW, 0);
}

static bool is_program(const char *word)
{
	g_autofree char *on_path = g_find_program_in_path(word);

	return on_path || (g_file_test(word, G_FILE_TEST_IS_REGULAR) &&
			   g_file_test(word, G_FILE_TEST_IS_EXECUTABLE));
}

/* A launcher's options end at the first program. The words after that are never touched. */
static void copy_command(struct forwarding *forwarding, char **command)
{
	bool in_options = is_launcher(command[0]);
	int values = 0;

	add_word(forwarding, command[0]);
	for (char **word = command + 1; *word; word++) {
		if (in_options && !values && is_program(*word))
			in_options = is_launcher(*word);
		if (in_options) {
			copy_option(forwarding, word[-1], *word);
			values = values ? values - 1 : values_of(*word);
		} else {
			add_word(forwarding, *word);
		}
	}
	g_ptr_array_add(forwarding->words, NULL);
}

/* The text of a script or a settings file; NULL for anything else. */
static char *read_text(const char *path)
{
	struct stat status;
	char *text = NULL;

	if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
	    status.st_size <= LARGEST_SCRIPT)
		g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

/* The list that Open MPI's parameter files set, or NULL. */
static char *configured_env_list(const char *program)
{
	g_autofree char *launcher =
		g_find_program_in_path(is_launcher(program) ? program : "mpirun");
	g_autofree char *bin = g_path_get_dirname(launcher ? launcher : "/usr/bin/");
	g_autofree char *usual = g_strdup_printf(
		"%s/.openmpi/mca-params.conf,%s/../etc/openmpi-mca-params.conf,/etc/openmpi/openmpi-mca-params.conf",
		g_get_home_dir(), bin);
	const char *chosen = g_getenv("OMPI_MCA_mca_base_param_files");
	g_auto(GStrv) paths = g_strsplit_set(chosen ? chosen : usual, ",:", -1);
	g_autoptr(GRegex) setting = g_regex_new("^\\h*" ENV_LIST "\\h*=\\h*(.*?)\\s*$",
						G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

	for (char **path = paths; *path; path++) {
		g_autofree char *text = read_text(*path);
		g_autoptr(GMatchInfo) match = NULL;

		if (text && g_regex_match(setting, text, 0, &match))
			return g_match_info_fetch(match, 1);
	}
	return NULL;
}

static bool mentions_own_list(const char *text)
{
	return text && g_regex_match_simple("^[^#\\n]*(" ENV_LIST "|mpi(run|exec).*\\s--?tune\\s)",
					    text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* Whether a script among the words gives mpirun a list that we cannot add to. */
static bool script_has_own_list(char **command)
{
	for (char **word = command; *word; word++) {
		g_autofree char *program = word == command ? g_find_program_in_path(*word) : NULL;
		g_autofree char *text = read_text(program ? program : *word);

		if (mentions_own_list(*word) || mentions_own_list(text))
			return true;
	}
	return g_getenv("OMPI_MCA_mca_base_envar_file_prefix") != NULL;
}

/*
 * Open MPI 4 refuses to start if it gets both -x and mca_base_env_list. The list that it keeps for
 * a tune file's -x lines counts as -x, and so suits every job but those that use the other way.
 */
static void tell_open_mpi_4(const struct forwarding *forwarding, char **command)
{
	g_autofree char *configured = configured_env_list(command[0]);
	const char *list = g_getenv("OMPI_MCA_" ENV_LIST);
	g_autofree char *value = NULL;

	if (list || configured) {
		value = extended_env_list(forwarding, list ? list : configured);
		g_setenv("OMPI_MCA_" ENV_LIST, value, TRUE);
		return;
	}
	if (forwarding->on_command_line)
		return;
	value = extended(forwarding, NULL, ";");
	if (!script_has_own_list(command))
		g_setenv("OMPI_MCA_" ENV_LIST "_internal", value, TRUE);
	else
		fprintf(stderr,
			"mrtrace: the job gives Open MPI its own list of variables to forward. Ranks on other hosts are traced only if it has %s\n",
			value);
}

static void tell_open_mpi_5(const struct forwarding *forwarding)
{
	static const char variable[] = "PMIX_MCA_pmdl_ompi_include_envars";
	const char *list = g_getenv(variable);
	g_autofree char *value = extended(forwarding, list ? list : "OMPI_*,OPAL_*", ",");

	g_setenv(variable, value, TRUE);
}

/* srun takes its default for --export from here; `sbatch --export=NONE` sets it. */
static void tell_slurm(const struct forwarding *forwarding, const char *variable)
{
	if (!g_getenv(variable))
		return;

	g_autofree char *value = extended_export(forwarding, g_getenv(variable));

	g_setenv(variable, value, TRUE);
}

GStrv forward_settings(char **command, const char *library)
{
	g_auto(GStrv) names = names_to_forward();
	struct forwarding forwarding = { library, names, .words = g_ptr_array_new() };

	copy_command(&forwarding, command);
	tell_open_mpi_4(&forwarding, command);
	tell_open_mpi_5(&forwarding);
	tell_slurm(&forwarding, "SLURM_EXPORT_ENV");
	tell_slurm(&forwarding, "SRUN_EXPORT_ENV");
	return (GStrv)g_ptr_array_free(forwarding.words, FALSE);
}
