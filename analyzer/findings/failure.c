/* Calls that failed: the cause rule's words, and what the program did next. */
#include "findings/detector.h"
#include "findings/recovery.h"

#include <errno.h>

#define NCCL_USUAL_BUFFER (4 * MIB)

/* These lie in the host or in the process, so they are one finding wherever they strike. */
static const bool is_general[MRT_CAUSE_COUNT] = {
	[MRT_CAUSE_MEMLOCK_LIMIT] = true,    [MRT_CAUSE_NO_PEERMEM] = true,
	[MRT_CAUSE_NIC_LIMIT] = true,	     [MRT_CAUSE_BAR1_EXHAUSTED] = true,
	[MRT_CAUSE_DMABUF_UNUSABLE] = true,  [MRT_CAUSE_NO_GPUDIRECT] = true,
	[MRT_CAUSE_MAP_COUNT_LIMIT] = true,  [MRT_CAUSE_FD_LIMIT] = true,
	[MRT_CAUSE_INJECTED_FAILURE] = true, [MRT_CAUSE_NO_HUGE_PAGES] = true,
};

/* The shim examines the first failure of a kind at each stack, however many follow. */
static const struct job_tally *examined_like(const struct job_tally *tally)
{
	const GPtrArray *tallies = tally->process->tallies;

	for (guint i = 0; tally->counts.cause == MRT_CAUSE_UNEXAMINED && i < tallies->len; i++) {
		const struct job_tally *other = tallies->pdata[i];
		struct mrt_tally_event key = other->counts;

		key.cause = MRT_CAUSE_UNEXAMINED;
		if (other != tally && mrt_tally_alike(&key, &tally->counts))
			return other;
	}
	return tally;
}

/* What is known of a failure whose every example was dropped. */
static void diagnose_tally(const struct mrt_tally_event *tally, struct mrt_diagnosis *diagnosis)
{
	bool is_known = tally->cause && tally->cause < MRT_CAUSE_COUNT;
	enum mrt_cause cause = is_known ? tally->cause : MRT_CAUSE_UNKNOWN_FAILURE;
	const char *fix = mrt_cause_fix(cause);

	*diagnosis = (struct mrt_diagnosis){ .cause = cause };
	g_snprintf(diagnosis->what, sizeof(diagnosis->what), "%s failed with %s",
		   mrt_calls[tally->call].name, mrt_error_word(tally->call, tally->error).text);
	g_strlcpy(diagnosis->why, mrt_causes[cause].title, sizeof(diagnosis->why));
	g_strlcpy(diagnosis->fix, fix ? fix : "Raise MRTRACE_MAX_SIZE to keep the evidence",
		  sizeof(diagnosis->fix));
}

static void note_request(struct finding *finding, const struct job_call *example)
{
	const struct mrt_call *call = &example->call;
	g_autoptr(GString) line = g_string_new("");

	g_string_printf(
		line, "first %s after the start",
		mrt_duration_word(elapsed(example->process->info.started, call->began)).text);
	if (example->device)
		g_string_append_printf(line, ", on %s", example->device);
	if (mrt_call_kind(call) != MRT_KIND_QUEUE)
		g_string_append_printf(line, ": %s memory at 0x%" PRIx64,
				       mrt_memory_names[call->begin.memory], call->begin.addr);
	if (call->begin.access) {
		g_string_append(line, ", ");
		text_append_access(line, call->begin.access, "|");
	}
	finding_note(finding, "%s", line->str);
}

static void add_memlock_details(struct finding *finding, const struct job_call *example)
{
	const struct mrt_evidence_event *evidence = example->call.evidence;
	const struct job_process *process = example->process;

	finding_note(finding,
		     "soft limit %s, hard limit %s; a page counts once for each registration of it",
		     mrt_size_word(evidence->memlock_soft).text,
		     mrt_size_word(evidence->memlock_hard).text);
	if (process->job->hosts > 1 && !(evidence->traits & MRT_TRAIT_SLURM) &&
	    strstr(finding->fix, "ulimit -l"))
		finding_fix(finding, "Ranks on other hosts do not inherit it: put it in a script "
				     "that starts each rank");
}

/* NCCL's buffers are the user's to size, but its errors do not say so. */
static void blame_nccl_buffer_size(struct finding *finding, const struct job_call *example)
{
	const char *setting = job_process_setting(example->process, "NCCL_BUFFSIZE");
	uint64_t size = setting ? g_ascii_strtoull(setting, NULL, 0) : 0;

	if (size > NCCL_USUAL_BUFFER && example->call.begin.length >= size &&
	    example->call.end.error == ENOMEM &&
	    finding_stack_has(example->stack, (const char *[]){ "libnccl", NULL }))
		finding_fix(finding,
			    "NCCL_BUFFSIZE=%s makes each of NCCL's buffers %s: try unsetting it",
			    setting, mrt_size_word(size).text);
}

static bool fell_back(const struct recovery *recovery, const struct mrt_tally_event *tally)
{
	/* EAGAIN asks for just that. */
	return recovery->seen && recovery->retried + recovery->fell_back == recovery->seen &&
	       (recovery->fell_back || tally->error == EAGAIN);
}

static void note_unknown_outcomes(struct finding *finding, const struct job_tally *tally,
				  const struct recovery *recovery)
{
	if (recovery->unknown)
		finding_note(finding,
			     "whether the program recovered from %s of %s is not known: those "
			     "calls were dropped",
			     text_count(recovery->unknown).text,
			     text_counted(tally->counts.count, "failure").text);
}

static void add_fallback(GPtrArray *found, const struct job_tally *tally,
			 const struct mrt_diagnosis *diagnosis, const struct recovery *recovery)
{
	struct finding *finding =
		finding_add(found, MRT_CAUSE_FALLBACK, tally->process, tally->stack,
			    "%s, and the program fell back to %s (%s)", diagnosis->what,
			    mrt_calls[recovery->by].name, mrt_path_titles[recovery->path]);

	finding_note(finding, "%s: %s", mrt_causes[diagnosis->cause].name, diagnosis->why);
	note_unknown_outcomes(finding, tally, recovery);
	finding_fix(finding, "None is needed. To make the first attempt work: %s", diagnosis->fix);
	finding->topic = diagnosis->cause;
	finding->spans_sites = true;
	finding->count = tally->counts.count;
}

/* UCX hides this error from a send, and copies the data: no later call shows that. */
static bool was_likely_copied(const struct finding *finding, const struct job_tally *tally)
{
	return finding->cause == MRT_CAUSE_READ_ONLY_MAPPING &&
	       tally->process->state == JOB_EXITED &&
	       finding_stack_has(tally->stack, (const char *[]){ "libucp", NULL });
}

static void soften(struct finding *finding, const struct job_tally *tally,
		   const struct recovery *recovery)
{
	const struct mrt_tally_event *counts = &tally->counts;
	const struct mrt_call outline = {
		.begin = { .call = counts->call, .marks = counts->marks, .memory = counts->memory },
		.end = { .error = counts->error, .path = counts->path },
	};
	const struct mrt_call *call = tally->example ? &tally->example->call : &outline;
	uint64_t recovered = recovery->retried + recovery->fell_back;

	if (mrt_failure_is_routine(call, finding->cause)) {
		finding->severity = MRT_SEVERITY_INFO;
		finding_note(finding,
			     "libraries try this call to see what works, and do without it");
	} else if (recovered) {
		if (recovered == recovery->seen)
			finding->severity = MIN(finding->severity, MRT_SEVERITY_WARNING);
		finding_note(finding, "after %s of %s, a later attempt on the same range worked",
			     text_count(recovered).text,
			     text_counted(counts->count, "failure").text);
		note_unknown_outcomes(finding, tally, recovery);
	} else if (was_likely_copied(finding, tally)) {
		finding->severity = MIN(finding->severity, MRT_SEVERITY_WARNING);
		finding_note(
			finding,
			"UCX can send such a buffer by copying it, which is slower; the process ended by exit");
	} else if (recovery->unknown && !recovery->seen) {
		finding->severity = MIN(finding->severity, MRT_SEVERITY_WARNING);
		note_unknown_outcomes(finding, tally, recovery);
	} else if (recovery->seen && lost_events(tally->process)) {
		finding_note(finding, "whether the program recovered is not known: the trace has "
				      "lost events");
	}
}

static void add_failures(GPtrArray *found, struct recoveries *recoveries,
			 const struct job_tally *tally)
{
	const struct job_tally *examined = examined_like(tally);
	const struct job_call *example = examined->example;
	struct recovery recovery = recovery_of(recoveries, tally);
	struct mrt_diagnosis diagnosis;

	if (example)
		mrt_cause_diagnose(&example->call, &diagnosis);
	else
		diagnose_tally(&examined->counts, &diagnosis);
	if (diagnosis.cause == MRT_CAUSE_UNEXAMINED)
		diagnosis.cause = MRT_CAUSE_UNKNOWN_FAILURE;
	if (diagnosis.cause != MRT_CAUSE_INJECTED_FAILURE && fell_back(&recovery, &tally->counts)) {
		add_fallback(found, tally, &diagnosis, &recovery);
		return;
	}

	struct finding *finding = finding_add(found, diagnosis.cause, tally->process, tally->stack,
					      "%s: %s", diagnosis.what, diagnosis.why);

	if (example && diagnosis.cause != MRT_CAUSE_INJECTED_FAILURE)
		blame_nccl_buffer_size(finding, example);
	finding_fix(finding, "%s", diagnosis.fix);
	if (diagnosis.cause != MRT_CAUSE_INJECTED_FAILURE)
		finding->severity = MRT_SEVERITY_ERROR;
	finding->policy = g_strdup(diagnosis.policy);
	finding->count = tally->counts.count;
	/* Unknown failures are told apart by call and error: ranks meet one at different sites. */
	finding->spans_sites =
		is_general[diagnosis.cause] || diagnosis.cause == MRT_CAUSE_UNKNOWN_FAILURE;
	if (diagnosis.cause == MRT_CAUSE_NO_PEERMEM)
		finding_note(finding, "if modprobe says \"Invalid argument\", the module was built "
				      "without OFED: reinstall the GPU driver after it");
	if (diagnosis.cause == MRT_CAUSE_UNKNOWN_FAILURE)
		finding->topic = (uint32_t)tally->counts.call << 16 | tally->counts.error;
	if (example) {
		/* The earliest tells most: later ones may only follow from it. */
		finding->weight = UINT64_MAX - example->call.began;
		note_request(finding, example);
		if (diagnosis.cause == MRT_CAUSE_MEMLOCK_LIMIT)
			add_memlock_details(finding, example);
	}
	soften(finding, tally, &recovery);
}

static void *watch(struct job *job)
{
	return recoveries_watch(job);
}

static void find(void *recoveries, struct job_process *process, GPtrArray *found)
{
	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];

		if (job_tally_failed(&tally->counts))
			add_failures(found, recoveries, tally);
	}
}

static void stop(void *recoveries)
{
	recoveries_free(recoveries);
}

const struct detector failure_detector = { .watch = watch, .in_process = find, .free = stop };
