#include "model/starts.h"

#include "util/compare.h"

struct survey {
	GHashTable *launchers; /* pid keys of the parents of more than one rank */
	bool has_many_ranks;
};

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

static void take_survey(struct survey *survey, const GPtrArray *ranked)
{
	g_autoptr(GHashTable) children =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < ranked->len; i++) {
		struct candidate *child = ranked->pdata[i];
		const struct candidate *first = ranked->pdata[0];
		char *key = candidate_pid_key(child, child->info.parent);
		const struct candidate *sibling = g_hash_table_lookup(children, key);

		survey->has_many_ranks |= child->info.rank != first->info.rank;
		/* Init adopts the orphans of any rank. */
		if (sibling && sibling->info.rank != child->info.rank && child->info.parent > 1)
			g_hash_table_add(survey->launchers, g_strdup(key));
		g_hash_table_insert(children, key, child);
	}
}

static bool is_forked(const struct candidate *candidate)
{
	return candidate->info.traits & MRT_TRAIT_FORKED;
}

/* `later` has the job and the rank of `start`, and is no kin of its processes. */
static bool starts_anew(const struct survey *survey, const struct start *start,
			const struct candidate *later)
{
	const struct candidate *holder = start->holder;
	g_autofree char *parent = candidate_pid_key(later, later->info.parent);

	/* Helpers stay on their host. */
	if (!candidates_share(later, holder, MRT_PROPERTY_HOST) ||
	    !candidates_share(later, holder, MRT_PROPERTY_BOOT_ID))
		return true;
	if (later->info.started <= candidate_end(start->image))
		return false;
	if (g_hash_table_contains(survey->launchers, parent))
		return true;
	if (is_forked(later) || is_forked(holder))
		return false;
	if (candidates_share(later, holder, MRT_PROPERTY_COMMAND) ||
	    (candidates_share(later, start->first, MRT_PROPERTY_COMMAND) &&
	     later->info.parent != start->first->info.parent))
		return true;

	/* Each rank may be a script that runs programs in turn. */
	bool is_next_program = survey->has_many_ranks && later->info.parent == holder->info.parent;

	/* A rank that was killed lived longer than its trace shows, and may have run a helper. */
	return start->image->has_exited && !is_next_program;
}

static void start_free(void *start)
{
	g_ptr_array_unref(((struct start *)start)->members);
	g_free(start);
}

static struct start *start_new(struct candidate *first, const struct start *previous)
{
	struct start *start = g_new(struct start, 1);

	*start = (struct start){ first, first, first, g_ptr_array_new(),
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
	struct survey survey = { .launchers = launchers };
	struct start *latest = NULL;

	for (guint i = 0; i < candidates->len; i++)
		if (((struct candidate *)candidates->pdata[i])->info.rank != MRT_NO_RANK)
			g_ptr_array_add(ranked, candidates->pdata[i]);
	g_ptr_array_sort(ranked, by_place);
	take_survey(&survey, ranked);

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
		} else if (!latest || starts_anew(&survey, latest, candidate)) {
			start = latest = start_new(candidate, latest);
			g_ptr_array_add(starts, start);
		} else {
			start = latest;
			if (candidate->info.started > candidate_end(start->image) &&
			    start->image->has_exited)
				start->holder = start->image = candidate;
		}
		g_ptr_array_add(start->members, candidate);
		g_hash_table_insert(by_member, candidate, start);
	}
	return starts;
}
