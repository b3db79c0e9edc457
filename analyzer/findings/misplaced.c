/* A dma-buf registration that works, and reaches other bytes than its addresses say. */
#include "findings/detector.h"

struct misplaced {
	struct job_stack *stack;
	uint64_t addr;
	uint64_t iova;
	uint64_t count;
};

static void count(struct misplaced *first, const struct job_call *region)
{
	const struct mrt_call *call = &region->call;

	if (!first->count++)
		*first = (struct misplaced){ region->stack, call->begin.addr, mrt_call_iova(call),
					     1 };
}

static void see_region(void *states, const struct job_call *region)
{
	if (mrt_call_is_misplaced(&region->call))
		count(finding_state_of(states, region->process, sizeof(struct misplaced)), region);
}

static void see(void *states, const struct job_call *call, const struct job_call *region)
{
	if (!region)
		see_region(states, call);
}

static void *watch(struct job *job)
{
	GPtrArray *states = g_ptr_array_new_with_free_func(g_free);

	job_observe(job, (struct job_observer){ .call = see,
						.only = JOB_CALL_HAS_GPU,
						.recalled = see_region,
						.context = states });
	return states;
}

static void find(void *states, struct job_process *process, GPtrArray *found)
{
	struct misplaced *first = finding_state_of(states, process, sizeof(*first));

	for (guint i = 0; !first->count && i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];

		if (tally->example && mrt_call_is_misplaced(&tally->example->call))
			count(first, tally->example);
	}
	if (!first->count)
		return;

	struct finding *finding = finding_add(found, MRT_CAUSE_DMABUF_RANGE, process, first->stack,
					      "a dma-buf region answers to address 0x%" PRIx64
					      " but holds the GPU memory at 0x%" PRIx64
					      ": transfers reach the wrong bytes",
					      first->iova, first->addr);

	finding_note_if_dropped(finding, process);
	finding_fix(finding, "Pass as the offset the buffer's address minus the exported address");
	finding->severity = MRT_SEVERITY_WARNING;
	finding->count = first->count;
	finding->weight = first->count;
}

const struct detector misplaced_detector = {
	.watch = watch,
	.in_process = find,
	.free = (GDestroyNotify)g_ptr_array_unref,
};
