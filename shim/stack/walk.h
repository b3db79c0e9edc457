/* A fresh unwind, which also tells which words of the stack decided it. */
#ifndef SHIM_STACK_WALK_H
#define SHIM_STACK_WALK_H

#include <stdbool.h>
#include <stddef.h>

#include "stack.h"

/* For code that reads the frames of other functions. */
#define MRT_READS_STACK __attribute__((no_sanitize("address", "thread")))

struct mrt_stack_read {
	uintptr_t slot; /* 0 for the caller's frame pointer register */
	uintptr_t value;
	bool is_anchor; /* a frame pointer that later slots go by; otherwise a return address */
};

struct mrt_walk {
	uint64_t frames[MRT_MAX_FRAMES];
	size_t depth;
	/*
	 * Whether any stack that starts at the same instruction and has the same return addresses
	 * in `reads` has the same frames, and can be read that far. Only then is `reads` complete.
	 */
	bool repeatable;
	struct mrt_stack_read reads[2 * MRT_MAX_FRAMES];
	size_t read_count;
};

/* Stops at a frame without unwind information. Reads no address that cannot be read. */
void mrt_walk_stack(const struct mrt_caller *caller, struct mrt_walk *walk);

/* Whether the stack can be followed up to `sp`, or its end, without a frame of the shim. */
bool mrt_walk_avoids_shim(const struct mrt_caller *caller, uintptr_t sp, struct mrt_walk *walk);

/* Forgets what it has learnt about return addresses. */
void mrt_walk_forget(void);

#endif
