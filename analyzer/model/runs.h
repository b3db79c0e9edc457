/* Which of the traced processes belong to one run. Private to the model. */
#ifndef ANALYZER_MODEL_RUNS_H
#define ANALYZER_MODEL_RUNS_H

#include "model/job.h"
#include "read/stream.h"

/* A traced process, as the head of its trace describes it. Its text is the job's. */
struct candidate {
	struct stream *stream;
	struct mrt_process_event info;
	const char *properties[MRT_PROPERTY_COUNT];
	const char *run;	     /* set by runs_sort */
	struct job_process *process; /* once it is being read */
	uint64_t last_time;	     /* 0 until it is needed */
	bool has_exited;
};

/*
 * Reads the head of a stream, and takes the stream over if it describes a process. With `is_live`,
 * a head that is still being written does not count.
 */
struct candidate *candidate_new(struct job *job, struct stream *stream, bool is_live);
void candidate_free(void *candidate);

/* Gives each candidate its run. Returns the struct job_run, newest first. */
GArray *runs_sort(struct job *job, GPtrArray *candidates);

#endif
