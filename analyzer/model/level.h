/* A quantity that rises and falls, with its peak and, in bounded memory, its history. */
#ifndef ANALYZER_MODEL_LEVEL_H
#define ANALYZER_MODEL_LEVEL_H

#include <glib.h>
#include <stdint.h>

enum { LEVEL_COARSE = 32, LEVEL_FINE = 1024 };

/* All zero is a level without a series. */
struct level {
	int64_t value;
	int64_t ceiling;   /* up to which it can rise without a new peak or last point */
	uint64_t step_end; /* of the last point */
	uint64_t peak;
	uint64_t peak_time; /* when it was first reached */
	/* The series: the highest value in each step since the first change. Steps double as
	 * needed. */
	uint64_t *points;
	uint64_t origin;
	uint16_t capacity; /* LEVEL_COARSE or LEVEL_FINE, set before the first change */
	uint16_t used;
	uint8_t step_bits;
};

/* Private: carries the present value forward to the step that holds `time`. */
void level_extend(struct level *level, uint64_t time);
/* Private: takes note of a value above the ceiling. */
void level_rise(struct level *level, uint64_t time);

static inline void level_add(struct level *level, uint64_t time, int64_t growth)
{
	if (G_UNLIKELY(time >= level->step_end))
		level_extend(level, time);
	level->value = (int64_t)((uint64_t)level->value + (uint64_t)growth);
	if (G_UNLIKELY(level->value > level->ceiling))
		level_rise(level, time);
}

/* The highest value from `from` up to `to`, as exactly as the series knows. 0 before it began. */
uint64_t level_highest(const struct level *level, uint64_t from, uint64_t to);
/* The end of the step in which it last changed. It has a series. */
uint64_t level_last_change(const struct level *level);
void level_clear(struct level *level);

#endif
