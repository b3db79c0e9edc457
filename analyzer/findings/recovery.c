#include "findings/recovery.h"

#include "findings/detector.h"

struct history {
	const struct job_process *process;
	struct mrt_tally_event key;
	struct recovery recovery;
	uint64_t first_began; /* of the failures that were seen */
};

struct waiting {
	struct mrt_call call;
	struct history *history;
	uint64_t repeats;
	unsigned int patience;
};

struct waiting_list {
	unsigned int count;
	struct waiting items[MRT_MOST_WAITING];
};

struct recoveries {
	GHashTable *histories;
	GPtrArray *lists; /* by process */
	uint64_t waiting; /* in all of them */
};

static guint history_hash(const void *data)
{
	const struct history *history = data;

	return (history->process->index * 31 + history->key.stack) * 31 + history->key.error;
}

static gboolean history_equal(const void *a, const void *b)
{
	const struct history *x = a;
	const struct history *y = b;

	return x->process == y->process && mrt_tally_alike(&x->key, &y->key);
}

static void credit(struct recovery *recovery, const struct mrt_call *success,
		   const struct mrt_call *failure, uint64_t count)
{
	bool same_way = mrt_call_kind(success) == mrt_call_kind(failure) &&
			success->end.path == failure->end.path &&
			success->arguments.flags == failure->arguments.flags;

	*(same_way ? &recovery->retried : &recovery->fell_back) += count;
	recovery->by = success->begin.call;
	recovery->path = success->end.path;
}

static void forget(struct recoveries *recoveries, struct waiting_list *list, unsigned int i)
{
	list->items[i] = list->items[--list->count];
	recoveries->waiting--;
}

static void await(struct recoveries *recoveries, struct waiting_list *list,
		  const struct job_call *failure)
{
	const struct mrt_call *call = &failure->call;
	struct history key = { .process = failure->process,
			       .key = mrt_tally_for(call),
			       .first_began = call->began };
	struct history *history = g_hash_table_lookup(recoveries->histories, &key);
	unsigned int oldest = 0;

	if (!history) {
		history = g_memdup2(&key, sizeof(key));
		g_hash_table_add(recoveries->histories, history);
	}
	history->recovery.seen++;
	for (unsigned int i = 0; i < list->count; i++) {
		struct waiting *item = &list->items[i];

		if (item->history == history && item->call.thread == call->thread &&
		    item->call.begin.addr == call->begin.addr &&
		    item->call.begin.length == call->begin.length) {
			item->repeats++;
			item->patience = MRT_PATIENCE;
			return;
		}
		if (item->call.ended < list->items[oldest].call.ended)
			oldest = i;
	}
	if (list->count == MRT_MOST_WAITING)
		forget(recoveries, list, oldest);
	list->items[list->count++] = (struct waiting){ *call, history, 1, MRT_PATIENCE };
	recoveries->waiting++;
}

static void see(void *context, const struct job_call *call, const struct job_call *region)
{
	struct recoveries *recoveries = context;

	(void)region;
	if ((!recoveries->waiting && !call->call.end.error) ||
	    !mrt_is_attempt(call->call.begin.call, call->call.begin.marks))
		return;

	struct waiting_list *list =
		finding_state_of(recoveries->lists, call->process, sizeof(*list));

	if (call->call.end.error) {
		await(recoveries, list, call);
		return;
	}
	for (unsigned int i = list->count; i--;) {
		struct waiting *item = &list->items[i];

		if (item->call.thread != call->call.thread)
			continue;
		if (mrt_call_replaces(&call->call, &item->call, call->process->info.page_size))
			credit(&item->history->recovery, &call->call, &item->call, item->repeats);
		else if (--item->patience)
			continue;
		forget(recoveries, list, i);
	}
}

/* What the failures that were waiting came to is among the calls that were not seen. */
static void restart(void *context, const struct job_process *process, uint64_t seen_until)
{
	struct recoveries *recoveries = context;
	struct waiting_list *list = finding_state_of(recoveries->lists, process, sizeof(*list));

	(void)seen_until;
	while (list->count) {
		const struct waiting *item = &list->items[0];

		item->history->recovery.seen -= item->repeats;
		if (item->history->first_began == item->call.began)
			item->history->first_began = 0;
		forget(recoveries, list, 0);
	}
}

struct recoveries *recoveries_watch(struct job *job)
{
	struct recoveries *recoveries = g_new0(struct recoveries, 1);

	recoveries->histories = g_hash_table_new_full(history_hash, history_equal, g_free, NULL);
	recoveries->lists = g_ptr_array_new_with_free_func(g_free);
	job_observe(job, (struct job_observer){ .call = see,
						.only = JOB_CALL_SINCE_ERROR,
						.restarted = restart,
						.context = recoveries });
	return recoveries;
}

struct recovery recovery_of(struct recoveries *recoveries, const struct job_tally *tally)
{
	struct history key = { .process = tally->process, .key = tally->counts };
	const struct history *history = g_hash_table_lookup(recoveries->histories, &key);
	const struct mrt_call *first = tally->example ? &tally->example->call : NULL;
	struct recovery recovery = history ? history->recovery : (struct recovery){ 0 };

	if (!mrt_is_attempt(tally->counts.call, tally->counts.marks))
		return recovery;
	/* The shim watched the first failure in the same way, and kept what made up for it. */
	if (first && first->began < tally->process->restarted &&
	    (!history || history->first_began != first->began)) {
		recovery.seen++;
		if (tally->companion)
			credit(&recovery, &tally->companion->call, first, 1);
	}
	recovery.unknown = tally->counts.count - MIN(recovery.seen, tally->counts.count);
	return recovery;
}

void recoveries_free(struct recoveries *recoveries)
{
	g_hash_table_unref(recoveries->histories);
	g_ptr_array_unref(recoveries->lists);
	g_free(recoveries);
}
