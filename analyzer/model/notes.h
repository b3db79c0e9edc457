/* The job in sentences, for every view that has room for words. Returned text is for g_free. */
#ifndef ANALYZER_MODEL_NOTES_H
#define ANALYZER_MODEL_NOTES_H

#include "model/job.h"

/* That of the lowest rank. */
const char *job_command(const struct job *job);
/* "2 of 4 ranks on 2 hosts", "1 process on node1" */
char *job_extent_text(const struct job *job);
/* "GPU memory went through dma-buf. Host memory was pinned." */
char *job_paths_sentence(const struct job *job);
/* "12 registrations (1.5 GiB), 10 deregistrations, no failures, 1 probe" */
char *job_counts_text(const struct job_totals *totals);
/* What can be said of a rule without a match. */
const char *job_unmatched_text(const struct job *job);
/* For a job that is followed and has no process yet. One line or two, without the last newline. */
char *job_waiting_text(const struct job *job);

enum {
	JOB_NOTES_ON_PROCESSES = 1, /* missing ranks, and processes that have not exited */
	JOB_NOTES_ON_INPUT = 2,	    /* other runs, and what was dropped or could not be read */
};

/* What a reader has to know before trusting the figures. The array owns its sentences. */
GPtrArray *job_notes(const struct job *job, unsigned int subjects);
/* Prints those on the input to stderr, for output that has no room for them. */
void job_warn_of_input(const struct job *job);

#endif
