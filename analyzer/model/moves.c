#include "model/moves.h"

static struct move *add(struct moves *moves, uint64_t time, int64_t bytes)
{
	if (moves->count + 1 >= moves->capacity) {
		moves->capacity = MAX(2 * moves->capacity, 16);
		moves->items = g_renew(struct move, moves->items, moves->capacity);
	}
	moves->items[moves->count] = (struct move){ .time = time, .bytes = bytes };
	return &moves->items[moves->count++];
}

void moves_add_usage(struct moves *moves, struct job_usage *usage, uint64_t time, int64_t bytes)
{
	add(moves, time, bytes)->usage = usage;
}

void moves_add_site(struct moves *moves, struct job_site *site, uint64_t time, int regions,
		    int64_t bytes)
{
	struct move *move = moves->count ? &moves->items[moves->count - 1] : NULL;

	/* Most calls move a usage and then a site by the same bytes. */
	if (!move || move->site || move->time != time || move->bytes != bytes)
		move = add(moves, time, bytes);
	move->site = site;
	move->regions = regions;
}

void moves_make_next(struct moves *moves, struct job *job)
{
	const struct move *move = &moves->items[moves->next];

	/* Thousands of other processes may take their turn before this one's next. */
	__builtin_prefetch(&move[1].regions);
	if (move->usage) {
		level_add(&job->level, move->time, move->bytes);
		level_add(&job->path_levels[move->usage->path], move->time, move->bytes);
		level_add(&move->usage->level, move->time, move->bytes);
	}
	if (move->site) {
		level_add(&move->site->regions, move->time, move->regions);
		level_add(&move->site->bytes, move->time, move->bytes);
	}
	if (++moves->next == moves->count)
		moves->next = moves->count = 0;
}

void moves_clear(struct moves *moves)
{
	g_free(moves->items);
	*moves = (struct moves){ 0 };
}
