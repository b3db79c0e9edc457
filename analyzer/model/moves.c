#include "model/moves.h"

void moves_grow(struct moves *moves)
{
	moves->capacity = MAX(2 * moves->capacity, 16);
	moves->items = g_renew(struct move, moves->items, moves->capacity);
}

void moves_make(struct moves *moves, struct job *job, uint64_t until)
{
	for (size_t i = moves->next; i < moves->count; i++) {
		const struct move move = moves->items[i];

		if (move.time > until) {
			/* Thousands of other processes may take their turn first. */
			__builtin_prefetch(&moves->items[MIN(i + 2, moves->count - 1)]);
			moves->next = i;
			return;
		}
		if (move.usage) {
			level_add(&job->level, move.time, move.bytes);
			level_add(&job->path_levels[move.usage->path], move.time, move.bytes);
			level_add(&move.usage->level, move.time, move.bytes);
		}
		if (move.site) {
			level_add(&move.site->regions, move.time, move.regions);
			level_add(&move.site->bytes, move.time, move.bytes);
		}
	}
	moves->next = moves->count = 0;
}
