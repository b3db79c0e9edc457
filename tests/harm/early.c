/* A dependency of the program: it starts before a preloaded library does, and ends after it. */
#include <stdio.h>

#include "verbs.h"

struct ibv_mr *early_region;

__attribute__((constructor)) static void library_constructor(void)
{
	early_region = acquire(1);
}

__attribute__((destructor)) static void library_destructor(void)
{
	acquire_and_release(6);
	release(early_region);
	puts("the library's destructor ran");
}
