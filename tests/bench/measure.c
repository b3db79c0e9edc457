/*
 * bench_measure RUNS PRELOAD COMMAND...: prints the median nanoseconds and the peak bytes of a
 * command, whose output it discards. PRELOAD may be empty.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

enum { MAX_RUNS = 1000 };

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
	size_t runs = argc > 3 ? strtoul(argv[1], NULL, 0) : 0;
	posix_spawn_file_actions_t actions;
	double times[MAX_RUNS];
	struct rusage usage;

	if (!runs || runs > MAX_RUNS)
		errx(2, "usage: bench_measure RUNS PRELOAD COMMAND...");
	setenv("LD_PRELOAD", argv[2], 1);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	for (size_t i = 0; i < runs; i++) {
		double start = now_ns();
		int status;
		pid_t child;

		if (posix_spawnp(&child, argv[3], &actions, NULL, argv + 3, environ) ||
		    waitpid(child, &status, 0) < 0 || status)
			errx(1, "%s failed", argv[3]);
		times[i] = now_ns() - start;
	}
	qsort(times, runs, sizeof(*times), compare);
	getrusage(RUSAGE_CHILDREN, &usage);
	printf("%.0f %ld\n", times[runs / 2], usage.ru_maxrss * 1024);
	return 0;
}
