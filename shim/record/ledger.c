#include "ledger.h"

#include "examples.h"
#include "mrtrace/inlining.h"
#include "mrtrace/tally.h"
#include "shim/base/heap.h"
#include "shim/base/lock.h"

struct mrt_ledger mrt_ledger;

void mrt_ledger_forked(void)
{
	mrt_ledger = (struct mrt_ledger){ .number = mrt_ledger.number + 1 };
}

void mrt_ledger_each(void (*visit)(const struct mrt_call *region, void *context), void *context)
{
	for (size_t i = 0; i < mrt_ledger.regions.capacity; i++) {
		const struct mrt_entry *region = mrt_ledger.regions.slots[i].value;

		if (region)
			visit(&region->call, context);
	}
}

/* Rewrites and evidence lie on the calling thread's stack. A region needs only the former. */
void mrt_entry_keep_result(struct mrt_entry *entry, const struct mrt_call *call)
{
	entry->call.ended = call->ended;
	entry->call.end = call->end;
	if (!call->rewrite_count)
		return;
	entry->call.rewrites =
		mrt_copy(call->rewrites, call->rewrite_count * sizeof(*call->rewrites));
	entry->call.rewrite_count = entry->call.rewrites ? call->rewrite_count : 0;
}

void mrt_entry_discard(struct mrt_entry *entry)
{
	if (entry && entry->call.rewrite_count)
		mrt_free((void *)entry->call.rewrites,
			 entry->call.rewrite_count * sizeof(*entry->call.rewrites));
	mrt_free(entry, sizeof(*entry));
}

/* A handle can come again without a release, once its library or context is gone. */
static void add_region(struct mrt_entry *region)
{
	struct mrt_entry *abandoned = mrt_ledger_region(region->call.end.handle);

	mrt_entry_discard(mrt_map_put(&mrt_ledger.regions, region->call.end.handle, region)
				  ? abandoned
				  : region);
}

/* The thread has jumped out of its last call, or has the id of one that was cancelled in it. */
static MRT_SELDOM void abandon_calls(uint32_t thread)
{
	for (struct mrt_entry *entry = mrt_ledger.in_flight; entry; entry = entry->next)
		entry->is_abandoned |= entry->call.thread == thread;
}

struct mrt_entry *mrt_ledger_begin(const struct mrt_call *call, struct mrt_entry *region)
{
	struct mrt_entry *entry = mrt_alloc_dirty(sizeof(*entry));

	mrt_ledger.calls++;
	if (!mrt_thread.has_no_open_call)
		abandon_calls(call->thread);
	mrt_thread.has_no_open_call = false;
	if (!entry)
		return NULL;
	entry->call = *call;
	entry->call.rewrite_count = 0;
	entry->region = NULL;
	entry->stated = 0;
	entry->is_abandoned = false;
	entry->link = &mrt_ledger.in_flight;
	entry->next = mrt_ledger.in_flight;
	if (entry->next)
		entry->next->link = &entry->next;
	mrt_ledger.in_flight = entry;

	/* Another thread may be given the handle before this one is back from freeing it. */
	if (region && mrt_call_kind(call) == MRT_KIND_RELEASE) {
		mrt_map_remove(&mrt_ledger.regions, call->arguments.target);
		entry->region = region;
	}
	return entry;
}

struct mrt_tally *mrt_tally_in(struct mrt_tally **list, const struct mrt_tally_event *empty)
{
	while (*list && !mrt_tally_alike(&(*list)->event, empty))
		list = &(*list)->next;
	if (!*list && (*list = mrt_alloc(sizeof(**list))))
		(*list)->event = *empty;
	return *list;
}

static struct mrt_tally *tally_of(const struct mrt_call *call, struct mrt_stack *stack)
{
	static struct mrt_stack unknown;
	struct mrt_tally_event empty = mrt_tally_for(call);

	if (!stack)
		stack = &unknown;
	if (stack->ledger != mrt_ledger.number) {
		stack->ledger = mrt_ledger.number;
		stack->tallies = NULL;
	}

	struct mrt_tally *tally = mrt_tally_in(&stack->tallies, &empty);

	if (tally && !tally->event.count) {
		tally->older = mrt_ledger.tallies;
		mrt_ledger.tallies = tally;
	}
	return tally;
}

static MRT_SELDOM void count_rewrite(const struct mrt_rewrite_event *rewrite)
{
	struct mrt_rule_tally **list = &mrt_ledger.rule_tallies;

	while (*list && ((*list)->event.rule != rewrite->rule ||
			 (*list)->event.outcome != rewrite->outcome ||
			 (*list)->event.reason != rewrite->reason))
		list = &(*list)->next;
	if (!*list && (*list = mrt_alloc(sizeof(**list))))
		(*list)->event =
			(struct mrt_rule_tally_event){ rewrite->rule, rewrite->action,
						       rewrite->outcome, rewrite->reason, 0 };
	if (*list)
		(*list)->event.count++;
}

static void count(const struct mrt_call *call, struct mrt_stack *stack,
		  const struct mrt_entry *region)
{
	struct mrt_tally *tally = tally_of(call, stack);

	for (uint8_t i = 0; i < call->rewrite_count; i++)
		count_rewrite(&call->rewrites[i]);
	if (!tally)
		return;
	mrt_ledger.live_bytes +=
		(uint64_t)mrt_tally_count(&tally->event, call, region ? &region->call : NULL);
	if (mrt_ledger.live_bytes > mrt_ledger.peak_bytes) {
		if (!mrt_ledger.peak_bytes)
			mrt_ledger.first_use = call->ended;
		mrt_ledger.peak_bytes = mrt_ledger.live_bytes;
	}
	mrt_examples_see(tally, call, region ? &region->call : NULL);
}

void mrt_ledger_end(struct mrt_entry *entry, const struct mrt_call *call, struct mrt_stack *stack,
		    uint32_t stated)
{
	enum mrt_kind kind = mrt_call_kind(call);
	struct mrt_entry *region = kind == MRT_KIND_REREGISTER
					   ? mrt_ledger_region(call->arguments.target)
				   : entry ? entry->region
					   : NULL;

	mrt_thread.has_no_open_call = true;
	count(call, stack, region);
	if (region && kind == MRT_KIND_REREGISTER && !call->end.error)
		mrt_call_reregister(&region->call, call);
	if (!entry)
		return;
	*entry->link = entry->next;
	if (entry->next)
		entry->next->link = entry->link;

	if (kind == MRT_KIND_REGISTER && !call->end.error) {
		mrt_entry_keep_result(entry, call);
		entry->stated = stated;
		add_region(entry);
		return;
	}
	if (entry->region && call->end.error)
		add_region(entry->region);
	else
		mrt_entry_discard(entry->region);
	mrt_entry_discard(entry);
}
