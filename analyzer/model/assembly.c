/* Puts the events of each thread together into calls, and restarts from checkpoints. */
#include "model/assembly.h"

#include "model/candidate.h"
#include "model/loader.h"
#include "mrtrace/policy.h"
#include "util/compare.h"

/* Far more than a process has threads. It bounds the search for a thread's call. */
enum { MOST_IN_FLIGHT = 4096 };
enum { NO_RECALL = UINT8_MAX };

struct pending {
	struct job_call call;	 /* first, as the process's `in_flight` points here */
	struct job_call *region; /* that a release is ending */
	struct known_stack *known;
	struct mrt_evidence_event evidence;
	struct mrt_rewrite_event rewrites[MRT_MAX_RULES];
};

#define TELL_OBSERVERS(process, function, ...) \
	do { \
		const GArray *observers = (process)->job->observers; \
		const struct job_observer *observer = (const void *)observers->data; \
		for (guint left = observers->len; left; left--, observer++) \
			if (observer->function) \
				observer->function(observer->context, __VA_ARGS__); \
	} while (0)

/* By field: the wide loads of a struct's copy would wait for the decoder's narrow stores. */
#define COPY_FIELD(type, name) to->name = from->name;
#define COPY_EVENT(name, destination, source) \
	do { \
		struct mrt_##name##_event *to = (destination); \
		const struct mrt_##name##_event *from = (source); \
		MRT_FIELDS_##name(COPY_FIELD) \
	} while (0)

static struct pending *pending_of(const struct job_process *process, uint32_t thread)
{
	struct pending *latest = process->assembly->latest;

	if (latest && latest->call.call.thread == thread)
		return latest;
	for (guint i = process->in_flight->len; i--;) {
		struct pending *pending = process->in_flight->pdata[i];

		if (pending->call.call.thread == thread)
			return pending;
	}
	return NULL;
}

static void list_latest(struct job_process *process)
{
	if (process->assembly->latest)
		g_ptr_array_add(process->in_flight, g_steal_pointer(&process->assembly->latest));
}

static void retire(struct job_process *process, struct pending *pending)
{
	struct assembly *assembly = process->assembly;

	if (pending == assembly->latest)
		assembly->latest = NULL;
	else
		g_ptr_array_remove(process->in_flight, pending);
	if (assembly->recalling == pending)
		assembly->recalling = NULL;
	if (assembly->spare)
		g_free(pending);
	else
		assembly->spare = pending;
}

/* An in-flight recall lives on among the thread's calls; any other ends with its events. */
static void stop_recalling(struct job_process *process)
{
	struct assembly *assembly = process->assembly;

	if (assembly->recalling && assembly->recall.role != MRT_RECALL_IN_FLIGHT)
		retire(process, assembly->recalling);
	assembly->recalling = NULL;
}

static void forget_calls_in_flight(struct job_process *process)
{
	stop_recalling(process);
	list_latest(process);
	while (process->in_flight->len)
		retire(process, process->in_flight->pdata[0]);
}

void assembly_note_gap(struct job_process *process)
{
	forget_calls_in_flight(process);
	process->assembly->has_gap = true;
	process->assembly->lacks_regions = true;
}

static void restore_levels(struct job_process *process)
{
	if (G_LIKELY(!process->assembly->awaits_levels))
		return;
	ledger_restore_levels(process, process->last_time);
	process->assembly->awaits_levels = false;
}

/* A failure is a copy, and a region is the ledger's. */
static void drop_news(struct job_call *call)
{
	if (call->call.end.error)
		g_free(call);
}

static int by_end(const void *a, const void *b)
{
	return COMPARE((*(struct job_call *const *)a)->call.ended,
		       (*(struct job_call *const *)b)->call.ended);
}

/* A checkpoint lists calls in the order of the shim's tables, and observers want that of time. */
static G_GNUC_NO_INLINE void finish_restart(struct job_process *process)
{
	g_autoptr(GPtrArray) news = g_steal_pointer(&process->assembly->news);

	if (!news)
		return;
	ledger_sort_tallies(process);
	TELL_OBSERVERS(process, restarted, process, process->assembly->seen_until);
	g_ptr_array_sort(news, by_end);
	for (guint i = 0; i < news->len; i++) {
		TELL_OBSERVERS(process, recalled, news->pdata[i]);
		drop_news(news->pdata[i]);
	}
}

/* There are no more events for now. */
static void pause_reading(struct job_process *process)
{
	process->assembly->is_read_out = true;
	list_latest(process);
	/* A running process may be in the middle of writing a checkpoint. */
	if (process->assembly->is_alive)
		return;
	restore_levels(process);
	finish_restart(process);
	/* No trace says when a process was killed, but it was gone when it was replaced. */
	if (process->assembly->has_exited)
		ledger_leave_job(process, process->last_time);
	else if (process->assembly->candidate->replaced_at)
		ledger_leave_job(process, process->assembly->candidate->replaced_at);
}

void assembly_clear(struct job_process *process)
{
	g_autoptr(GPtrArray) news = process->assembly->news;

	forget_calls_in_flight(process);
	for (guint i = 0; news && i < news->len; i++)
		drop_news(news->pdata[i]);
	g_free(process->assembly->spare);
}

/*
 * Another thread may be given the same handle before a release has returned, so a release takes
 * its region when it begins. Of two that race for one region, the second gets none.
 */
static void bind_region(struct job_process *process, struct pending *release)
{
	struct job_call *region = ledger_region(process, release->call.call.arguments.target);

	for (guint i = 0; region && i < process->in_flight->len; i++)
		if (((struct pending *)process->in_flight->pdata[i])->region == region)
			return;
	if (!region)
		return;
	release->region = region;
	mrt_call_inherit(&release->call.call, &region->call);
	release->call.device = region->device;
}

static struct pending *start_call(struct job_process *process, const struct mrt_event *event)
{
	struct assembly *assembly = process->assembly;
	struct pending *pending = g_steal_pointer(&assembly->spare) ?: g_new(struct pending, 1);
	struct mrt_call *call = &pending->call.call;

	pending->call = assembly->blank;
	pending->region = NULL;
	call->began = event->header.time;
	call->thread = event->header.thread;
	call->rewrites = pending->rewrites;
	if (event->id == MRT_EVENT_BEGIN) {
		COPY_EVENT(begin, &call->begin, &event->begin);
		pending->call.device = assembly->devices[event->begin.device];
	} else {
		call->begin.call = event->release.call;
		call->begin.marks = event->release.marks;
		call->begin.stack = event->release.stack;
		call->arguments.target = event->release.handle;
	}
	pending->known = process_stack(process, call->begin.stack);
	pending->call.stack = pending->known->stack;
	return pending;
}

static G_GNUC_NO_INLINE void begin_recall(struct job_process *process,
					  const struct mrt_event *event)
{
	struct assembly *assembly = process->assembly;
	const struct mrt_recall_event *recall = &assembly->recall;
	bool is_in_flight = recall->role == MRT_RECALL_IN_FLIGHT;

	restore_levels(process);
	stop_recalling(process);
	list_latest(process);
	if (is_in_flight &&
	    (process->in_flight->len >= MOST_IN_FLIGHT || pending_of(process, recall->caller)))
		return;

	struct pending *pending = start_call(process, event);

	pending->call.call.began = recall->began;
	pending->call.call.thread = recall->caller;
	if (event->id == MRT_EVENT_RELEASE)
		bind_region(process, pending);
	if (is_in_flight)
		g_ptr_array_add(process->in_flight, pending);
	assembly->recalling = pending;
}

static void begin_call(struct job_process *process, const struct mrt_event *event)
{
	struct pending *earlier = pending_of(process, event->header.thread);

	restore_levels(process);
	/* The thread was cancelled in it or jumped out of it, so it does not hang. */
	if (earlier) {
		TELL_OBSERVERS(process, abandoned, &earlier->call);
		retire(process, earlier);
	}
	list_latest(process);
	if (process->in_flight->len >= MOST_IN_FLIGHT)
		retire(process, process->in_flight->pdata[0]);

	struct pending *pending = start_call(process, event);

	if (event->id == MRT_EVENT_RELEASE)
		bind_region(process, pending);
	process->assembly->latest = pending;
	process->assembly->calls_seen++;
	process->has_holes |= process->assembly->has_gap;
}

static bool is_news(const struct job_call *recalled)
{
	return recalled->call.ended > recalled->process->assembly->seen_until;
}

static void recall_region(const struct job_call *call, uint64_t time)
{
	struct job_process *process = call->process;
	struct assembly *assembly = process->assembly;

	if (!assembly->lacks_regions || mrt_call_kind(&call->call) != MRT_KIND_REGISTER ||
	    call->call.end.error || ledger_region(process, call->call.end.handle))
		return;

	struct job_call *region = ledger_restore_region(call, time);

	if (is_news(region) && assembly->news)
		g_ptr_array_add(assembly->news, region);
	else if (is_news(region))
		TELL_OBSERVERS(process, recalled, region);
}

static void recall_example(const struct job_call *call)
{
	struct assembly *assembly = call->process->assembly;

	if (!call->process->restarted)
		return;
	assembly->recalled_tally = ledger_restore_example(call);
	/* An example that succeeded would be seen twice if its region is still live. */
	if (assembly->news && call->call.end.error && is_news(call))
		g_ptr_array_add(assembly->news, ledger_keep(call));
}

static G_GNUC_NO_INLINE void end_recall(struct job_process *process, struct job_call *call,
					uint64_t time)
{
	struct assembly *assembly = process->assembly;
	struct job_tally *tally = g_steal_pointer(&assembly->recalled_tally);
	enum mrt_recall role = assembly->recall.role;

	call->call.ended = MAX(assembly->recall.ended, call->call.began);
	if (role == MRT_RECALL_REGION)
		recall_region(call, time);
	else if (role == MRT_RECALL_EXAMPLE)
		recall_example(call);
	else if (role == MRT_RECALL_COMPANION && tally && !tally->companion)
		tally->companion = ledger_keep(call);
}

static void tell_of_call(const struct job_call *call, const struct job_call *region)
{
	struct job *job = call->process->job;

	job->has_errors |= call->call.end.error != 0;

	unsigned int traits =
		(region ? JOB_CALL_HAS_REGION : 0) |
		(call->call.has_gpu || (region && region->call.has_gpu) ? JOB_CALL_HAS_GPU : 0) |
		(job->has_errors ? JOB_CALL_SINCE_ERROR : 0);

	for (const struct job_observer *observer = job->call_observers[traits]; observer->call;
	     observer++)
		observer->call(observer->context, call, region);
}

static void end_call(struct job_process *process, struct pending *pending, uint64_t time)
{
	struct job_call *call = &pending->call;
	struct job_call *region = pending->region;
	enum mrt_kind kind = mrt_call_kind(&call->call);

	call->call.ended = MAX(time, call->call.began);
	if (kind == MRT_KIND_REREGISTER || kind == MRT_KIND_MAP || kind == MRT_KIND_UNMAP)
		region = ledger_region(process, call->call.arguments.target);
	tell_of_call(call, region);
	ledger_count(call, pending->known, region);
}

static void continue_call(struct job_process *process, const struct mrt_event *event)
{
	bool is_recall = !event->header.thread;
	struct pending *pending = is_recall ? process->assembly->recalling
					    : pending_of(process, event->header.thread);

	if (!pending)
		return;

	struct mrt_call *call = &pending->call.call;

	switch (event->id) {
	case MRT_EVENT_ARGUMENTS:
		call->arguments = event->arguments;
		call->has_arguments = true;
		return;
	case MRT_EVENT_GPU:
		call->gpu = event->gpu;
		call->has_gpu = true;
		return;
	case MRT_EVENT_REWRITE:
		if (call->rewrite_count < MRT_MAX_RULES)
			pending->rewrites[call->rewrite_count++] = event->rewrite;
		return;
	case MRT_EVENT_EVIDENCE:
		pending->evidence = event->evidence;
		call->evidence = &pending->evidence;
		return;
	case MRT_EVENT_END:
		COPY_EVENT(end, &call->end, &event->end);
		break;
	default:
		call->end.error = event->released.error;
		break;
	}
	if (is_recall)
		end_recall(process, &pending->call, event->header.time);
	else
		end_call(process, pending, event->header.time);
	retire(process, pending);
}

static G_GNUC_NO_INLINE void take_checkpoint(struct job_process *process,
					     const struct mrt_event *event)
{
	struct assembly *assembly = process->assembly;
	uint64_t calls = event->checkpoint.calls;

	finish_restart(process);
	assembly->rule_cursor = 0;
	assembly->has_stopped = false;
	assembly->stated_peak = MAX(assembly->stated_peak, event->checkpoint.peak_bytes);
	assembly->is_restarting = calls != assembly->calls_seen || assembly->has_gap ||
				  process->job->discarded_events;
	if (!assembly->is_restarting)
		return;
	forget_calls_in_flight(process);
	/* What it held in between is unknown, and must not add to the job's peak. */
	ledger_restart(process, process->last_time);
	process->dropped_calls += calls - MIN(calls, assembly->calls_seen);
	assembly->calls_seen = calls;
	assembly->seen_until = process->last_time;
	assembly->has_gap = process->lost_regions = false;
	assembly->news = g_ptr_array_new();
	process->restarted = event->header.time;
	assembly->awaits_levels = true;
	assembly->lacks_regions = true;
}

static G_GNUC_NO_INLINE void take_stop(struct job_process *process, int error)
{
	g_autofree char *problem =
		g_strdup_printf("%s: tracing stopped: %s", process->source, g_strerror(error));

	assembly_note_gap(process);
	job_note_problem(process->job, problem);
	process->assembly->has_stopped = true;
}

/* An event of a thread ends the recall before it, and the news of a restart. */
static void leave_checkpoint(struct job_process *process)
{
	if (G_UNLIKELY(process->assembly->recalling))
		stop_recalling(process);
	if (G_UNLIKELY(process->assembly->news))
		finish_restart(process);
}

static void take_event(struct job_process *process, const struct mrt_event *event)
{
	struct assembly *assembly = process->assembly;

	if (event->header.thread)
		leave_checkpoint(process);
	switch (event->id) {
	case MRT_EVENT_BEGIN:
	case MRT_EVENT_RELEASE:
		if (event->header.thread)
			begin_call(process, event);
		else
			begin_recall(process, event);
		break;
	case MRT_EVENT_ARGUMENTS:
	case MRT_EVENT_GPU:
	case MRT_EVENT_REWRITE:
	case MRT_EVENT_EVIDENCE:
	case MRT_EVENT_END:
	case MRT_EVENT_RELEASED:
		continue_call(process, event);
		break;
	case MRT_EVENT_CHECKPOINT:
		restore_levels(process);
		take_checkpoint(process, event);
		break;
	case MRT_EVENT_TALLY:
		if (assembly->awaits_levels)
			ledger_restore_tally(process, &event->tally);
		break;
	case MRT_EVENT_RULE_TALLY:
		if (assembly->is_restarting)
			ledger_count_rule(process, &event->rule_tally);
		break;
	case MRT_EVENT_RECALL:
		stop_recalling(process);
		assembly->recall = event->recall;
		if (event->recall.role == MRT_RECALL_FIRST_USE)
			process->first_use = event->recall.ended;
		break;
	case MRT_EVENT_EXIT:
		finish_restart(process);
		assembly->has_exited = true;
		break;
	case MRT_EVENT_STOPPED:
		take_stop(process, event->stopped.error);
		break;
	default:
		process_describe(process, event);
		break;
	}
	process->last_time = MAX(process->last_time, event->header.time);
}

/*
 * Any region may have been released in a gap, and part of a checkpoint does not add up. So up to
 * the next checkpoint only new calls count, which keeps every figure at or below the true one.
 */
static void start_afresh(struct job_process *process)
{
	struct assembly *assembly = process->assembly;

	finish_restart(process);
	ledger_forget_regions(process, process->last_time);
	assembly->is_restarting = assembly->awaits_levels = assembly->lacks_regions = false;
	assembly->recall.role = NO_RECALL;
	assembly->lost_at = process->last_time;
	process->lost_regions = true;
}

static G_GNUC_NO_INLINE void take_gap(struct job_process *process)
{
	const char *problem = process->assembly->stream->problem;

	assembly_note_gap(process);
	start_afresh(process);
	if (problem)
		job_note_problem(process->job, problem);
	process->damaged |= problem != NULL;
}

/* Reads the next event into `next`; false if there is none for now. */
static bool read_event(struct job_process *process)
{
	struct assembly *assembly = process->assembly;
	enum stream_step step;

	while ((step = stream_next(assembly->stream, &assembly->next)) == STREAM_GAP)
		take_gap(process);
	if (step == STREAM_END)
		pause_reading(process);
	return step == STREAM_EVENT;
}

/*
 * The part of take_event for the usual events. With a constant `id` and an event whose address goes
 * nowhere, the compiler moves each field straight from the stream to the call.
 */
static inline bool take_if(struct job_process *process, enum mrt_event_id id)
{
	struct mrt_event event;

	if (!stream_next_if(process->assembly->stream, id, &event))
		return false;
	leave_checkpoint(process);
	if (id == MRT_EVENT_BEGIN || id == MRT_EVENT_RELEASE)
		begin_call(process, &event);
	else
		continue_call(process, &event);
	process->last_time = MAX(process->last_time, event.header.time);
	return true;
}

static G_GNUC_NO_INLINE __attribute__((flatten)) void take_any_event(struct job_process *process)
{
	if (read_event(process))
		take_event(process, &process->assembly->next);
}

__attribute__((flatten)) void assembly_read(struct job_process *process, size_t moves)
{
	struct assembly *assembly = process->assembly;

	for (size_t left = 4 * moves;
	     left && !assembly->is_read_out && assembly->moves->count < moves; left--) {
		bool took = take_if(process, MRT_EVENT_BEGIN);

		took |= take_if(process, MRT_EVENT_END);
		took |= take_if(process, MRT_EVENT_RELEASE);
		took |= take_if(process, MRT_EVENT_RELEASED);
		if (!took)
			take_any_event(process);
	}
}

void assembly_read_to_end_of_call(struct job_process *process, bool is_waiting)
{
	const struct mrt_event *next = &process->assembly->next;

	if (is_waiting)
		take_event(process, next);
	while (read_event(process) && next->id != MRT_EVENT_END && next->id != MRT_EVENT_RELEASED)
		take_event(process, next);
}
