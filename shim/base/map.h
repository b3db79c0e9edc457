/* A hash table from 64-bit keys to pointers, on the shim's heap. A zeroed one is empty. */
#ifndef SHIM_BASE_MAP_H
#define SHIM_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mrt_map_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct mrt_map {
	struct mrt_map_slot *slots;
	size_t capacity; /* 0 or a power of two */
	size_t count;
};

static inline size_t mrt_map_home(const struct mrt_map *map, uint64_t key)
{
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);
}

/* The key's slot, or the free one that it would take. The map has a capacity. */
static inline struct mrt_map_slot *mrt_map_slot(const struct mrt_map *map, uint64_t key)
{
	size_t i = mrt_map_home(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static inline void *mrt_map_get(const struct mrt_map *map, uint64_t key)
{
	return map->count ? mrt_map_slot(map, key)->value : NULL;
}

/* Adds or replaces; false if there is no memory. `value` is not NULL. */
bool mrt_map_put(struct mrt_map *map, uint64_t key, void *value);
void mrt_map_remove(struct mrt_map *map, uint64_t key);
/* Frees the table but not the values, and leaves the map empty. */
void mrt_map_clear(struct mrt_map *map);

#endif
