/* A program with its own allocator, which like jemalloc is locked by a fork handler. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hazard.h"

void *libc_malloc(size_t size) __asm__("__libc_malloc");

static pthread_mutex_t arena = PTHREAD_MUTEX_INITIALIZER;

static void lock_arena(void)
{
	pthread_mutex_lock(&arena);
}

static void unlock_arena(void)
{
	pthread_mutex_unlock(&arena);
}

__attribute__((visibility("default"))) void *malloc(size_t size)
{
	lock_arena();

	void *block = libc_malloc(size);

	unlock_arena();
	return block;
}

int main(void)
{
	alarm(60);
	pthread_atfork(lock_arena, unlock_arena, unlock_arena);
	acquire(1);

	pid_t child = fork();

	REQUIRE(child >= 0 && (!child || wait(NULL) == child));
	return 0;
}
