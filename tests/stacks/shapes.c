#include "shapes.h"

#include <alloca.h>

static void small(const struct step *step)
{
	NEXT(step);
}

/* Two stacks of one depth that differ in a single word. */
static void two_sites(const struct step *step)
{
	if (step->size & 1) {
		NEXT(step);
		__asm__ volatile("nop");
	} else {
		NEXT(step);
	}
}

static void pages(const struct step *step)
{
	char memory[5000];

	KEEP(memory);
	NEXT(step);
}

static void with_alloca(const struct step *step)
{
	KEEP(alloca(step->size + 1));
	NEXT(step);
}

static void with_array(const struct step *step)
{
	char memory[step->size + 1];

	KEEP(memory);
	NEXT(step);
}

__attribute__((noinline)) static void descend(const struct step *step, size_t levels)
{
	if (levels)
		descend(step, levels - 1);
	else
		NEXT(step);
	KEEP(step);
}

static void recursive(const struct step *step)
{
	descend(step, step->size % 4);
}

static void aligned(const struct step *step)
{
	_Alignas(256) char memory[8];

	KEEP(memory);
	NEXT(step);
}

/* With both, gcc on x86-64 stores the caller's stack pointer in the frame. */
static void realigned(const struct step *step)
{
	_Alignas(256) char memory[8];

	KEEP(memory);
	KEEP(alloca(step->size + 1));
	NEXT(step);
}

static void huge(const struct step *step)
{
	char memory[300 << 10];

	KEEP(memory);
	NEXT(step);
}

shape *const SHAPES[SHAPE_COUNT] = {
	small, two_sites, pages, with_alloca, with_array, recursive, aligned, realigned, huge,
};
