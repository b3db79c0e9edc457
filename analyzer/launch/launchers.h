/* Tells the options of launchers from the words of the programs that they start. */
#ifndef ANALYZER_LAUNCH_LAUNCHERS_H
#define ANALYZER_LAUNCH_LAUNCHERS_H

#include <stdbool.h>

#include <glib.h>

/* Nothing in its name says whether an mpiexec is Open MPI's or MPICH's. */
enum launcher_kind { LAUNCHER_MPI, LAUNCHER_SRUN, LAUNCHER_ENV, LAUNCHER_WRAPPER };

/* The end of a word of the command: all of it, or what follows the = of --option=value. */
struct option_value {
	guint word;
	size_t offset;
};

struct launcher_option {
	char *name; /* with its dashes; empty for env's NAME=VALUE, which is the value */
	guint count;
	struct option_value values[2];
};

/* What a launcher is told about one program. `mpirun A : B` has two clauses. */
struct clause {
	enum launcher_kind kind;
	guint launcher;	 /* the index of its word */
	guint start;	 /* of the options */
	guint program;	 /* where they end */
	GArray *options; /* struct launcher_option */
};

/* The struct clause of the launchers that `command` starts with, in the order of their words. */
GArray *launcher_clauses(char **command);

/* Whether the command is timeout, perhaps behind other wrappers, which starts a process group. */
bool launcher_starts_group(char **command);

bool option_is(const struct launcher_option *option, const char *pattern);

#endif
