/*
 * A process's own directory of trace files. Others may be able to write to the one above it, and
 * the program may close any descriptor: so files are opened by name, and known by their inodes.
 * All return a negative errno value on failure.
 */
#ifndef TRACEPOINTS_DIRECTORY_H
#define TRACEPOINTS_DIRECTORY_H

#include <stdbool.h>
#include <stdint.h>

/* Makes `parent` and, in it, `name`, which must be new. Only a chosen parent may be a link. */
int mrt_directory_make(const char *parent, bool is_chosen, const char *name);
/* 0 if the directory is still there. */
int mrt_directory_check(void);

/* Creates a file and returns its descriptor. */
int mrt_directory_create(const char *name);
/* Opens the file that was created last. */
int mrt_directory_reopen(void);
/* Removes a file and returns the size that it had. */
int64_t mrt_directory_remove(const char *name);

#endif
