/* The rule that picks the cause of a failure. */
#include "check.h"

static const struct check *const check_lists[] = {
	mrt_argument_checks,
	mrt_gpu_checks,
	mrt_mapping_checks,
	mrt_limit_checks,
};

static enum subject subject_of_region(const struct mrt_call *call)
{
	switch (call->begin.call) {
	case MRT_CALL_GDR_PIN_BUFFER:
	case MRT_CALL_GDR_PIN_BUFFER_V2:
		return GDR_PIN;
	case MRT_CALL_IBV_IMPORT_MR:
	case MRT_CALL_IBV_ALLOC_NULL_MR:
	case MRT_CALL_IBV_REG_DM_MR:
		return OTHER;
	default:
		if (call->begin.marks & MRT_MARK_DMABUF)
			return DMABUF;
		if (call->begin.access & MRT_ACCESS_ON_DEMAND)
			return ON_DEMAND;
		return mrt_memory_is_gpu(call->begin.memory) ? GPU_PIN : HOST_PIN;
	}
}

static enum subject subject_of(const struct mrt_call *call)
{
	switch (mrt_call_kind(call)) {
	case MRT_KIND_REGISTER:
		return subject_of_region(call);
	case MRT_KIND_REREGISTER:
		if (call->end.path == MRT_PATH_DMABUF || call->end.path == MRT_PATH_DATA_DIRECT ||
		    !(call->arguments.flags & MRT_REREG_TRANSLATION))
			return OTHER;
		return subject_of_region(call);
	case MRT_KIND_MAP:
		return GDR_MAP;
	case MRT_KIND_EXPORT:
		return EXPORT;
	case MRT_KIND_QUEUE:
		return QUEUE;
	case MRT_KIND_RELEASE:
		return RELEASE;
	default:
		return OTHER;
	}
}

static bool concerns(const struct check *check, enum subject subject, unsigned int error)
{
	if (!(check->subjects & subject))
		return false;
	for (size_t i = 0; i < MRT_COUNT_OF(check->errors); i++)
		if (check->errors[i] == error)
			return true;
	return !check->errors[0];
}

uint32_t mrt_evidence_wanted(const struct mrt_call *call)
{
	enum subject subject = subject_of(call);
	uint32_t wanted = 0;

	if (call->begin.marks & (MRT_MARK_PROBE | MRT_MARK_INJECTED))
		return 0;
	for (size_t i = 0; i < MRT_COUNT_OF(check_lists); i++)
		for (const struct check *check = check_lists[i]; check->run; check++)
			if (concerns(check, subject, call->end.error))
				wanted |= check->needs | check->consults;
	return wanted;
}

static const struct check *run_checks(const struct failure *failure)
{
	struct mrt_diagnosis *diagnosis = failure->diagnosis;

	for (size_t i = 0; i < MRT_COUNT_OF(check_lists); i++) {
		for (const struct check *check = check_lists[i]; check->run; check++) {
			if (!concerns(check, failure->subject, failure->error) ||
			    check->needs & ~failure->evidence->seen)
				continue;
			diagnosis->policy = check->policy;

			enum verdict verdict = check->run(failure);

			if (verdict == FOUND)
				return check;
			if (verdict == RULED_OUT)
				diagnosis->ruled_out |= UINT64_C(1) << check->cause;
		}
	}
	diagnosis->policy = NULL;
	return NULL;
}

/* Names what is left to suspect: the things that cannot be seen from inside a process. */
static void suggest_next_step(const struct failure *f)
{
	enum { MANY_REGIONS = 1000 };
	static const char log[] = "See what the driver logged on this host: dmesg | tail";
	bool is_short = f->subject & (VERBS_REGION | GDR_PIN) &&
			(f->error == ENOMEM || f->error == EIO || f->error == EAGAIN);

	if (is_short && f->evidence->live_regions >= MANY_REGIONS)
		FIX(f,
		    "The process holds %" PRIu64 " regions, and NICs have limits that they do not "
		    "state: try with fewer (UCX_RCACHE_MAX_REGIONS, FI_MR_CACHE_MAX_COUNT). %s",
		    f->evidence->live_regions, log);
	else if (mrt_memory_is_gpu(f->call->begin.memory) && (is_short || f->error == EFAULT))
		FIX(f,
		    "%sSee whether other processes have filled BAR1: nvidia-smi -q -d MEMORY. %s",
		    is_short ? "Try with smaller buffers. " : "", log);
	else if (is_short)
		FIX(f,
		    "Try with smaller buffers or huge pages, and check that the host and the job's "
		    "cgroup have free memory. %s",
		    log);
	else
		FIX(f, "%s", log);
}

static void admit_ignorance(const struct failure *failure)
{
	struct mrt_diagnosis *diagnosis = failure->diagnosis;
	const char *separator = "; ruled out: ";
	int used = snprintf(diagnosis->why, MRT_MAX_SENTENCE, "the cause is unknown");

	for (enum mrt_cause cause = 0; cause < MRT_CAUSE_COUNT && used < MRT_MAX_SENTENCE;
	     cause++) {
		if (diagnosis->ruled_out >> cause & 1) {
			used += snprintf(diagnosis->why + used, (size_t)(MRT_MAX_SENTENCE - used),
					 "%s%s", separator, mrt_causes[cause].title);
			separator = ", ";
		}
	}
	diagnosis->cause =
		shows(failure, MRT_FACT_HURRIED) ? MRT_CAUSE_UNEXAMINED : MRT_CAUSE_UNKNOWN_FAILURE;
	suggest_next_step(failure);
}

struct mrt_call_word mrt_call_word(const struct mrt_call *call)
{
	const char *name = mrt_calls[call->begin.call].name;
	struct mrt_call_word word;

	if (mrt_call_kind(call) == MRT_KIND_QUEUE)
		snprintf(word.text, sizeof(word.text), "%s(%u entries)", name,
			 (uint32_t)call->arguments.flags);
	else if (call->begin.length == UINT64_MAX)
		snprintf(word.text, sizeof(word.text), "%s(SIZE_MAX)", name);
	else
		snprintf(word.text, sizeof(word.text), "%s(%s)", name, SIZE(call->begin.length));
	return word;
}

void mrt_cause_diagnose(const struct mrt_call *call, struct mrt_diagnosis *diagnosis)
{
	static const struct mrt_evidence_event no_evidence;
	const struct failure failure = {
		.call = call,
		.evidence = call->evidence ? call->evidence : &no_evidence,
		.subject = subject_of(call),
		.addr = call->begin.addr,
		.length = call->begin.length,
		.access = call->begin.access,
		.error = call->end.error,
		.diagnosis = diagnosis,
	};

	*diagnosis = (struct mrt_diagnosis){ 0 };
	if (!call->end.error || call->begin.marks & MRT_MARK_PROBE)
		return;
	snprintf(diagnosis->what, sizeof(diagnosis->what), "%s failed with %s",
		 mrt_call_word(call).text, mrt_error_word(call->begin.call, call->end.error).text);

	const struct check *check = run_checks(&failure);

	if (!check) {
		admit_ignorance(&failure);
		return;
	}
	diagnosis->cause = check->cause;
	diagnosis->ruled_out &= ~(UINT64_C(1) << check->cause);
	if (!diagnosis->fix[0])
		FIX(&failure, "%s", check->fix);
}

enum mrt_cause mrt_cause_pick(const struct mrt_call *call)
{
	struct mrt_diagnosis diagnosis;

	mrt_cause_diagnose(call, &diagnosis);
	return diagnosis.cause;
}

const char *mrt_cause_fix(enum mrt_cause cause)
{
	for (size_t i = 0; i < MRT_COUNT_OF(check_lists); i++)
		for (const struct check *check = check_lists[i]; check->run; check++)
			if (check->cause == cause && check->fix)
				return check->fix;
	return NULL;
}

bool mrt_failure_is_routine(const struct mrt_call *call, enum mrt_cause cause)
{
	enum { FEW_ENTRIES = 16 };
	bool nothing_wrong = cause == MRT_CAUSE_UNKNOWN_FAILURE || cause == MRT_CAUSE_UNEXAMINED ||
			     cause == MRT_CAUSE_UNSUPPORTED_CALL;

	/* libfabric and Open MPI find the largest inline size by creating tiny queue pairs. */
	if (mrt_call_kind(call) == MRT_KIND_QUEUE)
		return nothing_wrong &&
		       (call->end.error == EOPNOTSUPP ||
			(call->end.error == EINVAL && call->arguments.flags <= FEW_ENTRIES));
	/* A prefetch is a hint, and the null key an optimisation. */
	return nothing_wrong && (call->begin.call == MRT_CALL_IBV_ADVISE_MR ||
				 call->begin.call == MRT_CALL_IBV_ALLOC_NULL_MR);
}

bool mrt_failure_may_recover(const struct mrt_call *call)
{
	return subject_of(call) & (DMABUF | EXPORT | ON_DEMAND) || call->end.error == EAGAIN;
}
