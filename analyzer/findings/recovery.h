/* Whether the program got its registration after all, soon after a call failed. */
#ifndef ANALYZER_FINDINGS_RECOVERY_H
#define ANALYZER_FINDINGS_RECOVERY_H

#include "model/job.h"

/* What became of the failures of one tally. */
struct recovery {
	uint64_t seen;	    /* those whose outcome the trace or its checkpoint has */
	uint64_t unknown;   /* the rest, if they could have been made up for */
	uint64_t retried;   /* the same way worked later, or with other flags */
	uint64_t fell_back; /* another way worked */
	enum mrt_call_id by;
	enum mrt_path path;
};

struct recoveries *recoveries_watch(struct job *job);
struct recovery recovery_of(struct recoveries *recoveries, const struct job_tally *tally);
void recoveries_free(struct recoveries *recoveries);

#endif
