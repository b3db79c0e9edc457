/* Sums the processes' tallies into every total, and gathers what is alike. */
#include "model/assembly.h"

#include "model/candidate.h"
#include "model/loader.h"
#include "util/compare.h"
#include "util/hash.h"

/* A greater job size is taken for damage. */
enum { MOST_RANKS = 1 << 20 };

static int compare_processes(const void *a, const void *b)
{
	const struct mrt_process_event *first = &(*(struct job_process *const *)a)->info;
	const struct mrt_process_event *second = &(*(struct job_process *const *)b)->info;

	return COMPARE((uint32_t)first->rank, (uint32_t)second->rank) ?:
	       COMPARE(first->started, second->started) ?: COMPARE(first->id, second->id);
}

static int compare_sites(const void *a, const void *b)
{
	const struct job_totals *first = &(*(struct job_site *const *)a)->totals;
	const struct job_totals *second = &(*(struct job_site *const *)b)->totals;

	return COMPARE(second->bytes, first->bytes) ?: COMPARE(second->calls, first->calls);
}

static int compare_groups(const void *a, const void *b)
{
	return COMPARE((*(struct job_group *const *)b)->processes->len,
		       (*(struct job_group *const *)a)->processes->len);
}

static int compare_failures(const void *a, const void *b)
{
	return COMPARE((*(struct job_failure *const *)b)->count,
		       (*(struct job_failure *const *)a)->count);
}

static int compare_rules(const void *a, const void *b)
{
	return COMPARE((*(struct job_rule *const *)a)->index,
		       (*(struct job_rule *const *)b)->index);
}

static int compare_outcomes(const void *a, const void *b)
{
	const struct mrt_rule_tally_event *first = a, *second = b;

	return COMPARE(first->outcome, second->outcome) ?:
	       COMPARE(first->reason, second->reason) ?: COMPARE(first->action, second->action);
}

void summary_free_group(void *data)
{
	struct job_group *group = data;

	g_ptr_array_unref(group->processes);
	g_ptr_array_unref(group->usages);
	g_free(group);
}

void summary_free_failure(void *failure)
{
	g_ptr_array_unref(((struct job_failure *)failure)->processes);
	g_free(failure);
}

/* Processes are summed one after another, so one that is listed already is the last. */
static void list_once(GPtrArray *processes, struct job_process *process)
{
	if (!processes->len || processes->pdata[processes->len - 1] != process)
		g_ptr_array_add(processes, process);
}

static void reset_usages(GPtrArray *usages)
{
	for (guint i = 0; i < usages->len; i++) {
		struct job_usage *usage = usages->pdata[i];

		usage->totals = (struct job_totals){ .peak_bytes = usage->level.peak };
	}
}

static void reset(struct job *job)
{
	job->totals = (struct job_totals){ .peak_bytes = job->level.peak };
	for (int path = 0; path < MRT_PATH_COUNT; path++)
		job->path_totals[path] =
			(struct job_totals){ .peak_bytes = job->path_levels[path].peak };
	reset_usages(job->usages);
	for (guint i = 0; i < job->sites->len; i++) {
		struct job_site *site = job->sites->pdata[i];

		site->totals = (struct job_totals){ 0 };
		g_ptr_array_set_size(site->processes, 0);
	}
	for (guint i = 0; i < job->rules->len; i++) {
		struct job_rule *rule = job->rules->pdata[i];

		rule->matches = 0;
		g_array_set_size(rule->outcomes, 0);
	}
	g_ptr_array_set_size(job->sites, 0);
	g_ptr_array_set_size(job->groups, 0);
	g_ptr_array_set_size(job->failures, 0);
	g_array_set_size(job->missing_ranks, 0);
	memset(job->states, 0, sizeof(job->states));
	job->traced_ranks = 0;
	job->in_flight = job->dropped_calls = 0;
}

static guint hash_failure(const void *key)
{
	const struct job_tally *tally = key;

	return hash_pair((uintptr_t)tally->stack->site, tally->counts.error);
}

static gboolean equal_failures(const void *a, const void *b)
{
	const struct job_tally *first = a, *second = b;

	return first->stack->site == second->stack->site &&
	       first->counts.call == second->counts.call &&
	       first->counts.error == second->counts.error &&
	       first->counts.cause == second->counts.cause &&
	       !((first->counts.marks ^ second->counts.marks) & MRT_MARK_INJECTED);
}

static void add_failure(struct job *job, GHashTable *failures, struct job_tally *tally)
{
	struct job_failure *failure = g_hash_table_lookup(failures, tally);

	if (!failure) {
		failure = g_new0(struct job_failure, 1);
		failure->first = tally;
		failure->processes = g_ptr_array_new();
		g_hash_table_insert(failures, tally, failure);
		g_ptr_array_add(job->failures, failure);
	}
	failure->count += tally->counts.count;
	list_once(failure->processes, tally->process);
	if (tally->example &&
	    (!failure->example || tally->example->call.began < failure->example->call.began))
		failure->example = tally->example;
}

static void add_to_site(struct job *job, const struct job_tally *tally)
{
	struct job_site *site = tally->stack->site;
	uint64_t registrations = site->totals.registrations;

	if (!site->processes->len)
		g_ptr_array_add(job->sites, site);
	list_once(site->processes, tally->process);
	job_totals_add(&site->totals, &tally->counts);
	if (site->totals.registrations != registrations)
		site->paths |= 1U << tally->counts.path;
	site->totals.live = site->regions.value;
	site->totals.live_bytes = site->bytes.value;
	site->totals.peak_bytes = MAX(site->totals.peak_bytes, site->bytes.peak);
}

static void add_tallies(struct job_process *process, GHashTable *failures)
{
	struct job *job = process->job;

	process->totals = (struct job_totals){
		.peak_bytes = MAX(process->level.peak, process->assembly->stated_peak),
	};
	job->totals.peak_bytes = MAX(job->totals.peak_bytes, process->totals.peak_bytes);
	reset_usages(process->usages);
	for (guint i = 0; i < process->tallies->len; i++) {
		struct job_tally *tally = process->tallies->pdata[i];

		job_totals_add(&process->totals, &tally->counts);
		job_totals_add(&tally->usage->totals, &tally->counts);
		job_totals_add(&tally->usage->in_job->totals, &tally->counts);
		job_totals_add(&job->path_totals[tally->counts.path], &tally->counts);
		job_totals_add(&job->totals, &tally->counts);
		add_to_site(job, tally);
		if (job_tally_failed(&tally->counts))
			add_failure(job, failures, tally);
	}
}

static void add_outcome(struct job_rule *rule, const struct mrt_rule_tally_event *tally)
{
	guint index;

	rule->matches += tally->count;
	if (g_array_binary_search(rule->outcomes, tally, compare_outcomes, &index)) {
		g_array_index(rule->outcomes, struct mrt_rule_tally_event, index).count +=
			tally->count;
	} else {
		g_array_append_val(rule->outcomes, *tally);
		g_array_sort(rule->outcomes, compare_outcomes);
	}
}

static void add_rule_counts(const struct job_process *process)
{
	GHashTableIter counts;

	g_hash_table_iter_init(&counts, process->assembly->rule_counts);
	for (void *value; g_hash_table_iter_next(&counts, NULL, &value);) {
		const struct mrt_rule_tally_event *tally = value;

		if (tally->rule < process->rules->len)
			add_outcome(process->rules->pdata[tally->rule], tally);
	}
}

/* Counts are left out on purpose: ranks that do the same thing seldom do it equally often. */
static char *likeness_of(const struct job_process *process)
{
	GString *text = g_string_new(job_state_names[process->state]);

	g_string_append_printf(text, " %d", process->totals.failures > 0);
	for (guint i = 0; i < process->usages->len; i++) {
		const struct job_usage *usage = process->usages->pdata[i];

		if (job_usage_matters(usage))
			g_string_append_printf(text, " %p %d %d %d %d", (const void *)usage->device,
					       usage->path, usage->gpu,
					       usage->totals.registrations > 0,
					       usage->totals.failures > 0);
	}
	return g_string_free(text, FALSE);
}

static void add_to_group(struct job_process *process, GHashTable *groups)
{
	g_autofree char *likeness = likeness_of(process);
	struct job_group *group = g_hash_table_lookup(groups, likeness);

	if (!group) {
		group = g_new0(struct job_group, 1);
		group->processes = g_ptr_array_new();
		group->usages = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(groups, g_steal_pointer(&likeness), group);
		g_ptr_array_add(process->job->groups, group);
	}
	process->group = group;
	g_ptr_array_add(group->processes, process);
	group->totals.peak_bytes = MAX(group->totals.peak_bytes, process->totals.peak_bytes);
	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];
		const struct job_usage *own = tally->usage;
		struct job_usage *usage =
			ledger_usage_in(group->usages, own->device, own->path, own->gpu);

		job_totals_add(&group->totals, &tally->counts);
		job_totals_add(&usage->totals, &tally->counts);
		usage->totals.peak_bytes = MAX(usage->totals.peak_bytes, own->totals.peak_bytes);
	}
}

static void find_missing_ranks(struct job *job)
{
	int64_t expected = 0;

	for (guint i = 0; i <= job->processes->len; i++) {
		const struct job_process *process =
			i < job->processes->len ? job->processes->pdata[i] : NULL;
		int64_t rank =
			process && process->info.rank >= 0 ? process->info.rank : INT64_MAX - 1;

		for (; expected < MIN(rank, (int64_t)job->ranks); expected++)
			g_array_append_val(job->missing_ranks, (int32_t){ (int32_t)expected });
		job->traced_ranks += rank <= INT32_MAX && rank >= expected;
		expected = rank + 1;
	}
}

static void add_facts(struct job *job, const struct job_process *process)
{
	const struct mrt_process_event *info = &process->info;

	job->started = job->started ? MIN(job->started, info->started) : info->started;
	job->last_time = MAX(MAX(job->last_time, process->last_time), job->started);
	/* The ranks of other hosts are not missing when one host was asked for. */
	if (!job->loader->wanted_host)
		job->ranks = MAX(job->ranks, info->ranks <= MOST_RANKS ? info->ranks : 0);
	job->dry_run |= (info->traits & MRT_TRAIT_DRY_RUN) != 0;
	job->states[process->state]++;
	job->in_flight += process->in_flight->len;
	job->dropped_calls += process->dropped_calls;
}

/* Whether the peak counts regions of a process that left no exit, and may have been gone by then.
 */
static bool peak_may_be_high(const struct job *job)
{
	uint64_t peak_time = job->level.peak_time;
	uint64_t last_start = 0;

	for (guint i = 0; i < job->processes->len; i++) {
		uint64_t started = ((struct job_process *)job->processes->pdata[i])->info.started;

		last_start = MAX(last_start, started <= peak_time ? started : 0);
	}
	for (guint i = 0; i < job->processes->len; i++) {
		const struct job_process *process = job->processes->pdata[i];
		uint64_t replaced_at = process->assembly->candidate->replaced_at;
		/* One on another host is taken to run on, unless others came after its last event.
		 */
		uint64_t doubt = process->state == JOB_CUT_OFF	 ? peak_time
				 : process->state == JOB_UNKNOWN ? last_start
								 : 0;

		if (process->level.value > 0 && process->last_time < doubt &&
		    (!replaced_at || replaced_at > peak_time))
			return true;
	}
	return false;
}

void summary_update(struct job *job)
{
	g_autoptr(GHashTable) failures = g_hash_table_new(hash_failure, equal_failures);
	g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);

	reset(job);
	g_ptr_array_sort(job->processes, compare_processes);
	for (guint i = 0; i < job->processes->len; i++) {
		struct job_process *process = job->processes->pdata[i];

		g_hash_table_add(hosts, (void *)process->properties[MRT_PROPERTY_HOST]);
		add_facts(job, process);
		add_tallies(process, failures);
		add_rule_counts(process);
		add_to_group(process, groups);
	}
	job->hosts = g_hash_table_size(hosts);
	job->peak_may_be_high = peak_may_be_high(job);
	find_missing_ranks(job);
	g_ptr_array_sort(job->sites, compare_sites);
	g_ptr_array_sort(job->groups, compare_groups);
	g_ptr_array_sort(job->failures, compare_failures);
	g_ptr_array_sort(job->rules, compare_rules);
}
