#include "stack.h"

#include <errno.h>
#include <string.h>

#include "memo.h"
#include "modules.h"
#include "mrtrace/inlining.h"
#include "shim/base/heap.h"
#include "shim/base/map.h"
#include "walk.h"

struct interned {
	struct mrt_stack stack;
	uint64_t frames[];
};

static struct mrt_map by_frames;
static struct mrt_map by_id;
static struct mrt_walk latest; /* too large for a thread's stack */

static uint64_t hash_frames(const struct mrt_walk *walk)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < walk->depth; i++)
		hash = (hash << 23 | hash >> 41) + walk->frames[i] * UINT64_C(0x9e3779b97f4a7c15);
	return hash;
}

static struct mrt_stack *intern(const struct mrt_walk *walk)
{
	size_t size = walk->depth * sizeof(*walk->frames);
	uint64_t key = hash_frames(walk);
	struct interned *entry;

	/* Stacks with one hash take the keys that follow it. */
	for (; (entry = mrt_map_get(&by_frames, key)); key++)
		if (entry->stack.event.frames.count == walk->depth &&
		    !memcmp(entry->frames, walk->frames, size))
			return &entry->stack;

	uint32_t id = (uint32_t)by_id.count + 1;

	entry = mrt_alloc(sizeof(*entry) + size);
	if (!entry || !mrt_map_put(&by_id, id, entry) || !mrt_map_put(&by_frames, key, entry)) {
		mrt_map_remove(&by_id, id);
		mrt_free(entry, sizeof(*entry) + size);
		return NULL;
	}
	memcpy(entry->frames, walk->frames, size);
	entry->stack.event =
		(struct mrt_stack_event){ id, { entry->frames, (uint16_t)walk->depth } };
	return &entry->stack;
}

static MRT_APART struct mrt_stack *capture_afresh(const struct mrt_caller *caller)
{
	int error = errno;

	mrt_walk_stack(caller, &latest);

	struct mrt_stack *stack = intern(&latest);

	if (stack && latest.repeatable)
		mrt_memo_add(caller, &latest, stack);
	errno = error;
	return stack;
}

struct mrt_stack *mrt_stack_capture(const struct mrt_caller *caller)
{
	struct mrt_stack *stack = mrt_memo_find(caller);

	return stack ? stack : capture_afresh(caller);
}

bool mrt_stack_has_left(const struct mrt_caller *caller, uintptr_t outer_sp)
{
	int error = errno;
	bool has_left = mrt_walk_avoids_shim(caller, outer_sp, &latest);

	errno = error;
	return has_left;
}

struct mrt_stack *mrt_stack_by_id(uint32_t id)
{
	struct interned *entry = mrt_map_get(&by_id, id);

	return entry ? &entry->stack : NULL;
}

MRT_SELDOM void mrt_stack_libraries_changed(void)
{
	int error = errno;

	if (mrt_objects_update()) {
		mrt_walk_forget();
		mrt_memo_forget();
	}
	errno = error;
}
