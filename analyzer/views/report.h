/* The formats of `mrtrace report`. A new one is a row below and a file in this directory. */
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

/* FORMAT(id, name, prepare). Its file defines report_write_ID. */
#define REPORT_FORMATS(FORMAT) \
	FORMAT(text, "text", NULL) \
	FORMAT(json, "json", NULL) \
	FORMAT(html, "html", NULL) \
	FORMAT(perfetto, "perfetto", report_prepare_perfetto) \
	FORMAT(folded, "folded", NULL) \
	FORMAT(folded_count, "folded-count", NULL) \
	FORMAT(folded_time, "folded-time", NULL) \
	FORMAT(prometheus, "prometheus", NULL)

#define DECLARE_FORMAT(id, ...) \
	void report_prepare_##id(struct report *report); \
	void report_write_##id(struct report *report);
REPORT_FORMATS(DECLARE_FORMAT)

/* The object that the JSON format prints. The caller puts it. */
struct json_object *report_to_json(const struct report *report);

struct finding;
/* The summary and the fix; `in_full`, the call site and the evidence too. */
void report_print_finding(FILE *out, const struct finding *finding, bool in_full);

/*
 * Ends `mrtrace run`: stores the run's names beside its trace and, unless `quiet`, sums it up on
 * stderr or says why nothing was traced. `run` is a run id, or NULL for the newest.
 */
void report_end_run(const char *directory, const char *run, bool quiet);

#endif
