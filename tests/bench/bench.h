/* What the benchmark's programs share. */
#ifndef TESTS_BENCH_H
#define TESTS_BENCH_H

#include <stdlib.h>
#include <time.h>

static inline double now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Keeps the call before it from becoming a jump, which would leave no frame. */
#define STAY() __asm__ volatile("" ::: "memory")

#endif
