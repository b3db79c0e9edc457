/* Remembered stacks: a stack that was unwound once is recognised by its return addresses. */
#ifndef SHIM_STACK_MEMO_H
#define SHIM_STACK_MEMO_H

#include "walk.h"

/* The stack that a fresh unwind would give, or NULL. Reads only what that unwind would read. */
struct mrt_stack *mrt_memo_find(const struct mrt_caller *caller);

/* Remembers the repeatable walk of a caller that mrt_memo_find has just failed to find. */
void mrt_memo_add(const struct mrt_caller *caller, const struct mrt_walk *walk,
		  struct mrt_stack *stack);

void mrt_memo_forget(void);

#endif
