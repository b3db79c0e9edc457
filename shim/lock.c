#include "lock.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "heap.h"

enum { FORK_WAIT_STEP_NS = 100 * 1000, FORK_WAIT_STEPS = 20000 };

MRT_THREAD_LOCAL struct mrt_thread mrt_thread;

static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static atomic_uint forks_under_way;
static volatile bool is_changing; /* as a forked child finds it, the state may be half updated */
static bool is_abandoned;
static bool *_Atomic is_own_memory; /* in a page that the kernel clears in a child */
static MRT_THREAD_LOCAL pid_t forking_process;
static void (*child_handler)(void);

static void after_fork_in_child(void)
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
	mutex = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	if (is_abandoned)
		return;
	mrt_thread.holds_lock = true;
	child_handler();
	mrt_thread.holds_lock = false;
}

/*
 * Holding the mutex across fork would deadlock with a library whose own fork handler waits for a
 * thread that is calling us. So other threads stand back of their own accord, and not for ever.
 */
static __attribute__((noinline)) void stand_back_for_fork(void)
{
	for (int step = 0; forks_under_way && step < FORK_WAIT_STEPS; step++) {
		pthread_mutex_unlock(&mutex);
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = FORK_WAIT_STEP_NS }, NULL);
		pthread_mutex_lock(&mutex);
	}
}

void mrt_lock(void)
{
	/* Another library's handler may call us in the child before ours has run. */
	if (mrt_thread.is_forking && getpid() != forking_process)
		after_fork_in_child();
	mrt_thread.holds_lock = true;
	pthread_mutex_lock(&mutex);
	if (atomic_load_explicit(&forks_under_way, memory_order_relaxed) && !mrt_thread.is_forking)
		stand_back_for_fork();
	is_changing = true;
}

void mrt_unlock(void)
{
	is_changing = false;
	pthread_mutex_unlock(&mutex);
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
