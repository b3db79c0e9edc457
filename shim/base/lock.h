/*
 * The one lock over the shim's state, and what each thread keeps for itself. Nothing that can wait
 * for the program is done under it: no real call, no malloc, no dlopen, no call into CUDA.
 *
 * dl_iterate_phdr is called only under it. glibc leaves that function's lock held in a child that
 * is forked meanwhile, where the next dlopen or exception would hang; forks wait for ours.
 */
#ifndef SHIM_BASE_LOCK_H
#define SHIM_BASE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "mrtrace/guest.h"

/* Any other model allocates on a thread's first use. */
#define MRT_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct mrt_thread {
	uintptr_t outer_sp; /* the stack pointer of the traced call that it is in, or 0 */
	void *outer_real;   /* the real function of that call */
	uint32_t id;
	bool holds_lock;
	bool is_forking;
	bool has_no_open_call; /* in the ledger; false also if that is not known */
};

extern MRT_THREAD_LOCAL struct mrt_thread mrt_thread;

void mrt_lock(void);
void mrt_unlock(void);

/*
 * False in a signal handler that has interrupted the shim, and in the rare child that was forked
 * while another thread was changing the shim's state. Their calls pass through untraced.
 */
bool mrt_lock_is_usable(void);

/* Keeps the state whole across fork. `in_child` is called there first, with the lock held. */
void mrt_lock_guard_forks(void (*in_child)(void));

/* Lets the children of _Fork and clone, which run no handlers, notice it. Needs the lock. */
void mrt_lock_notice_raw_forks(void);

#endif
