#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "hazard.h"

enum { CROWD = 64, PAIRS_EACH = 50 };

static pthread_barrier_t start_line;

static void *join(pthread_t thread)
{
	void *result;

	REQUIRE(pthread_join(thread, &result) == 0);
	return result;
}

static void *race(void *number)
{
	pthread_barrier_wait(&start_line);
	for (int i = 0; i < PAIRS_EACH; i++)
		acquire_and_release_below((uintptr_t)number, (uintptr_t)number % 16);
	return NULL;
}

/* Thread N registers N bytes. */
static void crowd(size_t unused)
{
	pthread_t threads[CROWD];

	pthread_barrier_init(&start_line, NULL, CROWD);
	for (uintptr_t i = 0; i < CROWD; i++)
		REQUIRE(pthread_create(&threads[i], NULL, race, (void *)(i + 1)) == 0);
	for (int i = 0; i < CROWD; i++)
		join(threads[i]);
}

static void succeed_and_fail(void)
{
	acquire_and_release(1);
	be_refused(2);
}

static void *on_small_stack(void *unused)
{
	succeed_and_fail();
	return NULL;
}

static void smallest_stack(size_t unused)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	REQUIRE(pthread_create(&thread, &attributes, on_small_stack, NULL) == 0);
	join(thread);
}

/* A user-level thread, whose stack of `size` bytes lies between two guard pages. */
static void coroutine(size_t size)
{
	size_t guard = 64 << 10;
	char *area = mmap(NULL, size + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t caller, callee;

	REQUIRE(mprotect(area + guard, size, PROT_READ | PROT_WRITE) == 0);
	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = area + guard, .ss_size = size };
	callee.uc_link = &caller;
	makecontext(&callee, succeed_and_fail, 0);
	REQUIRE(swapcontext(&caller, &callee) == 0);
	munmap(area, size + 2 * guard);
}

static void release_region(void *region)
{
	release(region);
}

static void *call_with_cancel_pending(void *returned)
{
	pthread_cancel(pthread_self());
	pthread_cleanup_push(release_region, acquire(3));
	succeed_and_fail();
	*(int *)returned = 1;
	pthread_testcancel();
	pthread_cleanup_pop(0);
	return NULL;
}

/* The library's calls are no cancellation points, so the shim must add none. */
static void cancel_pending(size_t unused)
{
	pthread_t thread;
	int returned = 0;

	REQUIRE(pthread_create(&thread, NULL, call_with_cancel_pending, &returned) == 0);
	REQUIRE(join(thread) == PTHREAD_CANCELED);
	REQUIRE(returned);
}

static void *hang_in_library(void *unused)
{
	pthread_cleanup_push(release_region, acquire(1));
	setenv("STANDIN_NIC", "hang=reg", 1);
	pthread_cancel(pthread_self());
	acquire(2);
	pthread_cleanup_pop(0);
	return NULL;
}

/* The thread is unwound through the shim's frames, and its cleanup makes another call. */
static void cancel_inside(size_t unused)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, hang_in_library, NULL) == 0);
	REQUIRE(join(thread) == PTHREAD_CANCELED);
	unsetenv("STANDIN_NIC");
}

static sigjmp_buf timed_out;

static void give_up(int signal)
{
	siglongjmp(timed_out, 1);
}

/* Times a hanging call out, and goes on from deeper in the stack. */
static void jump_out(size_t unused)
{
	REQUIRE(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = give_up }, NULL) == 0);
	setenv("STANDIN_NIC", "signal=reg", 1);
	if (!sigsetjmp(timed_out, 1))
		acquire(1);
	unsetenv("STANDIN_NIC");
	acquire_and_release_below(2, 4);
}

static void *outlive(void *main_thread)
{
	join((pthread_t)main_thread);
	/* The kernel takes the thread's memory map away a moment after it can be joined. */
	while (access("/proc/self/exe", F_OK) == 0)
		usleep(1000);
	be_refused_at("a constant", 1);
	return NULL;
}

static void main_thread_exits(size_t unused)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, outlive, (void *)pthread_self()) == 0);
	pthread_exit(NULL);
}

static void *leave_to_destructor(void *key)
{
	pthread_setspecific(*(pthread_key_t *)key, acquire(1));
	return NULL;
}

static void thread_destructors(size_t threads)
{
	pthread_key_t key;
	pthread_t thread;

	acquire_and_release(2); /* any key of the shim's now comes before ours */
	REQUIRE(pthread_key_create(&key, release_region) == 0);
	while (threads--) {
		REQUIRE(pthread_create(&thread, NULL, leave_to_destructor, &key) == 0);
		join(thread);
	}
}

static _Noreturn void *call_for_ever(void *started)
{
	acquire_and_release(1);
	pthread_barrier_wait(started);
	for (;;)
		acquire_and_release(1);
}

/* Leaves threads that are still calling while the process exits. */
static void busy_threads(size_t count)
{
	pthread_t thread;

	pthread_barrier_init(&start_line, NULL, count + 1);
	while (count--)
		REQUIRE(pthread_create(&thread, NULL, call_for_ever, &start_line) == 0);
	pthread_barrier_wait(&start_line);
}

static void ignore(int signal)
{
}

/* As a sampling profiler does: from here on, system calls may fail with EINTR. */
static void interruptions(size_t microseconds)
{
	struct timeval period = { .tv_usec = (long)microseconds };

	REQUIRE(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL) == 0);
	REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL) == 0);
}

const struct hazard thread_hazards[] = {
	{ "crowd", crowd },
	{ "smallest-stack", smallest_stack },
	{ "coroutine", coroutine },
	{ "cancel-pending", cancel_pending },
	{ "cancel-inside", cancel_inside },
	{ "jump-out", jump_out },
	{ "main-thread-exits", main_thread_exits },
	{ "thread-destructors", thread_destructors },
	{ "busy-threads", busy_threads },
	{ "interruptions", interruptions },
	{ 0 },
};
