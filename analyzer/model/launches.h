/* Tells apart the launches that share a run id. Private to the model. */
#ifndef ANALYZER_MODEL_LAUNCHES_H
#define ANALYZER_MODEL_LAUNCHES_H

#include "model/candidate.h"

/*
 * Takes the candidates of one run id, sorted by start and with their kin, and numbers their
 * launches. Two launches are separate only if a rank is in both and the earlier had ended when the
 * later began. With `is_one_run` none are, and it only finds the ranks that started again.
 */
void launches_number(const GPtrArray *candidates, bool is_one_run);

#endif
