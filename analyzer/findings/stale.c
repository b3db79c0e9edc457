/*
 * GPU memory that was freed under a live registration. The free itself is not seen, but the driver
 * numbers each allocation: the number at an address has changed by the release, or by the time
 * that something else is registered there.
 */
#include "findings/detector.h"

/* A GPU allocation that has live regions. Those of one process never overlap. */
struct allocation {
	struct job_process *process;
	uint64_t start;
	uint64_t end;
	uint64_t id;
	uint64_t regions;
	/* Of the first region: */
	uint64_t length;
	uint64_t made;
	struct job_stack *stack;
	enum mrt_call_id call;
};

/* The stale regions of one process and stack, and the first sign of them. */
struct sighting {
	struct allocation first;
	struct allocation witness; /* what a later call found there; with id 0 if nothing */
	uint64_t count;
};

struct state {
	GTree *allocations;
	GHashTable *sightings;
};

/* Allocations that overlap are equal, so a lookup finds whatever lies in the way. */
static int by_place(const void *a, const void *b, void *unused)
{
	const struct allocation *x = a;
	const struct allocation *y = b;

	(void)unused;
	if (x->process != y->process)
		return x->process->index < y->process->index ? -1 : 1;
	return x->end <= y->start ? -1 : y->end <= x->start;
}

static guint sighting_hash(const void *data)
{
	const struct sighting *sighting = data;

	return sighting->first.process->index * 31 + g_direct_hash(sighting->first.stack);
}

static gboolean sighting_equal(const void *a, const void *b)
{
	const struct sighting *x = a;
	const struct sighting *y = b;

	return x->first.process == y->first.process && x->first.stack == y->first.stack;
}

/* For VMM the driver gives the whole reservation, whose pieces have numbers of their own. */
static struct allocation allocation_of(const struct job_call *region)
{
	const struct mrt_call *call = &region->call;
	bool is_whole = call->begin.memory != MRT_MEMORY_CUDA_VMM &&
			call->gpu.base + call->gpu.size > call->gpu.base;
	uint64_t start = is_whole ? call->gpu.base : MIN(call->begin.addr, UINT64_MAX - 1);

	return (struct allocation){
		.process = region->process,
		.start = start,
		.end = start + (is_whole ? call->gpu.size : 1),
		.id = call->gpu.buffer_id,
		.regions = 1,
		.length = call->begin.length,
		.made = call->ended,
		.stack = region->stack,
		.call = call->begin.call,
	};
}

static struct sighting *sighting_of(struct state *state, const struct allocation *stale,
				    const struct allocation *witness)
{
	struct sighting key = { *stale, *witness, 0 };
	struct sighting *sighting = g_hash_table_lookup(state->sightings, &key);

	if (!sighting) {
		sighting = g_memdup2(&key, sizeof(key));
		g_hash_table_add(state->sightings, sighting);
	}
	return sighting;
}

static struct sighting *sighting_at_release(struct state *state, const struct job_call *release,
					    const struct job_call *region)
{
	struct allocation stale = allocation_of(region);
	struct allocation witness = allocation_of(release);

	return sighting_of(state, &stale, &witness);
}

/* Of two allocations in one place the older is stale, and a recalled one may be the older. */
static void place_region(struct state *state, const struct job_call *region, bool is_news)
{
	if (!region->call.has_gpu || !region->call.gpu.buffer_id ||
	    !mrt_call_made_region(&region->call))
		return;

	struct allocation own = allocation_of(region);
	struct allocation *other;

	while ((other = g_tree_lookup(state->allocations, &own))) {
		if (other->id == own.id) {
			other->regions++;
			return;
		}
		if (other->made > own.made) {
			if (is_news)
				sighting_of(state, &own, other)->count++;
			return;
		}
		if (is_news)
			sighting_of(state, other, &own)->count += other->regions;
		g_tree_remove(state->allocations, other);
	}
	other = g_memdup2(&own, sizeof(own));
	g_tree_insert(state->allocations, other, other);
}

static void add_region(void *state, const struct job_call *region)
{
	place_region(state, region, true);
}

static void remove_region(struct state *state, const struct job_call *release,
			  const struct job_call *region)
{
	struct allocation own = allocation_of(region);
	struct allocation *known = g_tree_lookup(state->allocations, &own);

	/* Otherwise a later registration has given it away already. */
	if (!known || known->id != own.id)
		return;
	if (mrt_call_is_stale_release(&release->call, &region->call))
		sighting_at_release(state, release, region)->count++;
	if (!--known->regions)
		g_tree_remove(state->allocations, known);
}

/* Any region that was seen may have been released in the calls that were not. */
static void restart(void *context, const struct job_process *process, uint64_t seen_until)
{
	struct state *state = context;
	struct allocation all = { .process = (struct job_process *)process, .end = UINT64_MAX };

	while (g_tree_remove(state->allocations, &all))
		continue;
	for (GList *link = process->regions.head; link; link = link->next) {
		const struct job_call *region = link->data;

		if (region->call.ended <= seen_until)
			place_region(state, region, false);
	}
}

static void see(void *context, const struct job_call *call, const struct job_call *region)
{
	enum mrt_kind kind = mrt_call_kind(&call->call);

	if (!region)
		add_region(context, call);
	else if (region->call.has_gpu && !call->call.end.error &&
		 (kind == MRT_KIND_RELEASE || kind == MRT_KIND_REREGISTER))
		remove_region(context, call, region);
}

static void *watch(struct job *job)
{
	struct state *state = g_new(struct state, 1);

	state->allocations = g_tree_new_full(by_place, NULL, g_free, NULL);
	state->sightings = g_hash_table_new_full(sighting_hash, sighting_equal, g_free, NULL);
	job_observe(job, (struct job_observer){ .call = see,
						.only = JOB_CALL_HAS_GPU,
						.recalled = add_region,
						.restarted = restart,
						.context = state });
	return state;
}

static void add_sighting(void *key, void *value, void *found)
{
	const struct sighting *sighting = key;
	const struct allocation *first = &sighting->first;
	struct finding *finding =
		finding_add(found, MRT_CAUSE_STALE_REGISTRATION, first->process, first->stack,
			    "%s of GPU memory was %s while it was still registered",
			    mrt_size_word(first->length).text,
			    sighting->witness.id ? "freed and its address used again" : "freed");

	(void)value;
	finding_note(finding,
		     "allocation %" PRIu64 " at 0x%" PRIx64 " was gone by the time of %s in %s",
		     first->id, first->start, mrt_calls[sighting->witness.call].name,
		     job_site_name(sighting->witness.stack->site));
	if (finding_stack_is_cached(first->stack)) {
		finding->severity = MRT_SEVERITY_INFO;
		finding_note(finding, "a registration cache held it, and caches release late: this "
				      "is harmless unless the old key was used");
		finding_fix(finding, "If data arrives wrong, try without the cache: "
				     "UCX_RCACHE_ENABLE=n, FI_MR_CACHE_MAX_COUNT=0");
	} else {
		finding_note(finding,
			     "a transfer with the old key fails, or reaches the old memory");
		finding_fix(finding, "Deregister the buffer before freeing it");
	}

	const char *allocator = job_process_setting(first->process, "PYTORCH_CUDA_ALLOC_CONF");

	if (allocator && strstr(allocator, "expandable_segments:True"))
		finding_fix(finding,
			    "Take expandable_segments:True out of PYTORCH_CUDA_ALLOC_CONF");
	finding_note_if_dropped(finding, first->process);
	finding_doubt_if_lost(finding, first->process);
	finding->count = MAX(sighting->count, 1);
	finding->weight = UINT32_MAX - first->process->index;
}

/* A release that was dropped may have been seen before, so it is named and not counted. */
static void recall_releases(void *state, struct job_process *process, GPtrArray *found)
{
	(void)found;
	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];

		if (tally->companion &&
		    mrt_call_is_stale_release(&tally->example->call, &tally->companion->call))
			sighting_at_release(state, tally->example, tally->companion);
	}
}

static void find(void *context, const struct job *job, GPtrArray *found)
{
	struct state *state = context;

	(void)job;
	g_hash_table_foreach(state->sightings, add_sighting, found);
}

static void stop(void *context)
{
	struct state *state = context;

	g_tree_unref(state->allocations);
	g_hash_table_unref(state->sightings);
	g_free(state);
}

const struct detector stale_detector = {
	.watch = watch,
	.in_process = recall_releases,
	.in_job = find,
	.free = stop,
};
