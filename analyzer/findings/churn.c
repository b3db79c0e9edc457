/*
 * Ranges that are registered and released again and again. A table of fixed size counts them, and
 * gives the place of the rarest to a newcomer, so a count may be too low but never too high.
 */
#include "findings/detector.h"

enum { CHURN = 1000, FEWEST_SEEN = 50, SET_BITS = 14, WAYS = 4 };

struct range {
	struct job_process *process;
	struct job_stack *stack;
	uint64_t length;
	uint64_t ns;
};

/* The keys and counts of a set share a cache line. */
struct table {
	struct set {
		uint64_t keys[WAYS];
		uint64_t counts[WAYS];
	} sets[1 << SET_BITS];
	struct range ranges[1 << SET_BITS][WAYS];
};

struct churn {
	const struct range *worst;
	uint64_t most; /* times that it was registered */
	uint64_t ranges;
	uint64_t count;
	uint64_t ns;
	double likely_ns;    /* with the calls that were dropped, if those were alike */
	GHashTable *samples; /* stack -> struct sample; or NULL */
};

/* The registrations of one stack. */
struct sample {
	uint64_t all;
	uint64_t seen;
};

static uint64_t mix(uint64_t key, uint64_t value)
{
	key = (key ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return key ^ key >> 32;
}

static void see(void *context, const struct job_call *release, const struct job_call *region)
{
	if (mrt_call_kind(&release->call) != MRT_KIND_RELEASE || release->call.end.error ||
	    !mrt_call_made_region(&region->call) || region->call.end.path == MRT_PATH_NONE)
		return;

	struct table *table = context;
	const struct mrt_begin_event *begin = &region->call.begin;
	uint64_t owner = (uint64_t)region->process->index << 40 | (uint64_t)begin->device << 32;
	uint64_t key = mix(mix(mix(0, owner | begin->pd), begin->addr), begin->length);
	struct set *set = &table->sets[key >> (64 - SET_BITS)];
	size_t way = 0;

	for (size_t i = 1; i < WAYS && set->keys[way] != key; i++)
		if (set->keys[i] == key || set->counts[i] < set->counts[way])
			way = i;

	/* Most ranges come once, and are spared the second cache miss. */
	if (set->keys[way] != key || !set->counts[way]) {
		set->keys[way] = key;
		set->counts[way] = 1;
		return;
	}

	struct range *range = &table->ranges[set - table->sets][way];

	if (++set->counts[way] == 2)
		*range = (struct range){ region->process, region->stack, begin->length, 0 };
	range->ns += elapsed(region->call.began, region->call.ended) +
		     elapsed(release->call.began, release->call.ended);
}

static void *watch(struct job *job)
{
	struct table *table = g_new0(struct table, 1);

	job_observe(job, (struct job_observer){
				 .call = see, .only = JOB_CALL_HAS_REGION, .context = table });
	return table;
}

static GHashTable *samples_of(const struct job_process *process)
{
	GHashTable *samples = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];
		struct sample *sample = g_hash_table_lookup(samples, tally->stack);

		if (!made_regions(&tally->counts))
			continue;
		if (!sample) {
			sample = g_new0(struct sample, 1);
			g_hash_table_insert(samples, tally->stack, sample);
		}
		sample->all += tally->counts.count;
		sample->seen += tally->counts.count - tally->restored;
	}
	return samples;
}

/* How many registrations each one of the range's stack that is still in the trace stands for. */
static double dropped_scale(struct churn *churn, const struct range *range)
{
	if (!range->process->dropped_calls)
		return 1;
	if (!churn->samples)
		churn->samples = samples_of(range->process);

	const struct sample *sample = g_hash_table_lookup(churn->samples, range->stack);

	return sample && sample->seen ? (double)sample->all / (double)sample->seen : 1;
}

static bool is_delayed(const struct job_process *process)
{
	for (guint i = 0; i < process->tallies->len; i++)
		if (((struct job_tally *)process->tallies->pdata[i])->counts.marks &
		    MRT_MARK_DELAYED)
			return true;
	return false;
}

static void add_churn(GPtrArray *found, const struct churn *churn)
{
	const struct range *worst = churn->worst;
	struct job_process *process = worst->process;
	double share = percent_of_lifetime(process, churn->ns);
	double likely_share = MIN(100 * churn->likely_ns / (double)lifetime(process), 100);
	struct finding *finding = finding_add(found, MRT_CAUSE_CHURN, process, worst->stack,
					      "the same %s was registered and released %s%s times",
					      mrt_size_word(worst->length).text,
					      process->dropped_calls ? "at least " : "",
					      text_count(churn->most).text);

	finding_note(finding, "%s of %s took %s, %.1f%% of the process's time",
		     text_counted(churn->count, "registration").text,
		     text_counted(churn->ranges, "such range").text,
		     mrt_duration_word(churn->ns).text, share);
	if (churn->likely_ns > (double)churn->ns)
		finding_note(finding,
			     "whether the calls that were dropped did the same is not known; if "
			     "so, it took about %.1f%%",
			     likely_share);
	if (is_delayed(process))
		finding_note(finding, "that may include the delay that the policy injected");
	if (likely_share < 1 || churn->most < CHURN || is_delayed(process))
		finding->severity = MRT_SEVERITY_INFO;
	if (finding_stack_is_cached(worst->stack))
		finding_fix(finding,
			    "Keep the buffer allocated between transfers, and the registration "
			    "cache on: UCX_RCACHE_ENABLE=y, FI_MR_CACHE_MAX_COUNT above 0");
	else
		finding_fix(finding, "Register the buffer once and keep the region");
	finding->count = churn->count;
	finding->weight = churn->ns + 1;
}

static void find(void *context, const struct job *job, GPtrArray *found)
{
	const struct table *table = context;
	g_autofree struct churn *churns = g_new0(struct churn, job->processes->len);
	g_autoptr(GHashTable) by_process = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < job->processes->len; i++)
		g_hash_table_insert(by_process, job->processes->pdata[i], &churns[i]);
	for (size_t i = 0; i < WAYS << SET_BITS; i++) {
		const struct range *range = &table->ranges[i / WAYS][i % WAYS];
		uint64_t count = table->sets[i / WAYS].counts[i % WAYS];

		if (count < FEWEST_SEEN)
			continue;

		struct churn *churn = g_hash_table_lookup(by_process, range->process);
		double scale = dropped_scale(churn, range);

		if ((double)count * scale < CHURN)
			continue;
		if (count > churn->most) {
			churn->worst = range;
			churn->most = count;
		}
		churn->ranges++;
		churn->count += count;
		churn->ns += range->ns;
		churn->likely_ns += (double)range->ns * scale;
	}
	for (guint i = 0; i < job->processes->len; i++) {
		if (churns[i].worst)
			add_churn(found, &churns[i]);
		g_clear_pointer(&churns[i].samples, g_hash_table_unref);
	}
}

const struct detector churn_detector = { .watch = watch, .in_job = find, .free = g_free };
