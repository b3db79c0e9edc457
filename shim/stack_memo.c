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
#include "stack_memo.h"

#include "heap.h"
#include "map.h"

/*
 * A check is one word: 48 bits of what is expected, a flag, and the slot's offset in words.
 * An anchor expects an offset in bytes.
 */
enum { VALUE_SHIFT = 16, ANCHOR = 1 << 15, CALLERS_FP = ANCHOR - 1, OFFSET_MASK = ANCHOR - 1 };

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
	uint32_t fork_index;
	uint32_t count;
	uint64_t checks[];
};

static struct mrt_map memos;
static struct memo *latest;
static struct fork dead_end;

static uint64_t key_of(struct fork fork)
{
	uint64_t place = ((uintptr_t)fork.memo << 8) + fork.index;

	return place * UINT64_C(0xff51afd7ed558ccd) ^ MRT_FRAME_OFFSET(fork.value);
}

static const uintptr_t *slot_of(uint64_t check, uintptr_t origin)
{
	return (const uintptr_t *)origin + (check & OFFSET_MASK);
}

/* The index of the first check from `index` on that fails, or the count. */
MRT_READS_STACK static inline size_t follow(const struct memo *memo, size_t index,
					    const struct mrt_caller *caller, uintptr_t *origin)
{
	for (; index < memo->count; index++) {
		uint64_t check = memo->checks[index];
		const uintptr_t *slot = slot_of(check, *origin);

		if (!(check & ANCHOR)) {
			if (__builtin_expect((*slot << VALUE_SHIFT ^ check) >= ANCHOR, false))
				break;
			continue;
		}

		uintptr_t pointer = (check & OFFSET_MASK) == CALLERS_FP ? caller->fp : *slot;

		if (__builtin_expect(pointer != *origin + (check >> VALUE_SHIFT), false)) {
			/* Hides the value, so that this stays a branch that later loads need not
			 * await. */
			__asm__ volatile("" : "+r"(pointer));
			*origin = pointer - (check >> VALUE_SHIFT);
		}
	}
	return index;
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
	struct memo *memo = latest ? latest->successor : NULL;
	uintptr_t origin = caller->sp;

	if (!memo || memo->pc != caller->pc || follow(memo, 0, caller, &origin) != memo->count) {
		memo = search(caller);
		if (!memo)
			return NULL;
		if (latest)
			latest->successor = memo;
	}
	latest = memo;
	return memo->stack;
}

static size_t memo_size(size_t count)
{
	return sizeof(struct memo) + count * sizeof(uint64_t);
}

/* False if the read lies further up the stack than a check can say. */
static bool encode(const struct mrt_stack_read *read, uintptr_t sp, uint64_t *check)
{
	uintptr_t offset = read->slot ? (read->slot - sp) / sizeof(uintptr_t) : CALLERS_FP;

	*check = read->is_anchor ? (read->value - sp) << VALUE_SHIFT | ANCHOR | offset
				 : read->value << VALUE_SHIFT | offset;
	return (!read->slot || offset < CALLERS_FP) && (!read->is_anchor || read->value >= sp);
}

void mrt_memo_add(const struct mrt_caller *caller, const struct mrt_walk *walk,
		  struct mrt_stack *stack)
{
	if (mrt_map_get(&memos, key_of(dead_end)))
		return;

	struct memo *memo = mrt_alloc(memo_size(walk->read_count));
	bool encoded = true;

	if (!memo)
		return;
	*memo = (struct memo){ .parent = dead_end.memo,
			       .stack = stack,
			       .pc = caller->pc,
			       .fork_index = (uint32_t)dead_end.index,
			       .count = (uint32_t)walk->read_count };
	for (size_t i = 0; i < walk->read_count; i++)
		encoded &= encode(&walk->reads[i], caller->sp, &memo->checks[i]);
	if (!encoded || !mrt_map_put(&memos, key_of(dead_end), memo))
		mrt_free(memo, memo_size(memo->count));
}

void mrt_memo_forget(void)
{
	for (size_t i = 0; i < memos.capacity; i++) {
		struct memo *memo = memos.slots[i].value;

		if (memo)
			mrt_free(memo, memo_size(memo->count));
	}
	mrt_map_clear(&memos);
	latest = NULL;
}
