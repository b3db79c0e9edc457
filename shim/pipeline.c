#include "pipeline.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "closing.h"
#include "describe.h"
#include "devices.h"
#include "fork.h"
#include "lifecycle.h"
#include "mrtrace/inlining.h"
#include "shim/explain/explain.h"
#include "shim/policy/rewrite.h"
#include "shim/record/clock.h"
#include "shim/record/record.h"

static MRT_APART bool has_left_outer_call(const struct mrt_caller *caller)
{
	mrt_lock();
	mrt_is_up_to_date();

	bool has_left = mrt_stack_has_left(caller, mrt_thread.outer_sp);

	mrt_unlock();
	return has_left;
}

/*
 * The libraries call their own entry points, and those calls pass through. But a thread can also
 * leave a call without returning: by cancellation, longjmp or an exception.
 */
static bool is_traceable(const struct mrt_caller *caller)
{
	return mrt_lock_is_usable() &&
	       (caller->sp >= mrt_thread.outer_sp || has_left_outer_call(caller));
}

static MRT_SELDOM void pass_through(struct mrt_request *request)
{
	if (!request->real)
		request->real = mrt_binding_find(request->call.begin.call,
						 (const void *)request->caller.pc);
	if (request->real)
		request->perform(request);
	else
		mrt_request_fail(request, ENOSYS);
}

/* Called with the lock, which it gives up meanwhile. */
static MRT_SELDOM void get_ready(struct mrt_request *request, bool is_up_to_date)
{
	mrt_unlock();
	if (!is_up_to_date) {
		mrt_catch_up();
		mrt_describe_memory(request);
	}
	if (!request->real)
		request->real = mrt_binding_find(request->call.begin.call,
						 (const void *)request->caller.pc);
	mrt_lock();
	mrt_is_up_to_date();
}

/* Takes the lock, with the request's memory described and its real function found if it has one. */
static void lock_with(struct mrt_request *request)
{
	mrt_describe_memory(request);
	mrt_lock();

	bool is_up_to_date = mrt_is_up_to_date();

	if (is_up_to_date && !request->real)
		request->real = mrt_binding_known(request->call.begin.call);
	if (!is_up_to_date || !request->real)
		get_ready(request, is_up_to_date);
}

static void locate(struct mrt_request *request)
{
	request->stack = mrt_stack_capture(&request->caller);
	if (!mrt_thread.id)
		mrt_thread.id = (uint32_t)syscall(SYS_gettid);
	request->call.thread = mrt_thread.id;
	request->call.begin.stack = request->stack ? request->stack->event.id : 0;
}

static bool needs_evidence(const struct mrt_call *call)
{
	enum mrt_kind kind = mrt_call_kind(call);

	return !(call->begin.marks & MRT_MARK_PROBE) && kind != MRT_KIND_QUESTION &&
	       (call->end.error || call->ended - call->began >= MRT_SLOW_CALL_NS ||
		kind == MRT_KIND_FORK);
}

/* Called with the lock, which it gives up. */
static MRT_SELDOM void finish_with_evidence(struct mrt_request *request, struct mrt_entry *entry)
{
	MRT_AS_GUEST;
	struct mrt_explanation explanation;

	mrt_unlock();
	mrt_explain_gather(request, &explanation);
	request->call.evidence = &explanation.evidence;
	mrt_lock();
	mrt_record_end(entry, &request->call, request->stack);
	mrt_unlock();
	if (request->call.end.error)
		mrt_explain_print(request);
	request->call.evidence = NULL;
}

/* Called with the lock, which it gives up. */
static void finish(struct mrt_request *request, struct mrt_entry *entry)
{
	request->call.ended = mrt_clock_now();
	if (request->call.ended < request->call.began)
		request->call.ended = request->call.began;
	if (needs_evidence(&request->call)) {
		finish_with_evidence(request, entry);
		return;
	}
	mrt_record_end(entry, &request->call, request->stack);
	mrt_unlock();
}

/* Registrations that a library makes for a new queue are calls of their own. */
static void perform(struct mrt_request *request, struct mrt_plan *plan)
{
	if (mrt_call_kind(&request->call) == MRT_KIND_QUEUE)
		mrt_thread.outer_sp = 0;
	if (plan)
		mrt_rewrite_perform(plan, request);
	else if (request->real)
		request->perform(request);
	else
		mrt_request_fail(request, ENOSYS);
	mrt_thread.outer_sp = request->caller.sp;
}

static void trace(struct mrt_request *request)
{
	struct mrt_call *call = &request->call;
	enum mrt_kind kind = mrt_call_kind(call);
	int error = errno;
	struct mrt_plan plan;

	lock_with(request);
	mrt_thread.outer_real = request->real;
	locate(request);
	if (mrt_closing_is_pending && kind == MRT_KIND_REGISTER)
		mrt_closing_record(call->thread);

	struct mrt_stack *stack = request->stack;
	struct mrt_entry *region = mrt_describe_call(request);
	const char *device = call->begin.device ? mrt_devices[call->begin.device].name : NULL;
	bool is_planned = request->real && mrt_rewrite_plan(&plan, request, stack, device);
	bool is_recorded = kind == MRT_KIND_QUESTION ? is_planned : kind != MRT_KIND_QUEUE;
	struct mrt_entry *entry = is_recorded ? mrt_record_begin(call, stack, region) : NULL;

	if (entry)
		entry->context = request->context;
	mrt_unlock();
	if (kind == MRT_KIND_RELEASE && mrt_memory_is_gpu(call->begin.memory))
		mrt_describe_released(call);

	errno = error;
	perform(request, is_planned ? &plan : NULL);
	if (!is_recorded && !call->rewrite_count && (kind != MRT_KIND_QUEUE || !call->end.error))
		return;
	error = errno;
	mrt_lock();
	finish(request, is_recorded ? entry : mrt_record_begin(call, stack, NULL));
	call->rewrites = NULL;
	if (!atomic_load_explicit(&mrt_fork_is_settled, memory_order_relaxed) &&
	    call->end.path == MRT_PATH_PINNED && !call->end.error)
		mrt_fork_settle();
	errno = error;
}

__attribute__((flatten)) void *mrt_pipeline(struct mrt_request *request)
{
	if (is_traceable(&request->caller)) {
		mrt_thread.outer_sp = request->caller.sp;
		trace(request);
		mrt_thread.outer_sp = 0;
		mrt_thread.outer_real = NULL;
	} else {
		pass_through(request);
	}
	return (void *)request->call.end.handle;
}

void mrt_pipeline_note(struct mrt_request *request)
{
	MRT_AS_GUEST;

	if (!is_traceable(&request->caller))
		return;
	mrt_thread.outer_sp = request->caller.sp;
	mrt_lock();
	mrt_is_up_to_date();
	locate(request);
	mrt_describe_call(request);
	finish(request, mrt_record_begin(&request->call, request->stack, NULL));
	mrt_thread.outer_sp = 0;
}

void *mrt_pipeline_real(enum mrt_call_id call, const void *caller)
{
	void *real = mrt_binding_take(call);
	int error = errno;

	if (!real && mrt_lock_is_usable()) {
		mrt_lock();
		mrt_notice_libraries();
		mrt_unlock();
	}
	if (!real)
		real = mrt_binding_find(call, caller);
	errno = real ? error : ENOSYS;
	return real;
}
