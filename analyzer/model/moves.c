#include "model/moves.h"

G_GNUC_NO_INLINE void moves_grow(struct moves *moves)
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
		if (move.usage)
			move_usage_levels(job, move.usage, move.time, move.bytes);
		if (move.site)
			move_site_levels(move.site, move.time, move.regions, move.bytes);
	}
	moves->next = moves->count = 0;
}
