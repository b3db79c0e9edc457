/* Whether a traced process is running now. Private to the model. */
#ifndef ANALYZER_MODEL_LIVENESS_H
#define ANALYZER_MODEL_LIVENESS_H

#include "model/job.h"

/* JOB_RUNNING, JOB_CUT_OFF if it is gone, or JOB_UNKNOWN if this host cannot tell. */
enum job_state liveness_of(const struct mrt_process_event *info, const char *const *properties);

#endif
