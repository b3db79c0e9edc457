#include "findings/recovery.h"

#include "findings/detector.h"

/* A process has so many failures waiting at most, each for so many calls of its thread. */
enum { MOST_WAITING = 8, PATIENCE = 8 };

struct history {
	const struct job_process *process;
	struct mrt_tally_event key;
	struct recovery recovery;
};

struct waiting {
	struct mrt_call call;
	struct history *history;
	uint64_t repeats;
	unsigned int patience;
};

struct waiting_list {
	unsigned int count;
	struct waiting items[MOST_WAITING];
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

/* An export is rounded out to pages, and what replaces it need not be. */
static bool covers(const struct mrt_call *success, const struct mrt_call *failure, uint64_t page)
{
	uint64_t slack = mrt_call_kind(failure) == MRT_KIND_EXPORT && page ? page - 1 : 0;
	uint64_t start = failure->begin.addr;
	uint64_t end = start + failure->begin.length;

	if (!start && failure->begin.marks & MRT_MARK_DMABUF)
		return success->begin.length == failure->begin.length;
	return start < end && success->begin.addr <= start + slack &&
	       success->begin.addr + success->begin.length + slack >= end;
}

/* Libraries give one buffer to each NIC and to GDRCopy in turn: none stands in for another. */
static bool replaces(const struct job_call *success, const struct mrt_call *failure)
{
	const struct mrt_call *call = &success->call;

	if (call->end.error || call->begin.marks & MRT_MARK_PROBE ||
	    !covers(call, failure, success->process->info.page_size))
		return false;
	if (mrt_call_kind(failure) == MRT_KIND_EXPORT)
		return mrt_call_kind(call) == MRT_KIND_EXPORT ||
		       (made_region(call) && call->end.path != MRT_PATH_GDRCOPY);
	return made_region(call) && call->begin.device == failure->begin.device;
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
	struct history key = { .process = failure->process, .key = mrt_tally_for(call) };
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
			item->patience = PATIENCE;
			return;
		}
		if (item->call.ended < list->items[oldest].call.ended)
			oldest = i;
	}
	if (list->count == MOST_WAITING)
		forget(recoveries, list, oldest);
	list->items[list->count++] = (struct waiting){ *call, history, 1, PATIENCE };
	recoveries->waiting++;
}

static void see(void *context, const struct job_call *call, const struct job_call *region)
{
	struct recoveries *recoveries = context;
	enum mrt_kind kind = mrt_call_kind(&call->call);

	(void)region;
	/* A cache may release any number of regions to make room. */
	if ((!recoveries->waiting && !call->call.end.error) ||
	    (kind != MRT_KIND_REGISTER && kind != MRT_KIND_EXPORT) ||
	    call->call.begin.marks & MRT_MARK_PROBE)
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
		if (replaces(call, &item->call))
			credit(&item->history->recovery, &call->call, &item->call, item->repeats);
		else if (--item->patience)
			continue;
		forget(recoveries, list, i);
	}
}

struct recoveries *recoveries_watch(struct job *job)
{
	struct recoveries *recoveries = g_new0(struct recoveries, 1);

	recoveries->histories = g_hash_table_new_full(history_hash, history_equal, g_free, NULL);
	recoveries->lists = g_ptr_array_new_with_free_func(g_free);
	job_observe(job, (struct job_observer){ .call = see, .context = recoveries });
	return recoveries;
}

/* When the calls themselves have been dropped, the region that replaced the first may live on. */
static struct recovery recovery_by_region(const struct job_tally *tally)
{
	const struct mrt_call *failure = &tally->example->call;
	struct recovery recovery = { 0 };

	for (GList *link = tally->process->regions.head; link; link = link->next) {
		const struct job_call *region = link->data;

		if (elapsed(failure->ended, region->call.began) > SECOND)
			break;
		if (region->call.began >= failure->ended &&
		    region->call.thread == failure->thread && replaces(region, failure)) {
			recovery.seen = 1;
			credit(&recovery, &region->call, failure, 1);
			break;
		}
	}
	return recovery;
}

struct recovery recovery_of(struct recoveries *recoveries, const struct job_tally *tally)
{
	struct history key = { .process = tally->process, .key = tally->counts };
	const struct history *history = g_hash_table_lookup(recoveries->histories, &key);

	if (history)
		return history->recovery;
	return tally->example && tally->process->dropped_calls ? recovery_by_region(tally)
							       : (struct recovery){ 0 };
}

void recoveries_free(struct recoveries *recoveries)
{
	g_hash_table_unref(recoveries->histories);
	g_ptr_array_unref(recoveries->lists);
	g_free(recoveries);
}
