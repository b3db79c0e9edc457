/* What differs between two jobs, A and B. Every array of two holds A's value, then B's. */
#ifndef ANALYZER_COMPARE_COMPARISON_H
#define ANALYZER_COMPARE_COMPARISON_H

#include "findings/finding.h"
#include "model/measure.h"

enum { SIDE_A, SIDE_B, SIDES };

struct compared_job {
	char *source; /* printable: where it was read from */
	struct job *job;
	GPtrArray *findings;
};

/* A path, a call site or a kind of failure. The values are sums, so they include no peak. */
struct compared_row {
	char *name;
	uint64_t values[SIDES][MEASURE_COUNT];
};

/* Something about the processes' surroundings. A value is NULL where no process had it. */
struct compared_fact {
	const char *kind; /* "setting", "library", "limit", "system" or "job" */
	char *name;
	char *values[SIDES];
	const char *absent; /* the word for no value */
};

/* The worst finding of one cause, which one job lacks or has at another severity. */
struct compared_finding {
	const struct finding *sides[SIDES];
};

struct comparison {
	const struct compared_job *sides;
	GPtrArray *changes;	/* sentences on what matters, the weightiest first */
	GArray *findings;	/* struct compared_finding */
	GPtrArray *environment; /* struct compared_fact that differ, the likeliest reasons first */
	GPtrArray *paths;	/* struct compared_row, all of them */
	GPtrArray *failures;	/* struct compared_row whose counts differ */
	GPtrArray *sites;	/* struct compared_row that differ, the largest change first */
};

/* The jobs have been read, and outlast the comparison. */
struct comparison *comparison_new(const struct compared_job sides[SIDES]);
void comparison_free(struct comparison *comparison);

/* Whether a measure moved by more than runs differ anyway, given each job's number of processes. */
bool comparison_moved(const struct comparison *comparison, enum measure_id id, uint64_t a,
		      uint64_t b);
/* 1 if one of the jobs' totals rose by that much from A to B, -1 if it fell, or else 0. */
int comparison_trend(const struct comparison *comparison, enum measure_id id);
/* "+12%", "-100%", "x40", "new", or "" if they are equal. */
struct text_word comparison_ratio(uint64_t a, uint64_t b);

/* The parts of comparison_new. */
void compare_rows(struct comparison *comparison);
void compare_environment(struct comparison *comparison);

#endif
