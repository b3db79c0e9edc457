#include "record.h"

#include "checkpoint.h"
#include "mrtrace/inlining.h"
#include "output.h"
#include "shim/devices.h"
#include "shim/stack/stack.h"

uint32_t mrt_generation;

/* True once for each generation. */
static bool is_unstated(uint32_t *stated)
{
	if (*stated == mrt_generation)
		return false;
	*stated = mrt_generation;
	return true;
}

void mrt_record_process(void)
{
	static struct mrt_property_note **unstated;
	static uint32_t stated;
	static uint32_t stated_traits;
	bool is_new = is_unstated(&stated);

	if (is_new)
		unstated = &mrt_process.properties;
	if (is_new || stated_traits != mrt_process.event.traits) {
		stated_traits = mrt_process.event.traits;
		mrt_emit_process(0, &mrt_process.event);
	}
	for (; *unstated; unstated = &(*unstated)->next)
		mrt_emit_property(0, &(*unstated)->event);
}

static MRT_APART void state_stack(const struct mrt_stack_event *stack)
{
	const uint64_t *frames = stack->frames.items;

	for (uint16_t i = 0; i < stack->frames.count; i++) {
		struct mrt_module *module = mrt_module_by_id(MRT_FRAME_MODULE(frames[i]));
		struct mrt_symbol *symbol = module ? mrt_symbol_of(frames[i]) : NULL;

		if (module && is_unstated(&module->stated))
			mrt_emit_module(0, &module->event);
		if (symbol && symbol->event.name && is_unstated(&symbol->stated))
			mrt_emit_symbol(0, &symbol->event);
	}
	mrt_emit_stack(0, stack);
}

static void state_site(struct mrt_stack *stack, uint8_t device)
{
	if (device && is_unstated(&mrt_devices[device].stated))
		mrt_emit_device(0, &(struct mrt_device_event){ device, mrt_devices[device].name });
	if (stack && is_unstated(&stack->stated))
		state_stack(&stack->event);
}

void mrt_record_site(uint32_t stack, uint8_t device)
{
	state_site(mrt_stack_by_id(stack), device);
}

static void emit_start(uint32_t thread, const struct mrt_call *call, bool as_release)
{
	const struct mrt_begin_event *begin = &call->begin;

	if (as_release) {
		mrt_emit_release(thread, &(struct mrt_release_event){ begin->call, begin->marks,
								      begin->stack,
								      call->arguments.target });
		return;
	}
	mrt_emit_begin(thread, begin);
	if (call->has_arguments)
		mrt_emit_arguments(thread, &call->arguments);
	if (call->has_gpu)
		mrt_emit_gpu(thread, &call->gpu);
}

static void emit_result(uint32_t thread, const struct mrt_call *call, bool as_release)
{
	if (as_release && call->has_gpu)
		mrt_emit_gpu(thread, &call->gpu);
	for (uint8_t i = 0; i < call->rewrite_count; i++)
		mrt_emit_rewrite(thread, &call->rewrites[i]);
	if (call->evidence)
		mrt_emit_evidence(thread, call->evidence);
	if (as_release)
		mrt_emit_released(thread, &(struct mrt_released_event){ call->end.error });
	else
		mrt_emit_end(thread, &call->end);
}

static bool is_release(const struct mrt_call *call)
{
	return mrt_call_kind(call) == MRT_KIND_RELEASE;
}

MRT_SELDOM void mrt_record_recall(enum mrt_recall role, const struct mrt_call *call)
{
	bool is_in_flight = role == MRT_RECALL_IN_FLIGHT;

	mrt_record_site(call->begin.stack, call->begin.device);
	mrt_emit_recall(0, &(struct mrt_recall_event){ (uint8_t)role, call->thread, call->began,
						       call->ended });
	emit_start(0, call, is_in_flight && is_release(call));
	if (!is_in_flight)
		emit_result(0, call, false);
}

void mrt_record_region(struct mrt_entry *region)
{
	if (region && is_unstated(&region->stated))
		mrt_record_recall(MRT_RECALL_REGION, &region->call);
}

struct mrt_entry *mrt_record_begin(struct mrt_call *call, struct mrt_stack *stack,
				   struct mrt_entry *region)
{
	if (mrt_checkpoint_is_due())
		mrt_checkpoint();
	mrt_record_process();
	mrt_record_region(region);
	state_site(stack, call->begin.device);

	/* Copying the call after the stores to the file would wait for those. */
	struct mrt_entry *entry = mrt_ledger_begin(call, region);

	call->began = mrt_output_advance(mrt_clock_now());
	if (entry)
		entry->call.began = call->began;
	emit_start(call->thread, call, is_release(call));
	mrt_file_commit();
	return entry;
}

void mrt_record_end(struct mrt_entry *entry, struct mrt_call *call, struct mrt_stack *stack)
{
	/* A checkpoint during the call may have had no room for the region that it changes. */
	if (mrt_call_kind(call) == MRT_KIND_REREGISTER)
		mrt_record_region(mrt_ledger_region(call->arguments.target));
	call->ended = mrt_output_advance(call->ended);
	emit_result(call->thread, call, is_release(call));
	mrt_file_commit();
	mrt_ledger_end(entry, call, stack, mrt_generation);
}
