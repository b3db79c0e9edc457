#include "model/starts.h"

#include "util/compare.h"

int starts_compare_jobs(const struct candidate *a, const struct candidate *b)
{
	return strcmp(a->properties[MRT_PROPERTY_JOB], b->properties[MRT_PROPERTY_JOB])
		       ?: COMPARE(a->info.ranks, b->info.ranks);
}

static int compare_places(const struct candidate *a, const struct candidate *b)
{
	return starts_compare_jobs(a, b) ?: COMPARE(a->info.rank, b->info.rank);
}

static int by_place(const void *a, const void *b)
{
	return compare_places(*(struct candidate *const *)a, *(struct candidate *const *)b)
		       ?: candidate_compare(a, b);
}

/* Adds the pid keys of the parents of more than one rank. */
static void find_launchers(GHashTable *launchers, const GPtrArray *ranked)
{
	g_autoptr(GHashTable) children =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < ranked->len; i++) {
		struct candidate *child = ranked->pdata[i];
		char *key = candidate_pid_key(child, child->info.parent);
		const struct candidate *sibling = g_hash_table_lookup(children, key);

		/* Init adopts the orphans of any rank. */
		if (sibling && sibling->info.rank != child->info.rank && child->info.parent > 1)
			g_hash_table_add(launchers, g_strdup(key));
		g_hash_table_insert(children, key, child);
	}
}

static bool is_forked(const struct candidate *candidate)
{
	return candidate->info.traits & MRT_TRAIT_FORKED;
}

static bool is_launched_by(const struct candidate *candidate, const char *launcher)
{
	return !strcmp(candidate->properties[MRT_PROPERTY_LAUNCHER], launcher);
}

/*
 * `later` has the job and the rank of `start`, and is no kin of its processes. A rank may be a
 * script that runs any programs in turn, and a wrong split hides some of them: so this takes
 * evidence.
 */
static bool starts_anew(GHashTable *launchers, const struct start *start,
			const struct candidate *later)
{
	const struct candidate *first = start->first;
	g_autofree char *parent = candidate_pid_key(later, later->info.parent);

	/* Helpers stay on their host. */
	if (!candidates_share(later, first, MRT_PROPERTY_HOST) ||
	    !candidates_share(later, first, MRT_PROPERTY_BOOT_ID))
		return true;
	if (later->info.started <= candidate_end(start->image))
		return false;
	/* The script has made itself its last program, by exec. */
	if (later->info.pid == first->info.parent ||
	    later->info.start_ticks < first->info.start_ticks)
		return false;
	/* Each mpirun has a job id of its own. */
	if (is_launched_by(later, "Open MPI") && *later->properties[MRT_PROPERTY_JOB])
		return false;
	if (g_hash_table_contains(launchers, parent))
		return true;
	if (is_forked(later) || is_forked(first) ||
	    !candidates_share(later, first, MRT_PROPERTY_COMMAND))
		return false;
	/* Only torchrun starts a rank again by itself. */
	return later->info.parent != first->info.parent || is_launched_by(later, "torchrun");
}

static void start_free(void *start)
{
	g_ptr_array_unref(((struct start *)start)->members);
	g_free(start);
}

static struct start *start_new(struct candidate *first, const struct start *previous)
{
	struct start *start = g_new(struct start, 1);

	*start = (struct start){ first, first, g_ptr_array_new(),
				 previous ? previous->ordinal + 1 : 0 };
	if (previous && first->info.started > candidate_end(previous->image))
		previous->image->replaced_at = first->info.started;
	return start;
}

GPtrArray *starts_find(const GPtrArray *candidates)
{
	g_autoptr(GHashTable) launchers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) by_member = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) ranked = g_ptr_array_new();
	GPtrArray *starts = g_ptr_array_new_with_free_func(start_free);
	struct start *latest = NULL;

	for (guint i = 0; i < candidates->len; i++)
		if (((struct candidate *)candidates->pdata[i])->info.rank != MRT_NO_RANK)
			g_ptr_array_add(ranked, candidates->pdata[i]);
	g_ptr_array_sort(ranked, by_place);
	find_launchers(launchers, ranked);

	for (guint i = 0; i < ranked->len; i++) {
		struct candidate *candidate = ranked->pdata[i];
		struct candidate *kin = candidate->kin;
		struct start *start = kin && !compare_places(kin, candidate)
					      ? g_hash_table_lookup(by_member, kin)
					      : NULL;

		candidate->is_kin_of_rank = start != NULL;
		if (latest && compare_places(latest->first, candidate))
			latest = NULL;
		if (start) {
			if (kin == start->image && kin->info.pid == candidate->info.pid)
				start->image = candidate;
		} else if (!latest || starts_anew(launchers, latest, candidate)) {
			start = latest = start_new(candidate, latest);
			g_ptr_array_add(starts, start);
		} else {
			start = latest;
			if (candidate->info.started > candidate_end(start->image) &&
			    start->image->has_exited)
				start->image = candidate;
		}
		g_ptr_array_add(start->members, candidate);
		g_hash_table_insert(by_member, candidate, start);
	}
	return starts;
}
