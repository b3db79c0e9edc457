/* With early.c, registers 1 to 6 bytes, in that order, from before main to after it. */
#include <stdlib.h>

#include "verbs.h"

extern struct ibv_mr *early_region;

__attribute__((constructor)) static void program_constructor(void)
{
	acquire_and_release(2);
}

static void exit_handler(void)
{
	acquire_and_release(4);
}

__attribute__((destructor)) static void program_destructor(void)
{
	acquire_and_release(5);
}

int main(void)
{
	atexit(exit_handler);
	acquire_and_release(3);
	return early_region ? 42 : 1;
}
