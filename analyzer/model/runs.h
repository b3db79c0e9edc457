/* Which of the traced processes belong to one run. Private to the model. */
#ifndef ANALYZER_MODEL_RUNS_H
#define ANALYZER_MODEL_RUNS_H

#include "model/candidate.h"

/* Gives each candidate its run. Returns the struct job_run, newest first. */
GArray *runs_sort(struct job *job, GPtrArray *candidates);

#endif
