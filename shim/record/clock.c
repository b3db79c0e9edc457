/*
 * clock_gettime would be a third of a call's overhead. Where the kernel itself trusts the cycle
 * counter, the time between readings of the monotonic clock is counted in cycles.
 */
#include "clock.h"

#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "mrtrace/host.h"
#include "mrtrace/inlining.h"
#include "shim/base/lock.h"

enum {
	CALIBRATION_NS = 2 * 1000 * 1000,
	LONGEST_COUNT = 1 << 20, /* cycles; keeps the error below a microsecond */
	RATE_SHIFT = 32,
};

struct reading {
	uint64_t cycles;
	uint64_t ns;
};

static struct {
	struct reading latest;
	uint64_t rate;	     /* ns per cycle, in fixed point */
	uint64_t countable;  /* cycles after `latest`; 0 until the rate is known */
	struct reading base; /* where the next rate is measured from */
	uint64_t wall_offset;
	bool has_counter;
} state;

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t mrt_clock_wall(void)
{
	return read_clock(CLOCK_REALTIME);
}

uint64_t mrt_clock_monotonic(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static uint64_t read_cycles(void)
{
#ifdef __x86_64__
	return state.has_counter ? __builtin_ia32_rdtsc() : 0;
#else
	return 0;
#endif
}

static void start(void)
{
	MRT_AS_GUEST;
	char source[16];

	mrt_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
		      sizeof(source));
	state.has_counter = !strcmp(source, "tsc\n");
	state.wall_offset = mrt_clock_wall() - mrt_clock_monotonic();
}

static MRT_APART uint64_t read_afresh(void)
{
	enum { UNDISTURBED_CYCLES = 1000 };

	if (!state.wall_offset)
		start();

	uint64_t before = read_cycles();
	uint64_t ns = state.wall_offset + mrt_clock_monotonic();
	struct reading now = { read_cycles(), ns };

	/* A thread that was preempted between the two has no pair to count from. */
	if (!state.has_counter || now.cycles - before > UNDISTURBED_CYCLES)
		return ns;
	state.latest = now;
	if (now.ns - state.base.ns < CALIBRATION_NS)
		return ns;
	if (state.base.ns && now.cycles > state.base.cycles &&
	    now.ns - state.base.ns < UINT64_C(1) << (64 - RATE_SHIFT)) {
		state.rate =
			((now.ns - state.base.ns) << RATE_SHIFT) / (now.cycles - state.base.cycles);
		state.countable = LONGEST_COUNT;
	}
	state.base = now;
	return ns;
}

uint64_t mrt_clock_now(void)
{
	uint64_t cycles = state.countable ? read_cycles() - state.latest.cycles : 0;

	if (cycles < state.countable)
		return state.latest.ns + (cycles * state.rate >> RATE_SHIFT);
	return read_afresh();
}
