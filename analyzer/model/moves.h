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

struct moves {
	struct job_process *process;
	struct move *items;
	size_t next;
	size_t count;
	size_t capacity;
	uint64_t due; /* no other process moves before then, so an earlier move need not wait */
};

void moves_grow(struct moves *moves);

static inline struct move *moves_add(struct moves *moves, uint64_t time, int64_t bytes)
{
	if (G_UNLIKELY(!moves->items || moves->count == moves->capacity))
		moves_grow(moves);
	moves->items[moves->count] = (struct move){ .time = time, .bytes = bytes };
	return &moves->items[moves->count++];
}

static inline void move_usage_levels(struct job *job, struct job_usage *usage, uint64_t time,
				     int64_t bytes)
{
	level_add(&job->level, time, bytes);
	level_add(&job->path_levels[usage->path], time, bytes);
	level_add(&usage->level, time, bytes);
}

static inline void move_site_levels(struct job_site *site, uint64_t time, int regions,
				    int64_t bytes)
{
	level_add(&site->regions, time, regions);
	level_add(&site->bytes, time, bytes);
}

static inline bool moves_is_due(const struct moves *moves, uint64_t time)
{
	return !moves->count && time < moves->due;
}

static inline void moves_add_usage(struct moves *moves, struct job_usage *usage, uint64_t time,
				   int64_t bytes)
{
	if (moves_is_due(moves, time))
		move_usage_levels(moves->process->job, usage, time, bytes);
	else
		moves_add(moves, time, bytes)->usage = usage;
}

static inline void moves_add_site(struct moves *moves, struct job_site *site, uint64_t time,
				  int regions, int64_t bytes)
{
	if (moves_is_due(moves, time)) {
		move_site_levels(site, time, regions, bytes);
		return;
	}

	struct move *move = moves->count ? &moves->items[moves->count - 1] : NULL;

	/* Most calls move a usage and then a site by the same bytes. */
	if (!move || move->site || move->time != time || move->bytes != bytes)
		move = moves_add(moves, time, bytes);
	move->site = site;
	move->regions = regions;
}

/* Makes the oldest moves, up to the first that is later than `until`. After the last, `count` is 0.
 */
void moves_make(struct moves *moves, struct job *job, uint64_t until);

#endif
