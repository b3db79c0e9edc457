/* What the environment says to the shim. `mrtrace run` reads it with the same code. */
#ifndef MRTRACE_SETTINGS_H
#define MRTRACE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MRT_OUTPUT_FILE = 1, MRT_OUTPUT_LTTNG = 2 };

struct mrt_settings {
	uint64_t max_size;
	unsigned int outputs;
	bool dry_run;
	bool quiet;
	/* Why a value was refused and what stands in its place, or NULL. */
	const char *problem;
};

void mrt_settings_read(struct mrt_settings *settings);
/* Adds what a misspelt variable means. It is too slow for the start of every process. */
void mrt_settings_check_names(struct mrt_settings *settings);

/* A process's place in its job, from the variables of the innermost launcher. */
struct mrt_launch {
	const char *launcher; /* NULL outside any */
	int32_t rank;	      /* or MRT_NO_RANK */
	uint32_t ranks;	      /* or 0 */
	char job[128];	      /* or empty */
	char run[128];	      /* MRTRACE_RUN_ID or else the job, fit for a file name; or empty */
};

void mrt_launch_read(struct mrt_launch *launch);

/* The name of the trace directory where none is chosen. `run` may be empty. */
void mrt_default_directory(const char *run, char *name, size_t size);

/* Replaces all but letters, digits and ._- with an underscore. */
void mrt_make_file_name(char *text);

#endif
