/*
 * Tells a rank that was started again from the helpers and children that inherit its rank.
 * Private to the model.
 */
#ifndef ANALYZER_MODEL_STARTS_H
#define ANALYZER_MODEL_STARTS_H

#include "model/candidate.h"

/* The processes that came of one start of a rank. */
struct start {
	struct candidate *first;
	struct candidate *image; /* the last that stood for the rank: no child or helper */
	GPtrArray *members;
	unsigned int ordinal; /* among the starts of its rank in its job, from 0 */
};

/*
 * Takes candidates of one run id, sorted by start and with their kin, and sets their `replaced_at`
 * and `is_kin_of_rank`. Returns the struct start of those with a rank, by job, rank and ordinal.
 * The array owns them.
 */
GPtrArray *starts_find(const GPtrArray *candidates);

/* Orders jobs, by the launcher's id and their size. Either may tell two launches apart. */
int starts_compare_jobs(const struct candidate *a, const struct candidate *b);

#endif
