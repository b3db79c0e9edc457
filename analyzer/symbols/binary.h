/* Functions and lines from a module's own file or its debug file. Nothing is ever downloaded. */
#ifndef ANALYZER_SYMBOLS_BINARY_H
#define ANALYZER_SYMBOLS_BINARY_H

#include <glib.h>

#include "model/stack.h"

/*
 * Opens what can be shown to be the module: a file with its build id or, if it has none, the file
 * at its path if that has not changed since it was loaded. NULL if there is none.
 */
struct binary *binary_open(const struct job_module *module, const char *sysroot);
void binary_free(struct binary *binary);

/*
 * Appends the struct job_location at an address, innermost first, or nothing. Their text is as the
 * file has it, mangled and unchecked, and lasts as long as the binary.
 */
void binary_locate(struct binary *binary, uint64_t address, GArray *locations);

#endif
