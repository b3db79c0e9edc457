/* Forks with pinned host memory, where the kernel does not copy pinned pages for the child. */
#include "findings/detector.h"

static void add_fork(GPtrArray *found, const struct job_tally *tally)
{
	const struct mrt_call *call = tally->example ? &tally->example->call : NULL;
	bool is_protected =
		call && call->evidence && call->evidence->facts & MRT_FACT_FORK_PROTECTION;
	struct finding *finding =
		finding_add(found, MRT_CAUSE_FORK_HAZARD, tally->process, tally->stack,
			    "the process forked with %s pinned, %s",
			    call ? text_counted(call->begin.length, "region").text : "regions",
			    !call	   ? "and whether fork protection was on is not known"
			    : is_protected ? "whose pages are missing in the child"
					   : "and fork protection is off");

	if (!call) {
		finding->severity = MRT_SEVERITY_INFO;
		finding_fix(finding, "Set RDMAV_FORK_SAFE=1 if it is not set");
	} else if (is_protected) {
		finding->severity = MRT_SEVERITY_INFO;
		finding_note(finding, "a child that touches them, or data that shares a page with "
				      "them, crashes; one that only calls exec is safe");
		finding_fix(finding, "Give registered buffers whole pages of their own");
	} else {
		finding_note(finding,
			     "once the parent writes to such a page, the NIC may keep using "
			     "the child's copy");
		finding_fix(finding, "Set RDMAV_FORK_SAFE=1");
	}
	finding_fix(finding,
		    "Or start children with posix_spawn (in Python, the spawn start method), "
		    "or move to Linux 5.13 and rdma-core 35 or later");
	finding->count = tally->counts.count;
	finding->weight = call ? call->begin.length : 0;
}

static void find(void *state, struct job_process *process, GPtrArray *found)
{
	(void)state;
	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];

		if (mrt_calls[tally->counts.call].kind == MRT_KIND_FORK)
			add_fork(found, tally);
	}
}

const struct detector fork_detector = { .in_process = find };
