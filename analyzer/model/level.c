#include "model/level.h"

enum { FIRST_STEP_BITS = 10 };

static uint64_t height(const struct level *level)
{
	return (uint64_t)MAX(level->value, 0);
}

static void double_steps(struct level *level)
{
	for (unsigned int i = 0; i < level->used; i++)
		level->points[i / 2] =
			i % 2 ? MAX(level->points[i / 2], level->points[i]) : level->points[i];
	level->used = (uint16_t)((level->used + 1) / 2);
	level->step_bits++;
}

G_GNUC_NO_INLINE void level_extend(struct level *level, uint64_t time)
{
	level->step_end = UINT64_MAX;
	if (!level->capacity)
		return;
	if (!level->points) {
		level->points = g_new0(uint64_t, level->capacity);
		level->origin = time;
		level->step_bits = FIRST_STEP_BITS;
	}

	uint64_t age = MAX(time, level->origin) - level->origin;

	while (age >> level->step_bits >= level->capacity)
		double_steps(level);
	while (level->used <= age >> level->step_bits)
		level->points[level->used++] = height(level);
	level->step_end = level_last_change(level);
	level->ceiling = (int64_t)level->points[level->used - 1];
}

G_GNUC_NO_INLINE void level_rise(struct level *level, uint64_t time)
{
	level->ceiling = level->value;
	if (level->used)
		level->points[level->used - 1] = height(level);
	if (height(level) > level->peak) {
		level->peak = height(level);
		level->peak_time = time;
	}
}

uint64_t level_highest(const struct level *level, uint64_t from, uint64_t to)
{
	if (!level->points || MAX(from, to) < level->origin)
		return 0;

	uint64_t first = (MAX(from, level->origin) - level->origin) >> level->step_bits;
	uint64_t last = (MAX(from, to) - level->origin) >> level->step_bits;
	uint64_t highest = last >= level->used ? height(level) : 0;

	for (uint64_t i = first; i <= last && i < level->used; i++)
		highest = MAX(highest, level->points[i]);
	return highest;
}

uint64_t level_last_change(const struct level *level)
{
	return level->origin + ((uint64_t)level->used << level->step_bits);
}

void level_clear(struct level *level)
{
	g_free(level->points);
	*level = (struct level){ 0 };
}
