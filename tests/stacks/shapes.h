/* Functions with frames of every shape, which call each other as a path tells them. */
#ifndef TESTS_STACKS_SHAPES_H
#define TESTS_STACKS_SHAPES_H

#include <stddef.h>

struct step;
typedef void shape(const struct step *step);

/* A path is an array of these. Each function calls that of the next step. */
struct step {
	shape *function;
	size_t size; /* for frames whose size varies */
};

/* The empty statement keeps the call from becoming a jump. */
#define NEXT(step) \
	do { \
		(step)[1].function((step) + 1); \
		__asm__ volatile(""); \
	} while (0)

#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

/* The stacks of shapes before SHAPE_REALIGNED must be remembered. */
enum {
	SHAPE_SMALL,
	SHAPE_TWO_SITES,
	SHAPE_PAGES,
	SHAPE_ALLOCA,
	SHAPE_ARRAY,
	SHAPE_RECURSIVE,
	SHAPE_ALIGNED,
	SHAPE_REALIGNED,
	SHAPE_HUGE,
	SHAPE_COUNT
};

/* shapes.c is compiled once for each. */
extern shape *const optimised_shapes[SHAPE_COUNT];
extern shape *const framed_shapes[SHAPE_COUNT];
extern shape *const unoptimised_shapes[SHAPE_COUNT];

/* From frames.S. */
shape without_unwind_table, with_wrong_unwind_table, based_on_spare_register;
/* Runs a path on another stack, whose first frame has nothing above it. */
void run_on_bare_stack(const struct step *step, void *top);

#endif
