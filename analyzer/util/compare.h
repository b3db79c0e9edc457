#ifndef ANALYZER_UTIL_COMPARE_H
#define ANALYZER_UTIL_COMPARE_H

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
