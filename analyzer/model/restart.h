/* Ranks that started more than once under one run id. Private to the model. */
#ifndef ANALYZER_MODEL_RESTART_H
#define ANALYZER_MODEL_RESTART_H

#include "model/job.h"

/* Whether `later`, of the same rank, took the place of `earlier` and is not its child. */
bool restart_replaces(const struct job_process *later, const struct job_process *earlier);
/* Before each read: tells each process which may have taken its place. */
void restart_link(const struct job *job);
/* The first that did, or NULL. All events of `process` have been read. */
const struct job_process *restart_of(const struct job_process *process);

#endif
