/*
 * GPU memory that was freed under a live registration. The free itself is not seen, but the driver
 * numbers each allocation: the number at an address has changed by the release, or by the time
 * that something else is registered there.
 */
#include "findings/detector.h"

/* A GPU allocation that has live regions. Those of one process never overlap. */
struct allocation {
	const struct job_process *process;
	uint64_t start;
	uint64_t end;
	uint64_t id;
	uint64_t regions;
	uint64_t length; /* of the first region, which `stack` made */
	struct job_stack *stack;
};

/* The stale regions of one process and stack, and the first sign of them. */
struct sighting {
	struct job_process *process;
	struct allocation first;
	struct job_stack *witness;
	enum mrt_call_id witness_call;
	uint64_t new_id;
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

	return sighting->process->index * 31 + g_direct_hash(sighting->first.stack);
}

static gboolean sighting_equal(const void *a, const void *b)
{
	const struct sighting *x = a;
	const struct sighting *y = b;

	return x->process == y->process && x->first.stack == y->first.stack;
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
		.stack = region->stack,
	};
}

static void sight(struct state *state, const struct allocation *stale,
		  const struct job_call *witness)
{
	struct sighting key = { witness->process,
				*stale,
				witness->stack,
				witness->call.begin.call,
				witness->call.gpu.buffer_id,
				0 };
	struct sighting *sighting = g_hash_table_lookup(state->sightings, &key);

	if (!sighting) {
		sighting = g_memdup2(&key, sizeof(key));
		g_hash_table_add(state->sightings, sighting);
	}
	sighting->count += stale->regions;
}

static void add_region(void *context, const struct job_call *region)
{
	struct state *state = context;

	if (!region->call.has_gpu || !region->call.gpu.buffer_id || !made_region(&region->call))
		return;

	struct allocation own = allocation_of(region);
	struct allocation *other;

	while ((other = g_tree_lookup(state->allocations, &own))) {
		if (other->id == own.id) {
			other->regions++;
			return;
		}
		sight(state, other, region);
		g_tree_remove(state->allocations, other);
	}
	other = g_memdup2(&own, sizeof(own));
	g_tree_insert(state->allocations, other, other);
}

static void remove_region(struct state *state, const struct job_call *release,
			  const struct job_call *region)
{
	struct allocation own = allocation_of(region);
	struct allocation *known = g_tree_lookup(state->allocations, &own);

	/* Otherwise a later registration has given it away already. */
	if (!known || known->id != own.id)
		return;
	if (mrt_call_kind(&release->call) == MRT_KIND_RELEASE && release->call.has_gpu &&
	    release->call.gpu.buffer_id != own.id)
		sight(state, &own, release);
	if (!--known->regions)
		g_tree_remove(state->allocations, known);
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
	job_observe(job,
		    (struct job_observer){ .call = see, .recalled = add_region, .context = state });
	return state;
}

static void add_sighting(void *key, void *value, void *found)
{
	const struct sighting *sighting = key;
	const struct allocation *first = &sighting->first;
	struct finding *finding =
		finding_add(found, MRT_CAUSE_STALE_REGISTRATION, sighting->process, first->stack,
			    "%s of GPU memory was %s while it was still registered",
			    mrt_size_word(first->length).text,
			    sighting->new_id ? "freed and its address used again" : "freed");

	(void)value;
	finding_note(finding,
		     "allocation %" PRIu64 " at 0x%" PRIx64 " was gone by the time of %s in %s",
		     first->id, first->start, mrt_calls[sighting->witness_call].name,
		     job_site_name(sighting->witness->site));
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

	const char *allocator = job_process_setting(sighting->process, "PYTORCH_CUDA_ALLOC_CONF");

	if (allocator && strstr(allocator, "expandable_segments:True"))
		finding_fix(finding,
			    "Take expandable_segments:True out of PYTORCH_CUDA_ALLOC_CONF");
	finding->count = sighting->count;
	finding->weight = UINT32_MAX - sighting->process->index;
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

const struct detector stale_detector = { .watch = watch, .in_job = find, .free = stop };
