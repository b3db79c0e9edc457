#include "mrtrace/bar1.h"

#include <stdlib.h>

#include "mrtrace/host.h"

enum { REGIONS_READ = 3, LINE_SIZE = 64 };

/*
 * Each region has a line: first address, last address, flags. BAR1 is region 1, or region 2 where
 * BAR0 is 64 bits wide and so takes two, as on Hopper.
 */
uint64_t mrt_bar1_size(const char *resource_path)
{
	char text[REGIONS_READ * LINE_SIZE];
	char *next = text;

	mrt_read_file(resource_path, text, sizeof(text));
	for (int region = 0; region < REGIONS_READ; region++) {
		uint64_t first = strtoull(next, &next, 16);
		uint64_t last = strtoull(next, &next, 16);

		strtoull(next, &next, 16);
		if (region > 0 && last > first)
			return last - first + 1;
	}
	return 0;
}
