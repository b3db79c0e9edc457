/*
 * Gets the preload and its settings to ranks on other hosts. MPICH and Slurm forward the whole
 * environment unless an option narrows it; Open MPI forwards only what it is asked to.
 */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "launch/launch.h"
#include "launch/launchers.h"

#define ENV_LIST "mca_base_env_list"
/* What comes before a variable's name in a tune file. */
#define TUNE_EXPORT "^[^#\\n]*?(?<!\\S)--?x\\h+"

enum { LARGEST_SCRIPT = 1 << 20 };

struct forwarding {
	const char *library;
	GStrv names;	    /* of the variables to forward */
	GPtrArray *words;   /* the new command line */
	const char *mpirun; /* the program */
	GString *tuning;    /* the text of the --tune files */
	GStrv env_list;	    /* the entries of the job's own, if it has one */
	bool has_unread_tuning;
	bool narrows_mpich;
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

static bool has_line(const char *text, const char *pattern)
{
	return text && g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* The first group of the pattern's first match, or NULL. */
static char *find_in_lines(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool assigns(const char *entry, const char *name)
{
	return g_str_has_prefix(entry, name) && entry[strlen(name)] == '=';
}

/* NAME or NAME=VALUE. A value would replace ours, so it gets what the library needs. */
static char *kept_entry(const struct forwarding *forwarding, const char *entry)
{
	size_t length = strcspn(entry, "=");
	g_autofree char *name = g_strndup(entry, length);

	if (!entry[length])
		return g_strdup(entry);

	g_autofree char *value = preload_keep(name, entry + length + 1, forwarding->library);

	return g_strconcat(name, "=", value, NULL);
}

static bool list_assigns(char **entries, const char *name)
{
	while (*entries && !assigns(*entries, name))
		entries++;
	return *entries;
}

/* The entries of `list`, kept, after those of `names` to which it gives no value. */
static char *merged(const struct forwarding *forwarding, char **names, const char *list,
		    const char *separator)
{
	g_auto(GStrv) theirs = g_strsplit(list, separator, -1);
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);

	for (; names && *names; names++)
		if (!list_assigns(theirs, *names))
			g_ptr_array_add(entries, g_strdup(*names));
	for (char **entry = theirs; *entry; entry++)
		g_ptr_array_add(entries, kept_entry(forwarding, *entry));
	g_ptr_array_add(entries, NULL);
	return g_strjoinv(separator, (char **)entries->pdata);
}

static char *extended(const struct forwarding *forwarding, const char *list, const char *separator)
{
	return merged(forwarding, forwarding->names, list, separator);
}

static char *extended_env_list(struct forwarding *forwarding, const char *list)
{
	const char *chosen = g_getenv("OMPI_MCA_" ENV_LIST "_delimiter");
	const char *delimiter = chosen && *chosen ? chosen : ";";

	if (!forwarding->env_list)
		forwarding->env_list = g_strsplit(list, delimiter, -1);
	return extended(forwarding, list, delimiter);
}

static bool exports_all(const char *list)
{
	return g_regex_match_simple("(^|,)ALL(,|$)", list, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *extended_export(const struct forwarding *forwarding, const char *list)
{
	if (exports_all(list))
		return merged(forwarding, NULL, list, ",");
	return extended(forwarding, g_ascii_strcasecmp(list, "NONE") == 0 ? "" : list, ",");
}

/* With ALL, srun's own environment beats the list. What only we put there must give way. */
static void yield_to_export(const struct forwarding *forwarding, const char *list)
{
	g_auto(GStrv) entries = g_strsplit(list, ",", -1);

	for (char **name = forwarding->names; *name && exports_all(list); name++) {
		g_autofree char *only_ours = preload_keep(*name, "", forwarding->library);

		if (list_assigns(entries, *name) && !g_strcmp0(g_getenv(*name), only_ours))
			g_unsetenv(*name);
	}
}

static const char *value_of(const struct forwarding *forwarding,
			    const struct launcher_option *option, guint index)
{
	const struct option_value *value = &option->values[index];

	return (char *)forwarding->words->pdata[value->word] + value->offset;
}

/* Puts `text`, which it frees, in place of the option's last value. */
static void set_value(struct forwarding *forwarding, const struct launcher_option *option,
		      char *text)
{
	const struct option_value *value = &option->values[option->count - 1];
	char *word = forwarding->words->pdata[value->word];

	word[value->offset] = '\0';
	forwarding->words->pdata[value->word] = g_strconcat(word, text, NULL);
	g_free(word);
	g_free(text);
}

static void read_tuning(struct forwarding *forwarding, const char *list)
{
	g_auto(GStrv) paths = g_strsplit(list, ",", -1);

	for (char **path = paths; *path; path++) {
		g_autofree char *text = read_text(*path);

		g_string_append_printf(forwarding->tuning, "%s\n", text ? text : "");
		forwarding->has_unread_tuning |= !text;
	}
}

static void amend_mpi_value(struct forwarding *forwarding, const struct launcher_option *option)
{
	const char *first = value_of(forwarding, option, 0);
	const char *last = value_of(forwarding, option, option->count - 1);
	bool has_two = option->count == 2;

	if (option_is(option, "--?tune"))
		read_tuning(forwarding, first);
	else if (option_is(option, "--?(x|g?env)"))
		set_value(forwarding, option,
			  has_two ? preload_keep(first, last, forwarding->library)
				  : kept_entry(forwarding, first));
	else if (has_two && g_str_equal(first, ENV_LIST))
		set_value(forwarding, option, extended_env_list(forwarding, last));
}

static void amend_value(struct forwarding *forwarding, enum launcher_kind kind,
			const struct launcher_option *option)
{
	const char *value = value_of(forwarding, option, 0);

	if (kind == LAUNCHER_MPI) {
		amend_mpi_value(forwarding, option);
	} else if (kind == LAUNCHER_SRUN && option_is(option, "--export")) {
		yield_to_export(forwarding, value);
		set_value(forwarding, option, extended_export(forwarding, value));
	} else if (kind == LAUNCHER_ENV && !*option->name) {
		set_value(forwarding, option, kept_entry(forwarding, value));
	}
}

static void amend_options(struct forwarding *forwarding, const struct clause *clause)
{
	for (guint i = 0; i < clause->options->len; i++) {
		const struct launcher_option *option =
			&g_array_index(clause->options, struct launcher_option, i);

		if (clause->kind == LAUNCHER_MPI && option_is(option, "-g?env(none|list)"))
			forwarding->narrows_mpich = true;
		else if (option->count)
			amend_value(forwarding, clause->kind, option);
	}
}

static bool clause_assigns(const struct forwarding *forwarding, const struct clause *clause,
			   const char *name)
{
	for (guint i = 0; i < clause->options->len; i++) {
		const struct launcher_option *option =
			&g_array_index(clause->options, struct launcher_option, i);

		if (option->count && assigns(value_of(forwarding, option, 0), name))
			return true;
	}
	return false;
}

/* What to give -x. It beats a tune file, so it has to carry any value from there. */
static char *tuned_entry(const struct forwarding *forwarding, const char *name)
{
	g_autofree char *escaped = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strconcat(TUNE_EXPORT, escaped,
					       "\\h*=\\h*(?|\"([^\"]*)\"|'([^']*)'|(\\S*))", NULL);
	g_autofree char *value = find_in_lines(forwarding->tuning->str, pattern);
	g_autofree char *entry = g_strjoin("=", name, value, NULL);

	return kept_entry(forwarding, entry);
}

/* Open MPI 4 takes -x for one program only. Of MPICH's -genv the last wins, so ours come first. */
static void add_mpi_options(struct forwarding *forwarding, const struct clause *clause)
{
	bool with_x = has_line(forwarding->tuning->str, TUNE_EXPORT);
	bool with_genv = forwarding->narrows_mpich && clause->start == clause->launcher + 1;
	g_autoptr(GPtrArray) added = g_ptr_array_new();

	for (char **name = forwarding->names; *name; name++) {
		if (with_genv && g_getenv(*name)) {
			g_ptr_array_add(added, g_strdup("-genv"));
			g_ptr_array_add(added, g_strdup(*name));
			g_ptr_array_add(added, g_strdup(g_getenv(*name)));
		} else if (with_x && !clause_assigns(forwarding, clause, *name)) {
			g_ptr_array_add(added, g_strdup("-x"));
			g_ptr_array_add(added, tuned_entry(forwarding, *name));
		}
	}
	for (guint i = 0; i < added->len; i++)
		g_ptr_array_insert(forwarding->words, (gint)(clause->start + i), added->pdata[i]);
}

/* The list that Open MPI's parameter files set, or NULL. */
static char *configured_env_list(const char *mpirun)
{
	g_autofree char *launcher = g_find_program_in_path(mpirun);
	g_autofree char *bin = g_path_get_dirname(launcher ? launcher : "/usr/bin/");
	g_autofree char *usual = g_strdup_printf(
		"%s/.openmpi/mca-params.conf,%s/../etc/openmpi-mca-params.conf,/etc/openmpi/openmpi-mca-params.conf",
		g_get_home_dir(), bin);
	const char *chosen = g_getenv("OMPI_MCA_mca_base_param_files");
	g_auto(GStrv) paths = g_strsplit_set(chosen ? chosen : usual, ",:", -1);
	char *list = NULL;

	for (char **path = paths; *path && !list; path++) {
		g_autofree char *text = read_text(*path);

		list = find_in_lines(text, "^\\h*" ENV_LIST "\\h*=\\h*(.*?)\\s*$");
	}
	return list;
}

static bool mentions_own_list(const char *text)
{
	return has_line(text, "^[^#\\n]*(" ENV_LIST "|mpi(run|exec).*\\s--?tune[\\s=])");
}

/* Whether words that we do not follow, or a script among them, give mpirun a list of variables. */
static bool hides_own_list(char **words)
{
	g_autofree char *line = g_strjoinv(" ", words);

	for (char **word = words; *word; word++) {
		g_autofree char *program = word == words ? g_find_program_in_path(*word) : NULL;
		g_autofree char *text = read_text(program ? program : *word);

		if (mentions_own_list(*word) || mentions_own_list(text))
			return true;
	}
	return mentions_own_list(line);
}

static void tell_open_mpi_5(const struct forwarding *forwarding)
{
	static const char variable[] = "PMIX_MCA_pmdl_ompi_include_envars";
	g_autoptr(GString) value = g_string_new(NULL);

	/* What is named here beats a value in the job's list. */
	for (char **name = forwarding->names; *name; name++)
		if (!forwarding->env_list || !list_assigns(forwarding->env_list, *name))
			g_string_append_printf(value, "%s,", *name);
	g_string_append(value, g_getenv(variable) ?: "OMPI_*,OPAL_*");
	g_setenv(variable, value->str, TRUE);
}

/*
 * Open MPI 4 refuses to start if it gets both -x and mca_base_env_list. The list that it keeps for
 * a tune file's -x lines counts as -x, and so suits every job but those that use the other way, and
 * those whose own such lines it would replace.
 */
static void tell_open_mpi(struct forwarding *forwarding, char **unread, bool quiet)
{
	g_autofree char *configured = configured_env_list(forwarding->mpirun);
	g_autofree char *names = extended(forwarding, "", ";");
	const char *list = g_getenv("OMPI_MCA_" ENV_LIST) ?: configured;

	if (list) {
		g_autofree char *value = extended_env_list(forwarding, list);

		g_setenv("OMPI_MCA_" ENV_LIST, value, TRUE);
	} else if (forwarding->env_list || has_line(forwarding->tuning->str, TUNE_EXPORT)) {
		/* It has been told on the command line. */
	} else if (forwarding->has_unread_tuning || mentions_own_list(forwarding->tuning->str) ||
		   hides_own_list(unread) || g_getenv("OMPI_MCA_mca_base_envar_file_prefix")) {
		if (!quiet)
			fprintf(stderr,
				"mrtrace: the job gives Open MPI its own list of variables to forward. Ranks on other hosts are traced only if it has %s\n",
				names);
		return;
	} else {
		g_setenv("OMPI_MCA_" ENV_LIST "_internal", names, TRUE);
	}
	tell_open_mpi_5(forwarding);
}

/* srun takes its default for --export from here; `sbatch --export=NONE` sets it. */
static void tell_slurm(const struct forwarding *forwarding, const char *variable)
{
	if (!g_getenv(variable))
		return;

	g_autofree char *value = extended_export(forwarding, g_getenv(variable));

	g_setenv(variable, value, TRUE);
}

GStrv forward_settings(char **command, const char *library, bool quiet)
{
	g_auto(GStrv) names = names_to_forward();
	g_autoptr(GString) tuning = g_string_new(NULL);
	g_autoptr(GArray) clauses = launcher_clauses(command);
	struct forwarding forwarding = { library, names, .words = g_ptr_array_new(),
					 .mpirun = "mpirun", .tuning = tuning };
	char **unread = command;

	for (char **word = command; *word; word++)
		g_ptr_array_add(forwarding.words, g_strdup(*word));
	for (guint i = 0; i < clauses->len; i++) {
		const struct clause *clause = &g_array_index(clauses, struct clause, i);

		amend_options(&forwarding, clause);
		unread = command + clause->program;
		if (clause->kind == LAUNCHER_MPI)
			forwarding.mpirun = command[clause->launcher];
	}
	/* From the end, since new words move those after them. */
	for (guint i = clauses->len; i--;)
		if (g_array_index(clauses, struct clause, i).kind == LAUNCHER_MPI)
			add_mpi_options(&forwarding, &g_array_index(clauses, struct clause, i));
	g_ptr_array_add(forwarding.words, NULL);

	tell_open_mpi(&forwarding, unread, quiet);
	tell_slurm(&forwarding, "SLURM_EXPORT_ENV");
	tell_slurm(&forwarding, "SRUN_EXPORT_ENV");
	g_strfreev(forwarding.env_list);
	return (GStrv)g_ptr_array_free(forwarding.words, FALSE);
}
