/* How fast a running job's totals grow between two reads, and which of its calls are waiting. */
#ifndef ANALYZER_MODEL_ACTIVITY_H
#define ANALYZER_MODEL_ACTIVITY_H

#include "model/job.h"

/* Per second. All are 0 until there have been two reads. */
struct rates {
	double registrations;
	double deregistrations;
	double failures;
	double bytes;
	struct job_totals last; /* private */
};

struct process_rates {
	const struct job_process *process;
	struct rates rates;
};

struct activity {
	uint64_t now;	/* of the last update */
	bool has_rates; /* from the second update on */
	struct rates rates;
	GPtrArray *processes; /* struct process_rates: the busiest, then the largest, first */
	GPtrArray *in_flight; /* struct job_call, oldest first; they last until the next read */

	GPtrArray *by_index; /* private from here on */
	int64_t updated_us;
};

struct activity *activity_new(void);
/* Call it after each job_read. */
void activity_update(struct activity *activity, const struct job *job);
void activity_free(struct activity *activity);

#endif
