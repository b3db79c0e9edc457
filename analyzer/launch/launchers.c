/*
 * Words are told apart by syntax alone: the program may exist only where the ranks run. An option
 * that is not listed here is taken to have no value. If it has one, that passes for the program and
 * we stop early, so that what we do not know can never make us read on into a program's arguments.
 */
#include "launch/launchers.h"

#include <string.h>

struct launcher {
	const char *names;
	const char *with_value; /* options */
	enum launcher_kind kind;
	guint operands; /* between the options and the program */
};

#define MPI_WITH_TWO_VALUES "--?((g|prte|pmix|omp)?mca|g?env)"
#define MPI_WITH_VALUE \
	"--?([cfHnNx]|np|am|app|tune|path|prefix|wd|wdir|tmpdir|timeout|stdin|xterm|debugger|" \
	"(add-|default-)?host(s|list|file)?|(machine|rank|carto|config)file|[cr]f|ppn|ppr|" \
	"perhost|nper(node|socket)|[cg]pus-per-(proc|rank)|cpu-(set|list)|(map|rank)-by|bind-to|" \
	"binding|membind|report-(events|pid|uri)|output(-filename)?|xml-file|display|pset|hnp|" \
	"runtime-options|with-ft|(launch|exec)-agent|personality|preload-files|max-vm-size|" \
	"ompi-server|g?envlist|(launcher|bootstrap)(-exec)?|rmk|topolib|demux|iface|usize|" \
	"(prepend|outfile|errfile)-pattern|nameserver|order-nodes|localhost)"
#define SLURM_WITH_VALUE \
	"-[EHlOQsuvXZ]*[AbBcCdDeFGiJLmMnNopqrStTwWx]|" \
	"--((ntasks|[cg]pus|cores|sockets|threads|mem|tres)-per-[a-z]+|(cpu|gpu|mem|accel)[-_]bind|" \
	"(acctg|cpu|gpu)-freq|(task-)?(pro|epi)log|(core|thread)-spec|mail-(type|user)|account|" \
	"container(-(image|mounts|workdir|name|save|env))?|(cluster-)?constraint|bbf?|begin|" \
	"bcast-exclude|chdir|clusters|comment|deadline|delay-boot|dependency|distribution|error|" \
	"exclude|export|gpus|gres(-flags)?|het-group|hint|input|job-name|jobid|licenses|" \
	"mcs-label|mem|mincpus|mpi|network|node(s|list|file)|ntasks|open-mode|output|partition|" \
	"power|prefer|priority|profile|qos|relative|reservation|signal|slurmd-debug|switches|" \
	"threads|time(-min)?|tmp|wait|wckey)"

static const struct launcher launchers[] = {
	{ "(mpirun|mpiexec|oshrun|shmemrun|[op]rterun)(\\.(openmpi|mpich|hydra))?", MPI_WITH_VALUE,
	  .kind = LAUNCHER_MPI },
	{ "srun", SLURM_WITH_VALUE, .kind = LAUNCHER_SRUN },
	{ "env", "-[iv]*[Cu]|--(chdir|unset)", .kind = LAUNCHER_ENV },
	{ "salloc", SLURM_WITH_VALUE, .kind = LAUNCHER_WRAPPER },
	{ "timeout", "-[ks]|--(kill-after|signal)", .kind = LAUNCHER_WRAPPER, .operands = 1 },
	{ "taskset", "", .kind = LAUNCHER_WRAPPER, .operands = 1 },
	{ "numactl", "-[CimNp]|--(interleave|preferred|(mem|cpunode|physcpu)bind)",
	  .kind = LAUNCHER_WRAPPER },
	{ "nice", "-n|--adjustment", .kind = LAUNCHER_WRAPPER },
	{ "stdbuf", "-[eio]|--(error|input|output)", .kind = LAUNCHER_WRAPPER },
	{ "time", "-[apv]*[fo]|--(format|output)", .kind = LAUNCHER_WRAPPER },
	{ "nohup|setsid", "", .kind = LAUNCHER_WRAPPER },
};

static bool matches(const char *pattern, const char *text)
{
	g_autofree char *whole = g_strdup_printf("\\A(%s)\\z", pattern);

	return g_regex_match_simple(whole, text, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

bool option_is(const struct launcher_option *option, const char *pattern)
{
	return matches(pattern, option->name);
}

static const struct launcher *launcher_named(const char *program)
{
	g_autofree char *name = g_path_get_basename(program);

	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++)
		if (matches(launchers[i].names, name))
			return &launchers[i];
	return NULL;
}

static bool is_option(const struct launcher *launcher, const char *word)
{
	if (launcher->kind != LAUNCHER_ENV)
		return word[0] == '-';
	/* The value of -S may hold the program. */
	return matches("-.*|.*=.*", word) && !matches("-[iv]*S.*|--s.*", word);
}

static guint values_wanted(const struct launcher *launcher, const struct launcher_option *option,
			   char **command)
{
	const struct option_value *first = &option->values[0];

	if (launcher->kind != LAUNCHER_MPI || !option_is(option, MPI_WITH_TWO_VALUES))
		return option_is(option, launcher->with_value);

	/* MPICH takes both -env NAME VALUE and -env NAME=VALUE. */
	bool is_joined = option->count && option_is(option, ".*env") &&
			 strchr(command[first->word] + first->offset, '=');

	return is_joined ? 1 : 2;
}

/* Returns the index of the word after the option at `at`. */
static guint read_option(const struct launcher *launcher, char **command, guint at, guint end,
			 GArray *options)
{
	const char *word = command[at];
	size_t length = word[0] == '-' ? strcspn(word, "=") : 0;
	struct launcher_option option = { .name = g_strndup(word, length) };

	if (word[length])
		option.values[option.count++] =
			(struct option_value){ at, length ? length + 1 : 0 };
	for (at++; at < end && option.count < values_wanted(launcher, &option, command); at++)
		option.values[option.count++] = (struct option_value){ .word = at };
	g_array_append_val(options, option);
	return at;
}

static void clear_option(void *option)
{
	g_free(((struct launcher_option *)option)->name);
}

static void clear_clause(void *clause)
{
	g_array_unref(((struct clause *)clause)->options);
}

/* These launchers split their command line at every colon, even among a program's arguments. */
static guint end_of_clause(const struct launcher *launcher, char **command, guint start, guint end)
{
	if (launcher->kind != LAUNCHER_MPI && launcher->kind != LAUNCHER_SRUN)
		return end;
	while (start < end && !g_str_equal(command[start], ":"))
		start++;
	return start;
}

static void read_command(char **command, guint first, guint end, GArray *clauses)
{
	const struct launcher *launcher = first < end ? launcher_named(command[first]) : NULL;

	for (guint start = first + 1; launcher && start < end;) {
		guint stop = end_of_clause(launcher, command, start, end);
		struct clause clause = {
			.kind = launcher->kind,
			.launcher = first,
			.start = start,
			.program = start,
			.options = g_array_new(FALSE, FALSE, sizeof(struct launcher_option)),
		};

		g_array_set_clear_func(clause.options, clear_option);
		while (clause.program < stop && is_option(launcher, command[clause.program]))
			clause.program = read_option(launcher, command, clause.program, stop,
						     clause.options);
		g_array_append_val(clauses, clause);
		read_command(command, clause.program + launcher->operands, stop, clauses);
		start = stop + 1;
	}
}

GArray *launcher_clauses(char **command)
{
	GArray *clauses = g_array_new(FALSE, FALSE, sizeof(struct clause));

	g_array_set_clear_func(clauses, clear_clause);
	read_command(command, 0, g_strv_length(command), clauses);
	return clauses;
}

bool launcher_starts_group(char **command)
{
	g_autoptr(GArray) clauses = launcher_clauses(command);

	for (guint i = 0; i < clauses->len; i++) {
		const struct clause *clause = &g_array_index(clauses, struct clause, i);

		if (clause->kind == LAUNCHER_MPI || clause->kind == LAUNCHER_SRUN)
			break;
		if (matches("(.*/)?timeout", command[clause->launcher]))
			return true;
	}
	return false;
}
