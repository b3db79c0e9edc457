/* What is wrong with a job, why, and what to change. */
#ifndef ANALYZER_FINDINGS_FINDING_H
#define ANALYZER_FINDINGS_FINDING_H

#include "model/job.h"
#include "mrtrace/cause.h"

/* All text is printable, like the job's. */
struct finding {
	enum mrt_cause cause; /* mrt_causes[cause].name is its id */
	enum mrt_severity severity;
	char *summary;
	char *fix;
	char *policy;		 /* rules that would work around it, or NULL */
	GPtrArray *evidence;	 /* lines of text; may be empty */
	GPtrArray *processes;	 /* struct job_process; empty if it is about the whole job */
	struct job_stack *stack; /* where it happened, or NULL; `stack->site` names it */
	uint64_t count;		 /* of the calls or regions that it is about, or 0 */

	/* For merging: see findings/detector.h. */
	uint64_t weight;
	uint32_t topic;
	bool spans_sites;
};

/* Starts to watch the job's calls: call it between job_open and job_read. */
struct findings *findings_watch(struct job *job);
/* The struct finding of the job as read so far, worst first. The array owns them; unref it. */
GPtrArray *findings_collect(struct findings *findings);
void findings_free(struct findings *findings);
/* All of these in one, with job_read, for a job that is read once and has no other use for them. */
GPtrArray *findings_read(struct job *job);

#endif
