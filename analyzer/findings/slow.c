/* Registrations that took long, and the small pages that make them do so. */
#include "findings/detector.h"

#define NOTABLE_NS (100 * MILLISECOND)
#define LARGE_BYTES (256 * MIB)

static const struct mrt_evidence_event *pages_of(const struct job_tally *tally)
{
	const struct mrt_evidence_event *evidence =
		tally->example ? tally->example->call.evidence : NULL;

	return evidence && evidence->seen & MRT_SEEN_PAGES ? evidence : NULL;
}

/* The program neither allocates such memory nor decides when it is registered. */
static bool is_ucx_pool(const struct job_stack *stack)
{
	for (unsigned int i = 0; i < stack->depth; i++) {
		unsigned int count;
		const struct job_location *locations =
			job_frame_locations(stack->frames[i], &count);

		if (!g_strcmp0(locations[count - 1].function, "ucs_mpool_grow"))
			return true;
	}
	return false;
}

static void add_small_pages(GPtrArray *found, const struct job_tally *tally)
{
	const struct mrt_evidence_event *pages = pages_of(tally);

	if (!pages || pages->small_bytes < LARGE_BYTES / 2 || !pages->page_size ||
	    pages->small_bytes < tally->example->call.begin.length / 2)
		return;

	const struct mrt_call *call = &tally->example->call;
	struct finding *finding = finding_add(
		found, MRT_CAUSE_SMALL_PAGES, tally->process, tally->stack,
		"%s of a %s region is in %s pages", mrt_size_word(pages->small_bytes).text,
		mrt_size_word(call->begin.length).text, mrt_size_word(pages->page_size).text);

	finding_note(finding, "the kernel pins, and the NIC translates, %s; that took %s",
		     text_counted(pages->small_bytes / pages->page_size, "page").text,
		     mrt_duration_word(elapsed(call->began, call->ended)).text);
	finding_fix(finding, "Allocate it with MAP_HUGETLB%s",
		    pages->facts & MRT_FACT_THP_DISABLED
			    ? ": transparent huge pages are off on this host"
			    : ", or call madvise(MADV_HUGEPAGE) before it is first touched");
	finding->count = tally->counts.count;
	finding->weight = pages->small_bytes;
}

static void fix_slowness(struct finding *finding, const struct job_tally *tally)
{
	const struct mrt_evidence_event *pages = pages_of(tally);

	if (tally->counts.marks & MRT_MARK_DELAYED) {
		finding->severity = MRT_SEVERITY_INFO;
		finding_note(finding, "that includes the delay that the policy injected");
		finding_fix(finding,
			    "Take the delay rule out of MRTRACE_POLICY when the test is over");
	} else if (pages && pages->facts & MRT_FACT_HUGEPAGES_SAFE &&
		   pages->facts & MRT_FACT_FORK_PROTECTION) {
		finding_fix(finding,
			    "Unset RDMAV_HUGEPAGES_SAFE if no buffer is in hugetlb pages: it "
			    "makes each call read /proc/self/smaps");
	} else if (is_ucx_pool(tally->stack)) {
		finding_fix(
			finding,
			"These are UCX's own buffer pools. If the time matters, leave out the "
			"transports and devices that the job does not need: UCX_TLS, UCX_NET_DEVICES");
	} else if (tally->counts.path == MRT_PATH_PINNED &&
		   tally->counts.bytes / tally->counts.count >= 16 * MIB) {
		finding_fix(finding,
			    "%s the buffer from several threads before registering it: the call "
			    "faults it in on one",
			    pages && pages->small_bytes < tally->example->call.begin.length / 2
				    ? "Touch"
				    : "Use huge pages, and touch");
	} else {
		finding_fix(finding,
			    "Register once, at the start. Look in dmesg for a slow driver or "
			    "firmware, and for a host that is short of memory");
	}
}

/* A second or two at start-up is what a healthy job takes on a busy host. */
static bool is_costly(uint64_t ns, double percent)
{
	return ns >= (percent >= 50 ? 1 : percent >= 1 ? 10 : 60) * SECOND;
}

static void add_slow(GPtrArray *found, const struct job_tally *tally)
{
	const struct mrt_tally_event *counts = &tally->counts;
	uint64_t mean = counts->total_ns / counts->count;

	/* One stall among many quick calls is the scheduler's. */
	if (mean < 10 * MILLISECOND ||
	    (counts->longest_ns < NOTABLE_NS && counts->total_ns < SECOND))
		return;

	double share = percent_of_lifetime(tally->process, counts->total_ns);
	struct finding *finding = finding_add(
		found, MRT_CAUSE_SLOW_REGISTRATION, tally->process, tally->stack,
		"registering %s in %s took %s, %.1f%% of the process's time",
		mrt_size_word(counts->bytes).text, text_counted(counts->count, "call").text,
		mrt_duration_word(counts->total_ns).text, share);

	if (counts->count > 1)
		finding_note(finding, "the longest call took %s",
			     mrt_duration_word(counts->longest_ns).text);
	if (counts->bytes >= 16 * MIB)
		finding_note(finding, "%.2f s for each GiB of %s memory",
			     (double)counts->total_ns / 1e9 / ((double)counts->bytes / (1 << 30)),
			     mrt_memory_names[counts->memory]);
	if (!is_costly(counts->total_ns, share))
		finding->severity = MRT_SEVERITY_INFO;
	fix_slowness(finding, tally);
	finding->spans_sites = finding->severity == MRT_SEVERITY_INFO;
	finding->count = counts->count;
	finding->weight = counts->total_ns;
}

static void find(void *state, struct job_process *process, GPtrArray *found)
{
	(void)state;
	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];

		if (made_regions(&tally->counts) && tally->counts.count) {
			add_slow(found, tally);
			add_small_pages(found, tally);
		}
	}
}

const struct detector slow_detector = { .in_process = find };
