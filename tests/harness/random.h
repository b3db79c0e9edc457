/* Seeded random numbers for property tests. TEST_SEED=N tries other cases than the usual ones. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct random {
	uint64_t state;
};

static inline struct random random_start(void)
{
	const char *text = getenv("TEST_SEED");
	unsigned long long seed = text ? strtoull(text, NULL, 0) : 1;

	fprintf(stderr, "TEST_SEED=%llu\n", seed);
	return (struct random){ seed };
}

/* SplitMix64. */
static inline uint64_t random_next(struct random *random)
{
	uint64_t value = random->state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static inline uint64_t random_below(struct random *random, uint64_t bound)
{
	return random_next(random) % bound;
}

static inline bool random_one_in(struct random *random, uint64_t odds)
{
	return random_below(random, odds) == 0;
}

/* Every width is as likely as any other, so small values and huge ones both turn up. */
static inline uint64_t random_magnitude(struct random *random)
{
	unsigned int shift = (unsigned int)random_below(random, 64);

	return random_next(random) >> shift;
}

#define RANDOM_PICK(random, array) \
	((array)[random_below(random, sizeof(array) / sizeof((array)[0]))])

#endif
