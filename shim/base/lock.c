#include "lock.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "heap.h"
#include "mrtrace/inlining.h"

enum { NAP_NS = 50 * 1000, FORK_WAIT_NAPS = 20000 };
enum { PAUSES_PER_TRY = 128, TRIES_BEFORE_NAP = 16 };

MRT_THREAD_LOCAL struct mrt_thread mrt_thread;

static atomic_bool is_taken;
static atomic_uint forks_under_way;
static volatile bool is_changing; /* as a forked child finds it, the state may be half updated */
static bool is_abandoned;
static bool *_Atomic is_own_memory; /* in a page that the kernel clears in a child */
static MRT_THREAD_LOCAL pid_t forking_process;
static void (*child_handler)(void);

static MRT_SELDOM void after_fork_in_child(void)
{
	if (!mrt_thread.is_forking)
		return;
	mrt_thread.is_forking = false;
	mrt_thread.id = 0;
	forks_under_way = 0;
	if (is_own_memory)
		*is_own_memory = true;
	if (is_changing)
		is_abandoned = true;
	if (mrt_thread.holds_lock)
		return;
	is_taken = false;
	if (is_abandoned)
		return;
	mrt_thread.holds_lock = true;
	child_handler();
	mrt_thread.holds_lock = false;
}

static void nap(void)
{
	int error = errno;

	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	errno = error;
}

static void pause_processor(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#else
	__asm__ volatile("isb");
#endif
}

static bool try_to_take(void)
{
	return !atomic_exchange_explicit(&is_taken, true, memory_order_acquire);
}

static void give_up(void)
{
	atomic_store_explicit(&is_taken, false, memory_order_release);
}

/*
 * Nobody wakes a waiter, so giving the lock up is a plain store; a mutex would be a fifth of a
 * call's overhead. Waiters try seldom, since each try takes the state out of the holder's cache.
 */
static MRT_SELDOM void wait_and_take(void)
{
	for (int tries = 0; tries < TRIES_BEFORE_NAP; tries++) {
		for (int i = 0; i < PAUSES_PER_TRY; i++)
			pause_processor();
		if (try_to_take())
			return;
	}
	do
		nap();
	while (!try_to_take());
}

/*
 * Holding the lock across fork would deadlock with a library whose own fork handler waits for a
 * thread that is calling us. So other threads stand back of their own accord, and not for ever.
 */
static MRT_SELDOM void stand_back_for_fork(void)
{
	for (int naps = 0; forks_under_way && naps < FORK_WAIT_NAPS; naps++) {
		give_up();
		nap();
		wait_and_take();
	}
}

void mrt_lock(void)
{
	/* Another library's handler may call us in the child before ours has run. */
	if (mrt_thread.is_forking && getpid() != forking_process)
		after_fork_in_child();
	mrt_thread.holds_lock = true;
	atomic_signal_fence(memory_order_seq_cst);
	if (!try_to_take())
		wait_and_take();
	if (atomic_load_explicit(&forks_under_way, memory_order_relaxed) && !mrt_thread.is_forking)
		stand_back_for_fork();
	is_changing = true;
	atomic_signal_fence(memory_order_seq_cst);
}

void mrt_unlock(void)
{
	atomic_signal_fence(memory_order_seq_cst);
	is_changing = false;
	give_up();
	atomic_signal_fence(memory_order_seq_cst);
	mrt_thread.holds_lock = false;
}

bool mrt_lock_is_usable(void)
{
	const bool *is_own = is_own_memory;

	if (is_own && !*is_own) {
		mrt_thread.is_forking = true;
		after_fork_in_child();
	}
	return !mrt_thread.holds_lock && !is_abandoned;
}

static void before_fork(void)
{
	bool is_usable = mrt_lock_is_usable();

	forks_under_way++;
	forking_process = getpid();
	mrt_thread.is_forking = true;
	if (is_usable) {
		mrt_lock();
		mrt_unlock();
	}
}

static void after_fork_in_parent(void)
{
	mrt_thread.is_forking = false;
	forks_under_way--;
}

void mrt_lock_guard_forks(void (*in_child)(void))
{
	child_handler = in_child;
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void mrt_lock_notice_raw_forks(void)
{
	enum { WHOLE_PAGES = 64 << 10 };
	bool *page = mrt_alloc(WHOLE_PAGES);

	if (!page)
		return;
	syscall(SYS_madvise, page, WHOLE_PAGES, MADV_WIPEONFORK);
	*page = true;
	is_own_memory = page;
}
