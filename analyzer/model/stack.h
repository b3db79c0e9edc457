/* Call stacks, shared by all processes that have the same modules and offsets, and their names. */
#ifndef ANALYZER_MODEL_STACK_H
#define ANALYZER_MODEL_STACK_H

#include <stdbool.h>
#include <stdint.h>

struct binary;
struct job_site;
struct stack_table;

struct job_module {
	const char *path;
	const char *name;     /* the last part of the path */
	const char *build_id; /* hex, or "" */
	bool is_plumbing;     /* a communication library or a runtime, not the user's own code */

	const char *file; /* private from here on: the path as it was recorded */
	struct stack_table *table;
	uint64_t loaded;
	struct job_module
		*original;     /* the first with its build id: ranks may run copies of a file */
	struct binary *binary; /* of an original */
	bool was_looked_for;
};

/* One function of a frame. */
struct job_location {
	const char *function; /* demangled, or NULL */
	const char *file;     /* or NULL */
	unsigned int line;    /* or 0 */
};

struct job_frame {
	struct job_module *module; /* or NULL for code outside any */
	uint64_t offset;	   /* of the return address in the module's file; or the address */

	const char *exported; /* private from here on */
	struct job_location *locations;
	unsigned int location_count;
};

struct job_stack {
	unsigned int index; /* dense, from 0 */
	struct job_site *site;
	unsigned int depth;	   /* 0 if the stack is not known */
	struct job_frame **frames; /* innermost first */
};

/*
 * The functions at a frame: those inlined there, innermost first, then the one that holds them.
 * There is always at least one. Debug information is read on first use.
 */
const struct job_location *job_frame_locations(struct job_frame *frame, unsigned int *count);

/* A name's length without a C++ parameter list, which fills a line and tells little. Takes NULL. */
size_t job_function_bare_length(const char *function);

/* These return text for g_free. "exchange (halo.c:41)", "ucp_mem_map" or "libuct.so.0+0x1f2e". */
char *job_location_text(const struct job_frame *frame, const struct job_location *location);
/* One line for each location, with its module, each after `indent`. */
char *job_frame_text(struct job_frame *frame, const char *indent);
char *job_stack_text(const struct job_stack *stack, const char *indent);

#endif
