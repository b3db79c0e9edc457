/*
 * Each function looks at one group of the evidence, and sets its bit in `seen` if it could. They
 * are called without the lock, change nothing in the process, and may change errno.
 */
#ifndef SHIM_EXPLAIN_EVIDENCE_H
#define SHIM_EXPLAIN_EVIDENCE_H

#include "shim/request.h"

typedef void mrt_examiner(const struct mrt_request *request, struct mrt_evidence_event *evidence);

mrt_examiner mrt_examine_memlock, mrt_examine_files, mrt_examine_map_count, mrt_examine_device,
	mrt_examine_fork, mrt_examine_object;
mrt_examiner mrt_examine_range, mrt_examine_pages;
mrt_examiner mrt_examine_gpu, mrt_examine_bar1;

#endif
