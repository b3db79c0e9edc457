/*
 * loss-workload CALLS SLOTS STACK_BITS THREADS: each thread makes CALLS random registrations,
 * changes, releases and failing calls, on SLOTS regions and from 2^STACK_BITS call paths. Prints
 * its own account of them, and the growth of its memory over the second half of the calls.
 */
#include <pthread.h>

#include "harness/random.h"
#include "mrtrace/host.h"
#include "witness.h"

enum { LAST_LENGTH = 123456, MOST_THREADS = 8 };

static unsigned long calls, slots, stack_bits;
static atomic_ulong registrations, deregistrations, failures, live_bytes, peak_bytes;
static uint64_t halfway_kib;
static pthread_barrier_t halfway;
static char buffer[1];

static void add_bytes(unsigned long bytes)
{
	unsigned long now = atomic_fetch_add(&live_bytes, bytes) + bytes;

	if (now > peak_bytes)
		peak_bytes = now;
}

static void act(struct random *random, struct ibv_mr **slot)
{
	size_t length = 2 + 2 * random_below(random, 5000);

	if (random_one_in(random, 50)) {
		failures += !ibv_reg_mr(&witness_pd, buffer, 1, 0);
	} else if (!*slot) {
		*slot = ibv_reg_mr(&witness_pd, buffer, length, 0);
		registrations++;
		add_bytes(length);
	} else if (random_one_in(random, 8)) {
		add_bytes(length - (*slot)->length);
		ibv_rereg_mr(*slot, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, buffer, length, 0);
	} else {
		add_bytes(-(*slot)->length);
		ibv_dereg_mr(*slot);
		*slot = NULL;
		deregistrations++;
	}
}

/* Each bit picks one of two return addresses. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) void descend(struct random *random, struct ibv_mr **slot,
					      unsigned long bits)
{
	if (!bits) {
		act(random, slot);
	} else if (random_one_in(random, 2)) {
		descend(random, slot, bits - 1);
		__asm__ volatile("nop");
	} else {
		descend(random, slot, bits - 1);
		__asm__ volatile("nop; nop");
	}
}

static uint64_t anonymous_kib(void)
{
	uint64_t kib = 0;

	mrt_read_labelled("/proc/self/smaps_rollup", "Anonymous:", 10, &kib);
	return kib;
}

static void *work(void *random)
{
	struct ibv_mr **regions = calloc(slots, sizeof(void *));

	for (unsigned long i = 0; i < calls; i++) {
		if (i == calls / 2 && pthread_barrier_wait(&halfway))
			halfway_kib = anonymous_kib();
		descend(random, &regions[random_below(random, slots)], stack_bits);
	}
	free(regions);
	return NULL;
}

int main(int argc, char **argv)
{
	struct random seeds = random_start();
	struct random randoms[MOST_THREADS];
	pthread_t threads[MOST_THREADS];
	unsigned long count = strtoul(argv[4], NULL, 10);

	calls = strtoul(argv[1], NULL, 10);
	slots = strtoul(argv[2], NULL, 10);
	stack_bits = strtoul(argv[3], NULL, 10);
	pthread_barrier_init(&halfway, NULL, count);
	for (unsigned long i = 0; i < count; i++) {
		randoms[i].state = random_next(&seeds);
		pthread_create(&threads[i], NULL, work, &randoms[i]);
	}
	for (unsigned long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);

	registrations += ibv_reg_mr(&witness_pd, buffer, LAST_LENGTH, 0) != NULL;
	add_bytes(LAST_LENGTH);
	printf("{\"calls\":%lu,\"registrations\":%lu,\"deregistrations\":%lu,\"failures\":%lu,"
	       "\"live\":%lu,\"live_bytes\":%lu,\"peak_bytes\":%lu,\"growth_kib\":%ld}\n",
	       witness_progress->entered, registrations, deregistrations, failures,
	       registrations - deregistrations, live_bytes, peak_bytes,
	       (long)(anonymous_kib() - halfway_kib));
	return 0;
}
