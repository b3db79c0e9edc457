/* The formats of `mrtrace report`. A new one is a row in formats.c and a file in this directory. */
#ifndef ANALYZER_VIEWS_REPORT_H
#define ANALYZER_VIEWS_REPORT_H

#include <json.h>
#include <stdio.h>

#include "model/job.h"

struct report {
	struct job *job;
	GPtrArray *findings; /* struct finding, worst first */
	FILE *out;
	bool all;    /* --all: cut no table short */
	void *state; /* the format's own */
};

struct report_format {
	const char *name;
	/* Optional. Runs before the job is read, to add an observer. There are no findings yet. */
	void (*prepare)(struct report *report);
	void (*write)(struct report *report);
};

/* The first is the default. Ends with a row without a name. */
extern const struct report_format report_formats[];

void report_write_text(struct report *report);
void report_write_json(struct report *report);

/* The object that the JSON format prints. The caller puts it. */
struct json_object *report_to_json(const struct report *report);

/*
 * The few lines that `mrtrace run` ends with, on stderr; or why nothing was traced. `run` is a run
 * id, or NULL for the newest.
 */
void report_summarize(const char *directory, const char *run);

#endif
