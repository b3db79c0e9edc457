#ifndef ANALYZER_COMMANDS_POLICY_H
#define ANALYZER_COMMANDS_POLICY_H

/*
 * Checks `rules` and the rules in the file `path`; either may be NULL. Returns them as one line for
 * MRTRACE_POLICY, to be freed, or NULL after saying on stderr what is wrong.
 */
char *policy_check(const char *rules, const char *path);

/* The same for all the rules and files of a command line. Either list may be NULL. */
char *policy_of_options(char **rules, char **files);

#endif
