/* Numbers that add up under a name, in a GTree from the name to a uint64_t. */
#ifndef ANALYZER_UTIL_SUMS_H
#define ANALYZER_UTIL_SUMS_H

#include <glib.h>
#include <stdint.h>

GTree *sums_new(void);
/* Copies the name. */
void sums_add(GTree *sums, const char *name, uint64_t value);

#endif
