/* What of the environment and the command line may go into a trace, which people attach to tickets.
 */
#ifndef SHIM_PROCESS_ENVIRONMENT_H
#define SHIM_PROCESS_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

/* Whether NAME=value bears on registration and names no secret. */
bool mrt_is_recorded_variable(const char *entry);

/* Overwrites the values of options such as --token with asterisks, in NUL-separated arguments. */
void mrt_hide_secret_arguments(char *arguments, size_t length);

#endif
