/* A traced process before it is read, as the head of its trace describes it. Private to the model.
 */
#ifndef ANALYZER_MODEL_CANDIDATE_H
#define ANALYZER_MODEL_CANDIDATE_H

#include "model/job.h"
#include "read/stream.h"

/* Its text is the job's, so equal text is an equal pointer. */
struct candidate {
	struct stream *stream;
	struct mrt_process_event info;
	const char *properties[MRT_PROPERTY_COUNT];
	struct job_process *process; /* once it is being read */
	uint64_t last_time;	     /* these two are set by candidate_end */
	bool has_exited;
	bool is_past;	 /* was there when the wait for a new run began */
	uint64_t events; /* that can be read; counted only to choose between copies */

	/* Set by runs_sort. */
	struct candidate *kin; /* its parent, or what it was before an exec; or NULL */
	const char *run;
	unsigned int launch;  /* under its run id, from 1; 0 if there is only one */
	bool leads_launch;    /* its start and command stand for those of the launch */
	bool is_kin_of_rank;  /* has its rank from its `kin` */
	uint64_t replaced_at; /* when its next image began or its rank started again; or 0 */
};

/*
 * Reads the head of a stream, and takes the stream over if it describes a process. With `is_live`,
 * a head that is still being written does not count.
 */
struct candidate *candidate_new(struct job *job, struct stream *stream, bool is_live);
void candidate_free(void *candidate);

/* The last moment at which it is known to have lived; UINT64_MAX while it runs. May read a segment.
 */
uint64_t candidate_end(struct candidate *candidate);

/* Whether it is known to be over: gone from this host, or exited on another. */
bool candidate_has_ended(struct candidate *candidate);

/*
 * Of two traces of one process, leaves `known` with the one that reaches further, or else has more
 * events, and frees `copy`. One that is being read stays.
 */
void candidate_merge(struct candidate *known, struct candidate *copy);

/* For g_ptr_array_sort: by start. */
int candidate_compare(const void *a, const void *b);
/* A key for the pid on the candidate's host, for g_free. */
char *candidate_pid_key(const struct candidate *candidate, uint32_t pid);
/* Sets the `kin` of candidates that are sorted by start, and the `replaced_at` of an exec. */
void candidates_find_kin(const GPtrArray *candidates);

static inline bool candidates_share(const struct candidate *a, const struct candidate *b,
				    enum mrt_property property)
{
	return a->properties[property] == b->properties[property];
}

#endif
