#include "examples.h"

#include <string.h>

#include "mrtrace/inlining.h"
#include "output.h"
#include "record.h"
#include "shim/base/heap.h"

static struct mrt_entry *copy_of(const struct mrt_call *call)
{
	struct mrt_entry *copy = mrt_alloc(sizeof(*copy));

	if (!copy)
		return NULL;
	copy->call = *call;
	copy->stated = mrt_generation;
	mrt_entry_keep_result(copy, call);
	if (call->evidence)
		copy->call.evidence = mrt_copy(call->evidence, sizeof(*call->evidence));
	return copy;
}

static void stop_waiting(size_t i)
{
	struct mrt_waiting *waiting = &mrt_ledger.waiting[i];

	memmove(waiting, waiting + 1, (--mrt_ledger.waiting_count - i) * sizeof(*waiting));
}

MRT_SELDOM void mrt_examples_keep(struct mrt_tally *tally, const struct mrt_call *call,
				  const struct mrt_call *companion)
{
	/* A stale release tells more than the slow one that it may displace. */
	if (tally->example && tally->example->call.evidence)
		mrt_free((void *)tally->example->call.evidence, sizeof(*call->evidence));
	mrt_entry_discard(tally->example);
	tally->example = copy_of(call);
	if (!tally->example)
		return;
	if (companion)
		tally->companion = copy_of(companion);
	if (!call->end.error || !mrt_is_attempt(call->begin.call, call->begin.marks))
		return;
	if (mrt_ledger.waiting_count == MRT_MOST_WAITING)
		stop_waiting(0);
	mrt_ledger.waiting[mrt_ledger.waiting_count++] =
		(struct mrt_waiting){ tally, call->thread, MRT_PATIENCE };
}

MRT_APART void mrt_examples_follow(const struct mrt_call *success)
{
	for (size_t i = mrt_ledger.waiting_count; i--;) {
		struct mrt_waiting *waiting = &mrt_ledger.waiting[i];
		struct mrt_tally *tally = waiting->tally;

		if (waiting->thread != success->thread)
			continue;
		if (mrt_call_replaces(success, &tally->example->call, mrt_process.event.page_size))
			tally->companion = copy_of(success);
		else if (--waiting->patience)
			continue;
		stop_waiting(i);
		/* A checkpoint in between has stated the failure alone. */
		if (tally->companion && tally->example->stated != mrt_generation) {
			mrt_examples_record(tally);
			mrt_file_commit();
		}
	}
}

void mrt_examples_record(const struct mrt_tally *tally)
{
	mrt_record_recall(MRT_RECALL_EXAMPLE, &tally->example->call);
	if (tally->companion)
		mrt_record_recall(MRT_RECALL_COMPANION, &tally->companion->call);
}
