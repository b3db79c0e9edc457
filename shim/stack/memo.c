/*
 * A return address fixes the layout of its frame, and so the slot of the next one. A memo lists
 * those slots with what they held. They are offsets from the stack pointer, so one memo serves
 * every thread, and the processor can load them all at once. They are compared in order, so none is
 * read unless all before it say that it is there.
 *
 * A frame that is found by its frame pointer may change in size. There the memo has an anchor: if
 * the pointer is not where it was, all later slots have moved by as much.
 *
 * Memos form a tree. Where a stack parts from one memo, the index and the return address found
 * there lead to the memo that has the same checks up to that point.
 */
#include "memo.h"

#include "shim/base/heap.h"
#include "shim/base/lock.h"
#include "shim/base/map.h"

/*
 * A check is one word: 48 bits of what is expected, the slot's offset in words, and a flag for an
 * anchor, which expects an offset in bytes.
 */
enum { VALUE_SHIFT = 16, OFFSET_MASK = 0xfffe, ANCHOR = 1 };

/*
 * More memos than this miss the processor's caches, and then unwinding is quicker. A program that
 * keeps coming with other stacks has moved on, and the memos start over.
 */
enum { MAX_MEMOS = 4096, MAX_REFUSED = 64 * MAX_MEMOS };

/* Where a stack parts from a memo. A root has no memo, and the caller's pc as its value. */
struct fork {
	const struct memo *memo;
	size_t index;
	uintptr_t value;
};

struct memo {
	const struct memo *parent;
	struct memo *successor; /* the one found after this one last time: programs loop */
	struct mrt_stack *stack;
	uintptr_t pc;
	uint16_t fork_index;
	uint16_t count;
	uint16_t first_anchor;	 /* or `count` */
	bool anchored_by_caller; /* the first anchor is in no slot, but the caller's fp */
	uint64_t checks[];
};

static struct mrt_map memos;
static unsigned int era; /* ends when the memos are forgotten */
static MRT_THREAD_LOCAL struct memo *latest;
static MRT_THREAD_LOCAL unsigned int latest_era;
static struct fork dead_end;
static size_t refused;

static uint64_t key_of(struct fork fork)
{
	uint64_t place = ((uintptr_t)fork.memo << 8) + fork.index;

	return place * UINT64_C(0xff51afd7ed558ccd) ^ MRT_FRAME_OFFSET(fork.value);
}

static const uintptr_t *slot_at(size_t offset, uintptr_t origin)
{
	return (const uintptr_t *)(origin + offset * (sizeof(uintptr_t) / 2));
}

static const uintptr_t *slot_of(uint64_t check, uintptr_t origin)
{
	return slot_at(check & OFFSET_MASK, origin);
}

/* The index of the first return address from `index` on that differs, or `end`. */
MRT_READS_STACK static inline size_t compare(const uint64_t *checks, size_t index, size_t end,
					     uintptr_t origin)
{
#pragma GCC unroll 4
	for (; index < end; index++) {
		uint16_t offset = (uint16_t)checks[index];

		if ((*slot_at(offset, origin) << VALUE_SHIFT | offset) != checks[index])
			break;
	}
	return index;
}

/* The same where there may be anchors, which takes twice as long. */
MRT_READS_STACK static inline size_t compare_anchored(const uint64_t *checks, size_t index,
						      size_t end, uintptr_t *origin)
{
	/* Both kinds of check take one path while they hold. */
	uintptr_t relative_to[] = { 0, [ANCHOR] = *origin };

#pragma GCC unroll 4
	for (; index < end; index++) {
		uint64_t check = checks[index];
		uintptr_t moved = *slot_of(check, *origin) - (check >> VALUE_SHIFT);

		if (__builtin_expect(!((moved - relative_to[check & ANCHOR]) << VALUE_SHIFT), true))
			continue;
		if (!(check & ANCHOR))
			break;
		*origin = relative_to[ANCHOR] = moved;
	}
	return index;
}

static inline size_t follow(const struct memo *memo, size_t index, const struct mrt_caller *caller,
			    uintptr_t *origin)
{
	if (index <= memo->first_anchor) {
		index = compare(memo->checks, index, memo->first_anchor, *origin);
		if (index < memo->first_anchor || index == memo->count)
			return index;
		if (memo->anchored_by_caller)
			*origin = caller->fp - (memo->checks[index++] >> VALUE_SHIFT);
	}
	return compare_anchored(memo->checks, index, memo->count, origin);
}

MRT_READS_STACK static struct memo *search(const struct mrt_caller *caller)
{
	struct fork fork = { .value = caller->pc };
	uintptr_t origin = caller->sp;

	for (;;) {
		struct memo *memo = mrt_map_get(&memos, key_of(fork));

		if (!memo || memo->parent != fork.memo || memo->fork_index != fork.index)
			break;
		/* The two may have been made with frames of different sizes below this slot. */
		if (fork.memo)
			origin += (uintptr_t)slot_of(fork.memo->checks[fork.index], origin) -
				  (uintptr_t)slot_of(memo->checks[fork.index], origin);

		size_t index = follow(memo, fork.index, caller, &origin);

		if (index == memo->count)
			return memo;
		fork = (struct fork){ memo, index, *slot_of(memo->checks[index], origin) };
	}
	dead_end = fork;
	return NULL;
}

struct mrt_stack *mrt_memo_find(const struct mrt_caller *caller)
{
	struct memo *previous = latest_era == era ? latest : NULL;
	struct memo *memo = previous ? previous->successor : NULL;
	uintptr_t origin = caller->sp;

	if (!memo || memo->pc != caller->pc || follow(memo, 0, caller, &origin) != memo->count) {
		memo = search(caller);
		if (!memo)
			return NULL;
		if (previous)
			previous->successor = memo;
	}
	latest = memo;
	latest_era = era;
	return memo->stack;
}

static size_t memo_size(size_t count)
{
	return sizeof(struct memo) + count * sizeof(uint64_t);
}

/* False if a read lies further up the stack than a check can say. */
static bool encode(const struct mrt_walk *walk, uintptr_t sp, struct memo *memo)
{
	for (uint16_t i = 0; i < memo->count; i++) {
		const struct mrt_stack_read *read = &walk->reads[i];
		uintptr_t offset = read->slot ? (read->slot - sp) / (sizeof(uintptr_t) / 2) : 0;

		if (offset > OFFSET_MASK || (read->is_anchor && read->value < sp))
			return false;
		if (read->is_anchor && i < memo->first_anchor) {
			memo->first_anchor = i;
			memo->anchored_by_caller = !read->slot;
		}
		memo->checks[i] = read->is_anchor
					  ? (read->value - sp) << VALUE_SHIFT | offset | ANCHOR
					  : read->value << VALUE_SHIFT | offset;
	}
	return true;
}

void mrt_memo_add(const struct mrt_caller *caller, const struct mrt_walk *walk,
		  struct mrt_stack *stack)
{
	if (memos.count == MAX_MEMOS) {
		if (++refused == MAX_REFUSED)
			mrt_memo_forget();
		return;
	}

	uint16_t count = (uint16_t)walk->read_count;
	uint64_t key = key_of(dead_end);
	struct memo *memo = mrt_map_get(&memos, key) ? NULL : mrt_alloc(memo_size(count));

	if (!memo)
		return;
	*memo = (struct memo){ .parent = dead_end.memo,
			       .stack = stack,
			       .pc = caller->pc,
			       .fork_index = (uint16_t)dead_end.index,
			       .count = count,
			       .first_anchor = count };
	if (!encode(walk, caller->sp, memo) || !mrt_map_put(&memos, key, memo))
		mrt_free(memo, memo_size(count));
}

void mrt_memo_forget(void)
{
	for (size_t i = 0; i < memos.capacity; i++) {
		struct memo *memo = memos.slots[i].value;

		if (memo)
			mrt_free(memo, memo_size(memo->count));
	}
	mrt_map_clear(&memos);
	era++;
	refused = 0;
}
