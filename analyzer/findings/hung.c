/* Calls that never returned. */
#include "findings/detector.h"

/* How long the call is known to have lasted. A process that was killed did not note when. */
static uint64_t known_wait(const struct job_call *call)
{
	const struct job_process *process = call->process;

	return elapsed(call->call.began, process->state == JOB_RUNNING
						 ? (uint64_t)g_get_real_time() * 1000
						 : process->last_time);
}

/* Whoever kills a process that is always in some call, or retrying one, finds it in one. */
static bool is_always_calling(const struct job_process *process)
{
	const struct job_totals *totals = &process->totals;

	return (totals->calls > 100 || totals->failures > 10) &&
	       percent_of_lifetime(process, totals->register_ns + totals->release_ns) > 1;
}

static void note_kernel_wait(struct finding *finding, const struct job_call *call)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/wchan", call->process->info.pid,
						call->call.thread);
	g_autofree char *function = NULL;

	if (g_file_get_contents(path, &function, NULL, NULL) && strlen(function) > 1) {
		g_autofree char *printable = text_printable(function);

		finding_note(finding, "the thread waits in the kernel's %s", printable);
	}
}

static void add_call(GPtrArray *found, struct job_call *call)
{
	struct job_process *process = call->process;
	bool is_end_known = process->state == JOB_RUNNING || process->state == JOB_EXITED;
	uint64_t wait = known_wait(call);
	/* Pinning takes up to a second for each GiB. */
	uint64_t overdue = elapsed((mrt_call_bytes(&call->call) >> 30) * SECOND, wait);

	if (call->call.begin.marks & MRT_MARK_DELAYED || (is_end_known && overdue < SECOND))
		return;

	struct finding *finding = finding_add(
		found, MRT_CAUSE_HUNG_CALL, process, call->stack, "%s %s",
		mrt_call_word(&call->call).text,
		process->state == JOB_RUNNING	? "has not returned"
		: process->state == JOB_UNKNOWN ? "had not returned when the trace was read"
						: "never returned: the process ended inside it");

	if (wait >= SECOND)
		finding_note(finding, "thread %u was in the call for at least %s",
			     call->call.thread, mrt_duration_word(wait).text);
	else
		finding_note(finding, "the trace cannot tell how long thread %u was in the call",
			     call->call.thread);
	if (process->state == JOB_RUNNING)
		note_kernel_wait(finding, call);
	if (overdue < 10 * SECOND)
		finding->severity = overdue < SECOND && is_always_calling(process)
					    ? MRT_SEVERITY_INFO
					    : MRT_SEVERITY_WARNING;
	finding_fix(finding, "While it hangs, read /proc/PID/task/TID/stack and dmesg as root");
	if (mrt_memory_is_gpu(call->call.begin.memory))
		finding_fix(finding, "Update the NIC's driver and nvidia-peermem together");
	finding->weight = wait + 1;
	finding->count = 1;
}

static void find(void *state, struct job_process *process, GPtrArray *found)
{
	(void)state;
	/* The call may well have returned, with no room left to say so. */
	if (process->state == JOB_STOPPED)
		return;
	for (guint i = 0; i < process->in_flight->len; i++)
		add_call(found, process->in_flight->pdata[i]);
}

const struct detector hung_detector = { .in_process = find };
