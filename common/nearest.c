#include "mrtrace/nearest.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST = 63 }; /* letters compared */

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same(char a, char b)
{
	return mrt_lower(a) == mrt_lower(b);
}

/* The optimal string alignment distance, with the last three rows of its table. */
static size_t distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, LONGEST);
	size_t b_length = strnlen(b, LONGEST);
	uint8_t rows[3][LONGEST + 1];

	for (size_t i = 0; i <= a_length; i++) {
		const uint8_t *above = rows[(i + 2) % 3];
		uint8_t *row = rows[i % 3];

		for (size_t j = 0; j <= b_length; j++) {
			size_t edits = i + j;

			if (i && j)
				edits = least(least(above[j], row[j - 1]) + 1,
					      (size_t)above[j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				edits = least(edits, (size_t)rows[(i + 1) % 3][j - 2] + 1);
			row[j] = (uint8_t)edits;
		}
	}
	return rows[a_length % 3][b_length];
}

static bool abbreviates(const char *word, const char *candidate)
{
	size_t length = 0;

	while (word[length] && same(word[length], candidate[length]))
		length++;
	return length >= 3 && (!word[length] || !candidate[length]);
}

void mrt_nearest_offer(struct mrt_nearest *nearest, const char *candidate)
{
	size_t edits = distance(nearest->word, candidate);

	/* "relaxed" means relaxed-ordering, and "memory" mem, however many letters differ. */
	if (abbreviates(nearest->word, candidate))
		edits = least(edits, 2);
	if (!nearest->best || edits < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = edits;
	}
}
