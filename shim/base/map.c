#include "map.h"

#include "heap.h"
#include "mrtrace/inlining.h"

enum { FIRST_CAPACITY = 64 };

static MRT_SELDOM bool grow(struct mrt_map *map)
{
	struct mrt_map larger = {
		.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY,
		.count = map->count,
	};

	larger.slots = mrt_alloc(larger.capacity * sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*mrt_map_slot(&larger, map->slots[i].key) = map->slots[i];
	mrt_map_clear(map);
	*map = larger;
	return true;
}

bool mrt_map_put(struct mrt_map *map, uint64_t key, void *value)
{
	if (map->count >= map->capacity / 2 && !grow(map))
		return false;

	struct mrt_map_slot *slot = mrt_map_slot(map, key);

	map->count += !slot->value;
	*slot = (struct mrt_map_slot){ key, value };
	return true;
}

void mrt_map_remove(struct mrt_map *map, uint64_t key)
{
	if (!map->count)
		return;

	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(mrt_map_slot(map, key) - map->slots);

	if (!map->slots[hole].value)
		return;
	/* Move up each later entry that the hole would cut off from its home slot. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - mrt_map_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
}

void mrt_map_clear(struct mrt_map *map)
{
	mrt_free(map->slots, map->capacity * sizeof(*map->slots));
	*map = (struct mrt_map){ 0 };
}
