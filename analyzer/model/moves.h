/*
 * A process's changes to the levels that it shares with others. Only these have to be put in the
 * order of time, so a process can be read many calls at a stretch, while its tables are in the
 * CPU's cache. Private to the model.
 */
#ifndef ANALYZER_MODEL_MOVES_H
#define ANALYZER_MODEL_MOVES_H

#include "model/job.h"

struct move {
	uint64_t time;
	int64_t bytes;
	struct job_usage *usage; /* the job's, or NULL */
	struct job_site *site;	 /* or NULL */
	int regions;		 /* of the site */
};

/* All zero is empty. */
struct moves {
	struct move *items;
	size_t next;
	size_t count;
	size_t capacity;
};

void moves_add_usage(struct moves *moves, struct job_usage *usage, uint64_t time, int64_t bytes);
void moves_add_site(struct moves *moves, struct job_site *site, uint64_t time, int regions,
		    int64_t bytes);
/* Makes the oldest move. After the last one, `count` is 0. */
void moves_make_next(struct moves *moves, struct job *job);
void moves_clear(struct moves *moves);

#endif
