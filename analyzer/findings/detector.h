/*
 * A detector looks for one kind of finding, in one process at a time. Its findings are then merged
 * where they agree in cause, fix, `topic` and, unless `spans_sites` is set, call site. The merged
 * finding has the words of the one that is most severe and, among those, has the highest `weight`.
 */
#ifndef ANALYZER_FINDINGS_DETECTOR_H
#define ANALYZER_FINDINGS_DETECTOR_H

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "findings/finding.h"
#include "mrtrace/signs.h"
#include "mrtrace/text.h"
#include "util/text.h"

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MIB (UINT64_C(1) << 20)

/* Any function may be NULL. The tallies outlast a dropped segment, so prefer them to watching. */
struct detector {
	/* Adds an observer to the job, and returns the state that the others get. */
	void *(*watch)(struct job *job);
	void (*in_process)(void *state, struct job_process *process, GPtrArray *found);
	void (*in_job)(void *state, const struct job *job, GPtrArray *found);
	void (*free)(void *state);
};

#define DETECTORS(DETECTOR) \
	DETECTOR(failure) \
	DETECTOR(hung) \
	DETECTOR(stale) \
	DETECTOR(misplaced) \
	DETECTOR(staging) \
	DETECTOR(leak) \
	DETECTOR(churn) \
	DETECTOR(slow) \
	DETECTOR(fork) \
	DETECTOR(rule) \
	DETECTOR(odd)

#define DECLARE_DETECTOR(name) extern const struct detector name##_detector;
DETECTORS(DECLARE_DETECTOR)

/* Adds a finding of the cause's usual severity, with its summary. `process` and `stack` may be
 * NULL. */
struct finding *finding_add(GPtrArray *found, enum mrt_cause cause, struct job_process *process,
			    struct job_stack *stack, const char *format, ...) G_GNUC_PRINTF(5, 6);
/* Adds a line of evidence. */
void finding_note(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Sets the fix, or adds a sentence to it. */
void finding_fix(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a finding that a missing call could cause: if events were lost, it is only information. */
void finding_doubt_if_lost(struct finding *finding, const struct job_process *process);
/* For one that counts calls: says so if some may be among those that were dropped. */
void finding_note_if_dropped(struct finding *finding, const struct job_process *process);

/* Whether a module on the stack has a name that starts with one of these; NULL ends the list. */
bool finding_stack_has(const struct job_stack *stack, const char *const *prefixes);
/* Whether a registration cache made the call on the program's behalf. */
bool finding_stack_is_cached(const struct job_stack *stack);

/* What a detector keeps for a process: `size` bytes that start zeroed. `states` frees them. */
static inline void *finding_state_of(GPtrArray *states, const struct job_process *process,
				     size_t size)
{
	if (G_UNLIKELY(process->index >= states->len))
		g_ptr_array_set_size(states, (gint)process->index + 1);
	if (G_UNLIKELY(!states->pdata[process->index]))
		states->pdata[process->index] = g_malloc0(size);
	return states->pdata[process->index];
}

/* Unlike dropped calls, these leave the counts and regions wrong until the next checkpoint. */
static inline bool lost_events(const struct job_process *process)
{
	return process->has_holes || process->job->discarded_events;
}

/* A damaged trace may have any times. */
static inline uint64_t elapsed(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

static inline uint64_t lifetime(const struct job_process *process)
{
	return MAX(elapsed(process->info.started, process->last_time), 1);
}

static inline double percent_of_lifetime(const struct job_process *process, uint64_t ns)
{
	return MIN(100.0 * (double)ns / (double)lifetime(process), 100.0);
}

static inline bool made_regions(const struct mrt_tally_event *tally)
{
	return mrt_calls[tally->call].kind == MRT_KIND_REGISTER && !tally->error &&
	       !(tally->marks & MRT_MARK_PROBE);
}

#endif
