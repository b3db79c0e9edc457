/*
 * bench_capture backtrace|unnamed|named: prints the nanoseconds for a stack of 25 frames that has
 * not been seen: first of return addresses that are all new, then of known ones in a new order.
 */
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "harness/random.h"
#include "shim/stack/stack.h"

enum { FUNCTIONS = 1024, OWN_FRAMES = 20, NEW_ORDERS = 5000 };

typedef void hop(const uint16_t *route, int left);
extern hop *const hops[FUNCTIONS];

static const char *method;
static double spent;

__attribute__((noinline)) static void take_stack(void)
{
	static void *addresses[MRT_MAX_FRAMES];
	struct mrt_caller caller = MRT_CALLER();
	double start = now_ns();

	if (*method == 'b') {
		backtrace(addresses, MRT_MAX_FRAMES);
	} else {
		const struct mrt_frames *frames = &mrt_stack_capture(&caller)->event.frames;

		for (size_t i = 0; *method == 'n' && i < frames->count; i++)
			mrt_symbol_of(((const uint64_t *)frames->items)[i]);
	}
	spent += now_ns() - start;
}

#define TIMES_4(X, name) X(name##0) X(name##1) X(name##2) X(name##3)
#define TIMES_16(X, name) \
	TIMES_4(X, name##0) TIMES_4(X, name##1) TIMES_4(X, name##2) TIMES_4(X, name##3)
#define TIMES_64(X, name) \
	TIMES_16(X, name##0) TIMES_16(X, name##1) TIMES_16(X, name##2) TIMES_16(X, name##3)
#define TIMES_256(X, name) \
	TIMES_64(X, name##0) TIMES_64(X, name##1) TIMES_64(X, name##2) TIMES_64(X, name##3)
#define EACH_HOP(X) TIMES_256(X, hop0) TIMES_256(X, hop1) TIMES_256(X, hop2) TIMES_256(X, hop3)

#define DEFINE(name) \
	void name(const uint16_t *route, int left) \
	{ \
		(left ? hops[*route] : last_hop)(route + 1, left - 1); \
		__asm__ volatile("# " #name); \
	}
#define LIST(name) name,

static void last_hop(const uint16_t *route, int left)
{
	(void)route, (void)left;
	take_stack();
	STAY();
}

EACH_HOP(DEFINE)
hop *const hops[FUNCTIONS] = { EACH_HOP(LIST) };

static double time_stacks(size_t count, bool new_addresses)
{
	struct random random = { 1 };
	uint16_t route[OWN_FRAMES];

	spent = 0;
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < OWN_FRAMES; j++)
			route[j] = (uint16_t)(new_addresses ? i * OWN_FRAMES + j
							    : random_below(&random, FUNCTIONS));
		hops[route[0]](route + 1, OWN_FRAMES - 1);
	}
	return spent / (double)count;
}

int main(int argc, char **argv)
{
	method = argc == 2 ? argv[1] : "unnamed";
	mrt_stack_libraries_changed();
	take_stack(); /* backtrace loads its unwinder */
	printf("%.0f ", time_stacks(FUNCTIONS / OWN_FRAMES, true));
	printf("%.0f\n", time_stacks(NEW_ORDERS, false));
	return 0;
}
