/* Starting a job under the library: the steps of `mrtrace run`. */
#ifndef ANALYZER_LAUNCH_LAUNCH_H
#define ANALYZER_LAUNCH_LAUNCH_H

#include <stdbool.h>
#include <sys/types.h>

#include <glib.h>

/* The path of libmrtrace.so, found from the tool's own, in a form that LD_PRELOAD can hold. */
char *preload_find(GError **error);

/* The job's `value` for a variable, with whatever has to be added for `library` to be preloaded. */
char *preload_keep(const char *variable, const char *value, const char *library);

/*
 * Sees to it that the library and its settings, which are in this process's environment by now,
 * reach ranks on other hosts. It changes the environment and returns the command to run.
 */
GStrv forward_settings(char **command, const char *library, bool quiet);

/* Becomes the command. If it cannot, says why and exits with 126 or 127 as a shell does. */
G_NORETURN void child_exec(char **command);

/* As fork(), for a child that dies with this process. */
pid_t child_start(void);

/* Passes on signals until the child ends, and returns its wait status. */
int child_wait(pid_t child);

/* Runs the command in such a child, and returns its wait status. */
int child_run(char **command);

/* Whether a wait status is one of those that child_exec() gives up with. */
bool child_could_not_start(int status);

/* Ends this process in the way that the wait status says. */
G_NORETURN void child_imitate(int status);

#endif
