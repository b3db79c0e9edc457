/* What counts as what. */
#include "model/job.h"

static bool is_failure(enum mrt_call_id call, unsigned int marks, unsigned int error)
{
	return error && !(marks & MRT_MARK_PROBE) && mrt_calls[call].kind != MRT_KIND_QUESTION;
}

bool job_tally_failed(const struct mrt_tally_event *tally)
{
	return is_failure(tally->call, tally->marks, tally->error);
}

bool job_call_failed(const struct mrt_call *call)
{
	return is_failure(call->begin.call, call->begin.marks, call->end.error);
}

void job_totals_add(struct job_totals *totals, const struct mrt_tally_event *tally)
{
	enum mrt_kind kind = mrt_calls[tally->call].kind;
	uint64_t succeeded = tally->error ? 0 : tally->count;

	totals->calls += tally->count;
	if (tally->marks & MRT_MARK_PROBE) {
		totals->probes += kind == MRT_KIND_RELEASE ? 0 : tally->count;
		return;
	}
	if (job_tally_failed(tally)) {
		totals->failures += tally->count;
		totals->injected += tally->marks & MRT_MARK_INJECTED ? tally->count : 0;
	}
	totals->live = (int64_t)((uint64_t)totals->live + (uint64_t)tally->live);
	totals->live_bytes = (int64_t)((uint64_t)totals->live_bytes + (uint64_t)tally->live_bytes);

	if (kind == MRT_KIND_REGISTER) {
		totals->registrations += succeeded;
		totals->bytes += succeeded ? tally->bytes : 0;
		/* No checkpoint has the peak of a path or site, but it held each region once. */
		if (succeeded)
			totals->peak_bytes = MAX(totals->peak_bytes, tally->bytes / succeeded);
	} else if (kind == MRT_KIND_REREGISTER) {
		totals->reregistrations += succeeded;
	} else if (kind == MRT_KIND_RELEASE) {
		totals->deregistrations += succeeded;
		totals->release_ns += tally->total_ns;
	}
	if (kind == MRT_KIND_REGISTER || kind == MRT_KIND_REREGISTER) {
		totals->register_ns += tally->total_ns;
		totals->longest_ns = MAX(totals->longest_ns, tally->longest_ns);
	}
}

bool job_knows_live_regions(const struct job *job)
{
	for (guint i = 0; i < job->processes->len; i++)
		if (((const struct job_process *)job->processes->pdata[i])->lost_regions)
			return false;
	return true;
}

/* A checkpoint holds its own process's peak, but not when that was reached. */
static bool peak_may_be_low(const struct job *job)
{
	return job->problem_count || (job->dropped_calls && job->processes->len != 1);
}

bool job_peak_is_exact(const struct job *job)
{
	return !job->discarded_events && !peak_may_be_low(job) && !job->peak_may_be_high;
}

const char *job_peak_qualifier(const struct job *job)
{
	/* A release that was lost leaves its region counted until the next checkpoint. */
	if (job->discarded_events || job->states[JOB_STOPPED] ||
	    (peak_may_be_low(job) && job->peak_may_be_high))
		return "about ";
	return peak_may_be_low(job) ? "at least " : job->peak_may_be_high ? "at most " : "";
}

bool job_usage_matters(const struct job_usage *usage)
{
	return usage->totals.registrations ||
	       (usage->totals.failures && usage->path != MRT_PATH_NONE);
}
