/* A process's tallies and live regions, and the levels that they move. */
#include "model/assembly.h"

#include "util/compare.h"
#include "util/hash.h"

/* All that tells tallies apart, but their stack. The low half lies as in a begin event: one load.
 */
static inline uint64_t traits_of(const struct mrt_tally_event *tally)
{
	uint32_t asked = tally->call | (uint32_t)tally->marks << 8 | (uint32_t)tally->memory << 16 |
			 (uint32_t)tally->device << 24;
	uint32_t result = tally->error | (uint32_t)tally->path << 16 | (uint32_t)tally->cause << 24;

	return (uint64_t)result << 32 | asked;
}

static guint hash_tally(const void *key)
{
	return hash_pair(traits_of(key), ((const struct mrt_tally_event *)key)->stack);
}

static gboolean equal_tallies(const void *a, const void *b)
{
	return mrt_tally_alike(a, b);
}

static guint hash_handle(const void *handle)
{
	return hash_pair(0, (uintptr_t)handle);
}

static void free_tally(void *tally)
{
	g_free(((struct job_tally *)tally)->example);
	g_free(((struct job_tally *)tally)->companion);
	g_free(tally);
}

void ledger_init(struct job_process *process)
{
	struct assembly *assembly = process->assembly;

	process->level.capacity = LEVEL_COARSE;
	process->tallies = g_ptr_array_new_with_free_func(free_tally);
	process->usages = g_ptr_array_new_with_free_func(g_free);
	assembly->tallies = g_hash_table_new(hash_tally, equal_tallies);
	assembly->handles = g_hash_table_new(hash_handle, NULL);
	assembly->rule_counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void ledger_clear(struct job_process *process)
{
	struct assembly *assembly = process->assembly;

	for (GList *link; (link = g_queue_pop_head_link(&process->regions)
					  ?: g_queue_pop_head_link(&assembly->probe_regions));)
		g_free(link->data);
	g_free(assembly->spare_region);
	g_hash_table_unref(assembly->tallies);
	g_hash_table_unref(assembly->handles);
	g_hash_table_unref(assembly->rule_counts);
	g_ptr_array_unref(process->tallies);
	g_ptr_array_unref(process->usages);
	level_clear(&process->level);
}

/* A copy in one allocation, with the evidence and the rewrites behind it. */
struct job_call *ledger_keep(const struct job_call *call)
{
	size_t evidence = call->call.evidence ? sizeof(*call->call.evidence) : 0;
	size_t rewrites = call->call.rewrite_count * sizeof(*call->call.rewrites);
	struct job_call **spare = &call->process->assembly->spare_region;
	struct job_call *copy = *spare && !evidence && !rewrites
					? g_steal_pointer(spare)
					: g_malloc(sizeof(*copy) + evidence + rewrites);
	char *behind = (char *)(copy + 1);

	*copy = *call;
	copy->link = (GList){ .data = copy };
	copy->call.evidence = evidence ? memcpy(behind, call->call.evidence, evidence) : NULL;
	copy->call.rewrites =
		rewrites ? memcpy(behind + evidence, call->call.rewrites, rewrites) : NULL;
	return copy;
}

static int compare_usage(const struct job_usage *usage, const char *device, enum mrt_path path,
			 bool gpu)
{
	if (usage->gpu != gpu)
		return usage->gpu ? -1 : 1;
	if (usage->path != path)
		return usage->path < path ? -1 : 1;
	return strverscmp(usage->device ?: "", device ?: "") ?: !!usage->device - !!device;
}

/* Finds or adds a usage. The array stays sorted: GPU memory first, then by path and device. */
struct job_usage *ledger_usage_in(GPtrArray *usages, const char *device, enum mrt_path path,
				  bool gpu)
{
	guint below = 0;

	for (guint above = usages->len; below < above;) {
		guint middle = below + (above - below) / 2;
		int order = compare_usage(usages->pdata[middle], device, path, gpu);

		if (!order)
			return usages->pdata[middle];
		if (order < 0)
			below = middle + 1;
		else
			above = middle;
	}

	struct job_usage *usage = g_new0(struct job_usage, 1);

	usage->device = device;
	usage->path = path;
	usage->gpu = gpu;
	g_ptr_array_insert(usages, (gint)below, usage);
	return usage;
}

static G_GNUC_NO_INLINE struct job_tally *tally_like(struct job_process *process,
						     struct mrt_tally_event key)
{
	struct job_tally *tally = g_hash_table_lookup(process->assembly->tallies, &key);

	if (tally)
		return tally;

	const char *device = process->assembly->devices[key.device];
	bool gpu = mrt_memory_is_gpu(key.memory);

	tally = g_new0(struct job_tally, 1);
	tally->counts = key;
	tally->process = process;
	tally->stack = process_stack(process, key.stack)->stack;
	tally->usage = ledger_usage_in(process->usages, device, key.path, gpu);
	tally->usage->in_job = ledger_usage_in(process->job->usages, device, key.path, gpu);
	g_hash_table_add(process->assembly->tallies, tally);
	g_ptr_array_add(process->tallies, tally);
	return tally;
}

static inline void move_levels(struct job_process *process, struct job_usage *usage, uint64_t time,
			       int64_t growth)
{
	if (!growth)
		return;
	level_add(&usage->level, time, growth);
	level_add(&process->level, time, growth);
	if (!process->assembly->has_left_job)
		moves_add_usage(process->assembly->moves, usage->in_job, time, growth);
}

static int64_t negative(int64_t value)
{
	return (int64_t)(0 - (uint64_t)value);
}

void ledger_leave_job(struct job_process *process, uint64_t time)
{
	for (guint i = 0; !process->assembly->has_left_job && i < process->usages->len; i++) {
		const struct job_usage *usage = process->usages->pdata[i];

		if (usage->level.value)
			moves_add_usage(process->assembly->moves, usage->in_job, time,
					negative(usage->level.value));
	}
	process->assembly->has_left_job = true;
}

struct job_call *ledger_region(const struct job_process *process, uint64_t handle)
{
	struct job_call *newest = process->assembly->newest_region;

	if (newest && newest->call.end.handle == handle)
		return newest;
	return g_hash_table_lookup(process->assembly->handles, GSIZE_TO_POINTER(handle));
}

static bool is_probe(const struct job_call *call)
{
	return call->call.begin.marks & MRT_MARK_PROBE;
}

static GQueue *queue_of(const struct job_call *region)
{
	return is_probe(region) ? &region->process->assembly->probe_regions
				: &region->process->regions;
}

/* GLib's own two, with their checks, take a twentieth of a report's time. */
static void enqueue(struct job_call *region)
{
	GQueue *queue = queue_of(region);

	region->link.prev = queue->tail;
	*(queue->tail ? &queue->tail->next : &queue->head) = &region->link;
	queue->tail = &region->link;
	queue->length++;
}

static void dequeue(struct job_call *region)
{
	GQueue *queue = queue_of(region);
	const GList *link = &region->link;

	*(link->prev ? &link->prev->next : &queue->head) = link->next;
	*(link->next ? &link->next->prev : &queue->tail) = link->prev;
	queue->length--;
}

static inline void move_site(const struct job_call *region, uint64_t time, int regions,
			     int64_t bytes)
{
	if (!is_probe(region))
		moves_add_site(region->process->assembly->moves, region->stack->site, time, regions,
			       bytes);
}

static struct job_call *add_region(const struct job_call *call, uint64_t time)
{
	struct assembly *assembly = call->process->assembly;
	struct job_call *region = ledger_keep(call);

	enqueue(region);
	if (assembly->newest_region)
		g_hash_table_insert(assembly->handles,
				    GSIZE_TO_POINTER(assembly->newest_region->call.end.handle),
				    assembly->newest_region);
	assembly->newest_region = region;
	move_site(region, time, 1, (int64_t)mrt_call_bytes(&region->call));
	return region;
}

struct job_call *ledger_restore_region(const struct job_call *call, uint64_t time)
{
	if (!is_probe(call) && call->process->unlisted_regions)
		call->process->unlisted_regions--;
	return add_region(call, time);
}

static void remove_region(struct job_call *region, uint64_t time)
{
	struct assembly *assembly = region->process->assembly;
	void *handle = GSIZE_TO_POINTER(region->call.end.handle);

	if (region == assembly->newest_region)
		assembly->newest_region = NULL;
	else if (g_hash_table_lookup(assembly->handles, handle) == region)
		g_hash_table_remove(assembly->handles, handle);
	dequeue(region);
	move_site(region, time, -1, negative((int64_t)mrt_call_bytes(&region->call)));
	if (assembly->spare_region)
		g_free(region);
	else
		assembly->spare_region = region;
}

G_GNUC_NO_INLINE void ledger_count_rule(struct job_process *process,
					const struct mrt_rule_tally_event *tally)
{
	GHashTable *counts = process->assembly->rule_counts;
	void *key = GUINT_TO_POINTER((guint)tally->rule << 24 | (guint)tally->action << 16 |
				     (guint)tally->outcome << 8 | tally->reason);
	struct mrt_rule_tally_event *sum = g_hash_table_lookup(counts, key);

	if (sum)
		sum->count += tally->count;
	else
		g_hash_table_insert(counts, key, g_memdup2(tally, sizeof(*tally)));
}

static struct job_tally *tally_of(const struct job_call *call, struct known_stack *known)
{
	struct mrt_tally_event key = mrt_tally_for(&call->call);

	if (!known->last_tally || known->last_tally->counts.stack != key.stack ||
	    known->last_traits != traits_of(&key)) {
		known->last_tally = tally_like(call->process, mrt_tally_for(&call->call));
		known->last_traits = traits_of(&key);
	}
	return known->last_tally;
}

void ledger_count(const struct job_call *call, struct known_stack *known, struct job_call *region)
{
	struct job_tally *tally = tally_of(call, known);
	int64_t growth =
		mrt_tally_count(&tally->counts, &call->call, region ? &region->call : NULL);
	enum mrt_kind kind = mrt_call_kind(&call->call);
	uint64_t time = call->call.ended;

	move_levels(call->process, tally->usage, time, growth);
	if (!tally->example && (call->call.end.error || call->call.evidence))
		tally->example = ledger_keep(call);
	for (unsigned int i = 0; i < call->call.rewrite_count; i++) {
		const struct mrt_rewrite_event *rewrite = &call->call.rewrites[i];

		ledger_count_rule(call->process, &(struct mrt_rule_tally_event){
							 .rule = rewrite->rule,
							 .action = rewrite->action,
							 .outcome = rewrite->outcome,
							 .reason = rewrite->reason,
							 .count = 1,
						 });
	}

	if (call->call.end.error)
		return;
	if (kind == MRT_KIND_REGISTER) {
		add_region(call, time);
	} else if (region && kind == MRT_KIND_RELEASE) {
		remove_region(region, time);
	} else if (region && kind == MRT_KIND_REREGISTER) {
		move_site(region, time, 0, growth);
		mrt_call_reregister(&region->call, &call->call);
	}
}

void ledger_forget_regions(struct job_process *process, uint64_t time)
{
	struct assembly *assembly = process->assembly;

	for (GList *link; (link = process->regions.head ?: assembly->probe_regions.head);)
		remove_region(link->data, time);
	for (guint i = 0; i < process->usages->len; i++) {
		struct job_usage *usage = process->usages->pdata[i];

		move_levels(process, usage, time, negative(usage->level.value));
	}
	for (guint i = 0; i < process->tallies->len; i++) {
		struct job_tally *tally = process->tallies->pdata[i];

		tally->counts.live = tally->counts.live_bytes = 0;
	}
	assembly->recalled_tally = NULL;
	process->unlisted_regions = 0;
}

void ledger_restart(struct job_process *process, uint64_t time)
{
	struct assembly *assembly = process->assembly;

	ledger_forget_regions(process, time);
	for (guint i = 0; i < process->tallies->len; i++)
		process_stack(process,
			      ((struct job_tally *)process->tallies->pdata[i])->counts.stack)
			->last_tally = NULL;
	assembly->unknown_stack.last_tally = NULL;
	g_hash_table_remove_all(assembly->tallies);
	g_hash_table_remove_all(assembly->rule_counts);
	g_ptr_array_set_size(process->tallies, 0);
}

void ledger_restore_tally(struct job_process *process, const struct mrt_tally_event *stated)
{
	struct mrt_tally_event key = *stated;

	key.count = key.bytes = key.total_ns = key.longest_ns = 0;
	key.live = key.live_bytes = 0;

	struct job_tally *tally = tally_like(process, key);

	mrt_tally_merge(&tally->counts, stated);
	tally->restored = tally->counts.count;
}

G_GNUC_NO_INLINE void ledger_restore_levels(struct job_process *process, uint64_t time)
{
	uint64_t live = 0;

	for (guint i = 0; i < process->tallies->len; i++)
		live += (uint64_t)((struct job_tally *)process->tallies->pdata[i])->counts.live;
	process->unlisted_regions = (uint64_t)MAX((int64_t)live, 0);

	/* Releases go first, or the levels would pass through heights that never were. */
	for (int sign = -1; sign <= 1; sign += 2) {
		for (guint i = 0; i < process->tallies->len; i++) {
			struct job_tally *tally = process->tallies->pdata[i];

			if ((tally->counts.live_bytes < 0) == (sign < 0))
				move_levels(process, tally->usage, time, tally->counts.live_bytes);
		}
	}
}

struct job_tally *ledger_restore_example(const struct job_call *call)
{
	GHashTable *tallies = call->process->assembly->tallies;
	struct mrt_tally_event key = mrt_tally_for(&call->call);
	struct job_tally *tally = g_hash_table_lookup(tallies, &key);

	/* A checkpoint that is short of room counts the calls of many stacks under none. */
	key.stack = 0;
	tally = tally ?: g_hash_table_lookup(tallies, &key);
	if (tally && !tally->example)
		tally->example = ledger_keep(call);
	return tally && tally->example->call.began == call->call.began ? tally : NULL;
}

static int by_first_call(const void *a, const void *b)
{
	const struct job_tally *x = *(struct job_tally *const *)a;
	const struct job_tally *y = *(struct job_tally *const *)b;
	uint64_t x_time = x->example ? x->example->call.began : 0;
	uint64_t y_time = y->example ? y->example->call.began : 0;

	/* The shim numbers stacks as it meets them. */
	return COMPARE(x->counts.stack, y->counts.stack) ?: COMPARE(x_time, y_time);
}

void ledger_sort_tallies(struct job_process *process)
{
	g_ptr_array_sort(process->tallies, by_first_call);
}
