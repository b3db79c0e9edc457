/* Starting a job under the library: the steps of `mrtrace run`. */
#ifndef ANALYZER_LAUNCH_LAUNCH_H
#define ANALYZER_LAUNCH_LAUNCH_H

#include <stdbool.h>

#include <glib.h>

/* The path of libmrtrace.so, found from the tool's own, in a form that LD_PRELOAD can hold. */
char *preload_find(GError **error);

/* The value of LD_PRELOAD `existing`, which may be NULL, with `library` in it once. */
char *preload_join(const char *existing, const char *library);

/*
 * Sees to it that the library and its settings, which are in this process's environment by now,
 * reach ranks on other hosts. It changes the environment and returns the command to run.
 */
GStrv forward_settings(char **command, const char *library);

/* Becomes the command. If it cannot, says why and exits with 126 or 127 as a shell does. */
G_NORETURN void child_exec(char **command);

/* Runs the command, passing on signals, and returns its wait status. */
int child_run(char **command);

/* Ends this process in the way that the wait status says. */
G_NORETURN void child_imitate(int status);

#endif
