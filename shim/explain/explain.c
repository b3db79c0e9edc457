#include "explain.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "evidence.h"
#include "mrtrace/cause.h"
#include "mrtrace/guest.h"
#include "mrtrace/host.h"
#include "mrtrace/tally.h"
#include "mrtrace/text.h"
#include "shim/base/lock.h"
#include "shim/base/warn.h"
#include "shim/cuda.h"
#include "shim/record/clock.h"

enum {
	/* A program that fails in a loop gives a twentieth of its time to evidence, after this. */
	ALLOWANCE_NS = 200 * 1000 * 1000,
	TIME_SHARE = 20,
	MOST_KINDS = 256,
	/* The cheap groups. Every failure gets them, so that `rescue` never goes without. */
	CHEAP = MRT_SEEN_MEMLOCK | MRT_SEEN_GPU | MRT_SEEN_OBJECT,
	/* What smaps takes for each resident page of the process, at most. */
	SMAPS_NS_PER_PAGE = 40,
};

/* Later ones read what earlier ones found. */
static const struct {
	enum mrt_seen group;
	mrt_examiner *examine;
} examiners[] = {
	{ MRT_SEEN_MEMLOCK, mrt_examine_memlock }, { MRT_SEEN_GPU, mrt_examine_gpu },
	{ MRT_SEEN_OBJECT, mrt_examine_object },   { MRT_SEEN_FORK, mrt_examine_fork },
	{ MRT_SEEN_RANGE, mrt_examine_range },	   { MRT_SEEN_PAGES, mrt_examine_pages },
	{ MRT_SEEN_FILES, mrt_examine_files },	   { MRT_SEEN_MAP_COUNT, mrt_examine_map_count },
	{ MRT_SEEN_DEVICE, mrt_examine_device },   { MRT_SEEN_BAR1, mrt_examine_bar1 },
};

/* These need the lock. A forked child starts afresh. */
static struct {
	pid_t pid;
	uint64_t paid_until; /* the time at which the job has earned all that was spent */
	uint64_t said;	     /* a bit for each cause */
	size_t kind_count;
	struct mrt_tally_event kinds[MOST_KINDS];
} past;

static void lock_past(void)
{
	pid_t pid = getpid();

	mrt_lock();
	if (past.pid != pid) {
		past.pid = pid;
		past.paid_until = past.said = past.kind_count = 0;
	}
}

static bool is_first_of_its_kind(const struct mrt_call *call)
{
	struct mrt_tally_event kind = mrt_tally_for(call);

	kind.cause = 0;
	for (size_t i = 0; i < past.kind_count; i++)
		if (mrt_tally_alike(&kind, &past.kinds[i]))
			return false;
	if (past.kind_count == MOST_KINDS)
		return false;
	past.kinds[past.kind_count++] = kind;
	return true;
}

static bool deserves_time(const struct mrt_call *call, uint64_t start)
{
	lock_past();

	bool deserves =
		is_first_of_its_kind(call) ||
		(call->end.error && past.paid_until < start + (uint64_t)ALLOWANCE_NS * TIME_SHARE);

	mrt_unlock();
	return deserves;
}

static void pay(uint64_t start)
{
	uint64_t cost = (mrt_clock_monotonic() - start) * TIME_SHARE;

	lock_past();
	past.paid_until = (past.paid_until > start ? past.paid_until : start) + cost;
	mrt_unlock();
}

/* The page sizes of a slow registration are worth a tenth of its time, once for each stack. */
static bool are_pages_affordable(const struct mrt_call *call)
{
	char text[128];

	mrt_read_file(MRT_OWN_PROC "/statm", text, sizeof(text));

	uint64_t resident = strtoull(text + strcspn(text, " "), NULL, 10);

	return resident * SMAPS_NS_PER_PAGE * 10 <= call->ended - call->began;
}

static uint32_t wanted_groups(const struct mrt_call *call)
{
	if (call->end.error)
		return mrt_evidence_wanted(call);
	if (mrt_call_kind(call) == MRT_KIND_FORK)
		return MRT_SEEN_FORK;
	return call->end.path == MRT_PATH_PINNED && mrt_call_kind(call) == MRT_KIND_REGISTER
		       ? MRT_SEEN_FORK | MRT_SEEN_PAGES
		       : 0;
}

static void examine(const struct mrt_request *request, uint32_t groups,
		    struct mrt_evidence_event *evidence)
{
	for (size_t i = 0; i < MRT_COUNT_OF(examiners); i++) {
		if (!(groups & examiners[i].group))
			continue;
		/* A failure can be due to the page size only under fork protection. */
		if (examiners[i].group == MRT_SEEN_PAGES &&
		    !(request->call.end.error ? evidence->facts & MRT_FACT_FORK_PROTECTION
					      : are_pages_affordable(&request->call)))
			continue;
		examiners[i].examine(request, evidence);
	}
}

void mrt_explain_gather(const struct mrt_request *request, struct mrt_explanation *explanation)
{
	MRT_AS_GUEST;
	struct mrt_evidence_event *evidence = &explanation->evidence;
	struct mrt_call call = request->call;
	uint32_t groups = wanted_groups(&call);
	uint64_t start = mrt_clock_monotonic();

	*evidence = (struct mrt_evidence_event){
		.page_size = (uint32_t)getpagesize(),
		.traits = (call.end.error ? mrt_host_traits() : 0) |
			  (mrt_cuda_is_active() ? MRT_TRAIT_CUDA_ACTIVE : 0),
	};
	examine(request, groups & CHEAP, evidence);
	if (groups & ~(uint32_t)CHEAP) {
		if (deserves_time(&call, start)) {
			examine(request, groups & ~(uint32_t)CHEAP, evidence);
			pay(start);
		} else {
			evidence->facts |= MRT_FACT_HURRIED;
		}
	}
	call.evidence = evidence;
	evidence->cause = (uint8_t)mrt_cause_pick(&call);
}

static bool is_news(enum mrt_cause cause)
{
	lock_past();

	bool is_said = past.said >> cause & 1;

	past.said |= UINT64_C(1) << cause;
	mrt_unlock();
	return !is_said;
}

void mrt_explain_print(const struct mrt_request *request)
{
	const struct mrt_call *call = &request->call;
	enum mrt_cause cause = call->evidence ? call->evidence->cause : MRT_CAUSE_NONE;
	struct mrt_diagnosis diagnosis;

	/* EAGAIN without a known cause asks for no more than another try. */
	if (cause == MRT_CAUSE_NONE || cause == MRT_CAUSE_UNEXAMINED ||
	    (cause == MRT_CAUSE_UNKNOWN_FAILURE && call->end.error == EAGAIN) ||
	    mrt_failure_is_routine(call, cause) || !is_news(cause))
		return;
	mrt_cause_diagnose(call, &diagnosis);

	bool is_tentative = cause != MRT_CAUSE_INJECTED_FAILURE && mrt_failure_may_recover(call);

	mrt_warn("%s: %s. %s%s", diagnosis.what, diagnosis.why,
		 is_tentative ? "The program may fall back. If it does not: " : "", diagnosis.fix);
}
