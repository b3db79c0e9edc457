/* bench_lookup SYMBOL: prints the nanoseconds that dlsym takes to find it in libibverbs. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

#include "bench.h"

enum { LOOKUPS = 200000 };

int main(int argc, char **argv)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);
	double start = now_ns();

	for (int i = 0; i < LOOKUPS; i++)
		if (argc != 2 || !library || !dlsym(library, argv[1]))
			errx(1, "no such symbol");
	printf("%.1f\n", (now_ns() - start) / LOOKUPS);
	return 0;
}
