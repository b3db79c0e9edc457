/*
 * Call sites whose live regions grow all through the run. A census of a process's live regions
 * shows that by their ages: those of a pool were all made at the start, those of a bounded cache
 * lately, and those of a leak at all times. One is taken at the end, and one when a peak starts to
 * fall, since a cache without a bound is emptied at exit.
 */
#include "findings/detector.h"

enum {
	FEWEST_REGIONS = 200,
	PARTS = 4,
	/* With less time than this between them and nothing released, calls are a burst. */
	BURST_GAP_NS = 200 * 1000,
};

struct growth {
	struct job_stack *stack;
	uint64_t oldest;
	uint64_t regions;
	uint64_t bytes;
	bool is_burst;
	bool is_sample; /* a checkpoint had no room for some regions, which may be this site's */
	uint64_t made[PARTS];	  /* in each part of the time since the oldest */
	uint64_t recalled[PARTS]; /* those of them that are from before the checkpoint */
};

struct history {
	int64_t peak;
	int64_t counted_peak;
	uint64_t counted_at;
	GArray *at_peak; /* struct growth */
};

static uint64_t first_use(const struct job_process *process)
{
	return process->dropped_calls ? process->first_use ?: process->info.started
				      : process->level.origin;
}

static bool is_burst(const struct growth *growth, const struct job_process *process, uint64_t now)
{
	const struct job_totals *totals = &process->totals;
	uint64_t idle = elapsed(totals->register_ns, elapsed(growth->oldest, now));

	return totals->deregistrations < growth->regions / 4 &&
	       (idle / growth->regions < BURST_GAP_NS || idle < totals->register_ns);
}

/* The regions that a checkpoint has room for are a fair sample: each stands for `unlisted` more. */
static bool grew_steadily(const struct growth *growth, double unlisted)
{
	double made[PARTS];
	double later = 0;

	for (int part = 0; part < PARTS; part++) {
		made[part] = (double)growth->made[part] + (double)growth->recalled[part] * unlisted;
		later += part ? made[part] : 0;
	}
	for (int part = 0; part < PARTS; part++)
		if (made[part] + 1 <= later / 12)
			return false;
	return later >= FEWEST_REGIONS / 2.0;
}

static bool is_leak(const struct growth *growth, const struct job_process *process, uint64_t now,
		    double unlisted)
{
	if (growth->regions < FEWEST_REGIONS || !grew_steadily(growth, unlisted) ||
	    elapsed(growth->oldest, now) < elapsed(first_use(process), now) / 4 * 3)
		return false;
	/* Only the exit shows that a burst was the whole run, and not its start. */
	return !growth->is_burst || (process->state == JOB_EXITED && now == process->last_time);
}

/* Fills in `sites`, from site to struct growth, with what the oldest region of each tells. */
static GPtrArray *find_oldest(const struct job_process *process, GHashTable *sites)
{
	GPtrArray *growths = g_ptr_array_new_with_free_func(g_free);
	struct growth *growth = NULL;

	for (GList *link = process->regions.head; link; link = link->next) {
		const struct job_call *region = link->data;

		if (!growth || growth->stack->site != region->stack->site)
			growth = g_hash_table_lookup(sites, region->stack->site);
		if (!growth) {
			growth = g_new0(struct growth, 1);
			g_hash_table_insert(sites, region->stack->site, growth);
			g_ptr_array_add(growths, growth);
		}
		if (!growth->stack || region->call.began < growth->oldest) {
			growth->stack = region->stack;
			growth->oldest = region->call.began;
		}
	}
	return growths;
}

/* The struct growth of the sites that leak. */
static GArray *census(const struct job_process *process, uint64_t now)
{
	g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) growths = find_oldest(process, sites);
	GArray *leaks = g_array_new(FALSE, FALSE, sizeof(struct growth));
	struct growth *growth = NULL;
	uint64_t recalled = 0;

	for (GList *link = process->regions.head; link; link = link->next) {
		const struct job_call *region = link->data;
		bool is_recalled = region->call.ended <= process->restarted;

		if (!growth || growth->stack->site != region->stack->site)
			growth = g_hash_table_lookup(sites, region->stack->site);

		uint64_t part = elapsed(growth->oldest, region->call.began) /
				(elapsed(growth->oldest, now) / PARTS + 1);

		growth->made[MIN(part, PARTS - 1)]++;
		growth->recalled[MIN(part, PARTS - 1)] += is_recalled;
		recalled += is_recalled;
		growth->regions++;
		growth->bytes += mrt_call_bytes(&region->call);
	}

	double unlisted = (double)process->unlisted_regions / (double)MAX(recalled, 1);

	for (guint i = 0; i < growths->len; i++) {
		growth = growths->pdata[i];
		growth->is_burst = is_burst(growth, process, now);
		growth->is_sample = process->unlisted_regions > 0;
		if (is_leak(growth, process, now, unlisted))
			g_array_append_vals(leaks, growth, 1);
	}
	return leaks;
}

/* Each census is of a quarter more regions than the last, so together they take linear time. */
static void see(void *histories, const struct job_call *call, const struct job_call *region)
{
	int64_t live = call->process->regions.length;

	(void)region;
	if (live < FEWEST_REGIONS)
		return;

	struct history *history = finding_state_of(histories, call->process, sizeof(*history));

	history->peak = MAX(history->peak, live);
	if (live > history->peak - history->peak / 16 ||
	    history->peak < history->counted_peak + history->counted_peak / 4)
		return;
	g_clear_pointer(&history->at_peak, g_array_unref);
	history->at_peak = census(call->process, call->call.ended);
	history->counted_at = call->call.ended;
	history->counted_peak = history->peak;
}

static void history_free(void *data)
{
	struct history *history = data;

	if (history && history->at_peak)
		g_array_unref(history->at_peak);
	g_free(history);
}

static void *watch(struct job *job)
{
	GPtrArray *histories = g_ptr_array_new_with_free_func(history_free);

	job_observe(job, (struct job_observer){
				 .call = see, .only = JOB_CALL_HAS_REGION, .context = histories });
	return histories;
}

static uint64_t failed_releases(const struct job_process *process)
{
	uint64_t count = 0;

	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];

		if (mrt_calls[tally->counts.call].kind == MRT_KIND_RELEASE &&
		    job_tally_failed(&tally->counts))
			count += tally->counts.count;
	}
	return count;
}

static void add_leaks(GPtrArray *found, struct job_process *process, const GArray *leaks,
		      uint64_t now, bool were_released)
{
	for (guint i = 0; i < leaks->len; i++) {
		const struct growth *leak = &g_array_index(leaks, struct growth, i);
		const uint64_t *made = leak->made;

		/* The program did release them, and those failures are the finding. */
		if (failed_releases(process) >= leak->regions)
			continue;

		struct finding *finding = finding_add(
			found, MRT_CAUSE_LEAK, process, leak->stack,
			"live regions from one call site grew all through the run, to %s%s (%s) in %s",
			leak->is_sample ? "at least " : "", text_count(leak->regions).text,
			mrt_size_word(leak->bytes).text,
			mrt_duration_word(elapsed(leak->oldest, now)).text);

		finding_note(finding,
			     "%s, %s and %s of them date from the first one, two and three "
			     "quarters of that time; %s",
			     text_count(made[0]).text, text_count(made[0] + made[1]).text,
			     text_count(made[0] + made[1] + made[2]).text,
			     were_released ? "they were released only at the end"
					   : "none was released");
		/* A short job may do little but set up its connections and fill its caches. */
		if (elapsed(leak->oldest, now) < 60 * SECOND &&
		    (were_released || leak->is_burst ||
		     finding_stack_has(leak->stack, (const char *[]){ "libnccl", NULL })))
			finding->severity = MRT_SEVERITY_INFO;
		finding_doubt_if_lost(finding, process);
		if (finding_stack_is_cached(leak->stack))
			finding_fix(finding, "Reuse buffers, or bound the registration cache: "
					     "UCX_RCACHE_MAX_REGIONS, UCX_RCACHE_MAX_SIZE, "
					     "FI_MR_CACHE_MAX_COUNT");
		else
			finding_fix(finding, "Deregister what this call site registers");
		finding->count = leak->regions;
		finding->weight = leak->bytes + 1;
	}
}

static void find(void *histories, struct job_process *process, GPtrArray *found)
{
	const struct history *history = finding_state_of(histories, process, sizeof(*history));
	g_autoptr(GArray) at_end = census(process, process->last_time);

	if (at_end->len)
		add_leaks(found, process, at_end, process->last_time, false);
	else if (history->at_peak && elapsed(history->counted_at, process->last_time) <
					     elapsed(first_use(process), process->last_time) / 10)
		add_leaks(found, process, history->at_peak, history->counted_at, true);
}

const struct detector leak_detector = {
	.watch = watch,
	.in_process = find,
	.free = (GDestroyNotify)g_ptr_array_unref,
};
