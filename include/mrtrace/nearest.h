/* The valid word that is nearest to a mistyped one. */
#ifndef MRTRACE_NEAREST_H
#define MRTRACE_NEAREST_H

#include <stddef.h>

/* Start with `word` alone set, offer every valid word, then read `best`. */
struct mrt_nearest {
	const char *word;
	const char *best;
	size_t distance; /* edits and swaps from `word` to `best`; 0 if only their case differs */
};

void mrt_nearest_offer(struct mrt_nearest *nearest, const char *candidate);

static inline char mrt_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

#endif
