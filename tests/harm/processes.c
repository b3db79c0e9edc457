#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hazard.h"

enum { BYSTANDERS = 3, CHILD_LENGTH = 1000 };

static atomic_size_t pairs_allowed;
static atomic_bool finished;

static void await(pid_t child)
{
	int status;

	REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
	if (status)
		errx(126, "a child ended with status 0x%x", status);
}

static void *call_while_allowed(void *made)
{
	while (!finished) {
		size_t allowed = pairs_allowed;

		if (allowed && atomic_compare_exchange_weak(&pairs_allowed, &allowed, allowed - 1))
			acquire_and_release_below(1, ++*(atomic_size_t *)made % 32);
		else
			sched_yield();
	}
	return NULL;
}

/* Each fork comes early in a burst of 200 pairs by other threads. Child N registers 1000 + N. */
static void fork_amid_calls(size_t children)
{
	pthread_t threads[BYSTANDERS];
	atomic_size_t made = 0;

	for (int i = 0; i < BYSTANDERS; i++)
		REQUIRE(pthread_create(&threads[i], NULL, call_while_allowed, &made) == 0);
	for (size_t i = 0; i < children; i++) {
		pid_t child;

		pairs_allowed = 200;
		while (pairs_allowed > 195)
			sched_yield();
		if (!(child = fork())) {
			alarm(60);
			acquire_and_release(CHILD_LENGTH + i);
			_exit(0);
		}
		await(child);
		while (pairs_allowed)
			sched_yield();
	}
	finished = true;
	for (int i = 0; i < BYSTANDERS; i++)
		pthread_join(threads[i], NULL);
}

static void call_in_handler(void)
{
	acquire_and_release(7);
}

/* As UCX and libfabric have. */
static void fork_handlers(size_t unused)
{
	pthread_atfork(call_in_handler, call_in_handler, call_in_handler);
}

static void finish_child(pid_t child, size_t length)
{
	if (!child) {
		acquire_and_release(length);
		exit(0);
	}
	await(child);
}

static void plain_fork(size_t length)
{
	finish_child(fork(), length);
}

/* The later steps run in the child. */
static void fork_and_go_on(size_t unused)
{
	pid_t child = fork();

	if (child) {
		await(child);
		exit(0);
	}
}

/* As glibc's _Fork does, it runs no fork handlers. */
static void raw_fork(size_t length)
{
	finish_child((pid_t)syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L), length);
}

static char *const next_program[] = { "hazard", "open-files", "pair=2000", NULL };

static void execute(size_t unused)
{
	execvp(next_program[0], next_program);
	err(126, "exec");
}

static void spawn(size_t unused)
{
	pid_t child;

	REQUIRE(posix_spawnp(&child, next_program[0], NULL, NULL, next_program, environ) == 0);
	await(child);
}

/* The later steps run in the daemon, which keeps only its output. */
static void daemonise(size_t unused)
{
	int output = dup(STDOUT_FILENO);

	REQUIRE(daemon(0, 0) == 0);
	dup2(output, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
}

const struct hazard process_hazards[] = {
	{ "fork-amid-calls", fork_amid_calls },
	{ "fork-handlers", fork_handlers },
	{ "fork", plain_fork },
	{ "fork-and-go-on", fork_and_go_on },
	{ "raw-fork", raw_fork },
	{ "exec", execute },
	{ "spawn", spawn },
	{ "daemonise", daemonise },
	{ 0 },
};
