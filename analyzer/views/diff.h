/* The formats of `mrtrace diff`. */
#ifndef ANALYZER_VIEWS_DIFF_H
#define ANALYZER_VIEWS_DIFF_H

#include <stdio.h>

#include "compare/comparison.h"

/* With `all`, no table is cut short. JSON never is. */
void diff_write_text(FILE *out, const struct comparison *comparison, bool all);
void diff_write_json(FILE *out, const struct comparison *comparison);

#endif
