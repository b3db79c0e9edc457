/*
 * Gathers the starts of ranks into launches in three steps, each of which only joins. The hosts'
 * clocks may differ, so their times are compared only where nothing else tells.
 */
#include "model/launches.h"

#include "model/starts.h"
#include "util/compare.h"

/* What clocks that are kept in step may differ by; and ranks of one launch, with any clocks. */
#define CLOCK_SLACK UINT64_C(1000000000)
#define WIDEST_SKEW (600 * CLOCK_SLACK)

struct launch {
	struct candidate *lead; /* of its lowest rank, which tends to stay on one host */
	GPtrArray *starts;	/* NULL once it is part of another */
	GHashTable *ranks;
};

static uint64_t time_of(const struct launch *launch)
{
	return launch->lead->info.started;
}

static void add_start(struct launch *launch, struct start *start)
{
	g_ptr_array_add(launch->starts, start);
	g_hash_table_add(launch->ranks, GINT_TO_POINTER(start->first->info.rank));
	if (!launch->lead || start->first->info.rank < launch->lead->info.rank)
		launch->lead = start->first;
}

static struct launch *launch_new(GPtrArray *launches)
{
	struct launch *launch = g_new(struct launch, 1);

	*launch = (struct launch){ NULL, g_ptr_array_new(), g_hash_table_new(NULL, NULL) };
	g_ptr_array_add(launches, launch);
	return launch;
}

static void launch_clear(struct launch *launch)
{
	g_clear_pointer(&launch->starts, g_ptr_array_unref);
	g_clear_pointer(&launch->ranks, g_hash_table_unref);
}

static void launch_free(void *launch)
{
	launch_clear(launch);
	g_free(launch);
}

static void absorb(struct launch *launch, struct launch *other)
{
	for (guint i = 0; i < other->starts->len; i++)
		add_start(launch, other->starts->pdata[i]);
	launch_clear(other);
}

static int by_time(const void *a, const void *b)
{
	return candidate_compare(&(*(struct launch *const *)a)->lead,
				 &(*(struct launch *const *)b)->lead);
}

/* Those that are not part of another, oldest first. */
static GPtrArray *remaining(const GPtrArray *launches)
{
	GPtrArray *sorted = g_ptr_array_new();

	for (guint i = 0; i < launches->len; i++)
		if (((struct launch *)launches->pdata[i])->starts)
			g_ptr_array_add(sorted, launches->pdata[i]);
	g_ptr_array_sort(sorted, by_time);
	return sorted;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

/* The starts are those of one job. Ranks that started as often as any did so in the same order. */
static void join_in_job(GPtrArray *launches, struct start *const *starts, guint count)
{
	guint most = 0;

	for (guint i = 0; i < count; i++)
		most = MAX(most, starts[i]->ordinal);

	g_autofree struct launch **by_ordinal = g_new0(struct launch *, most + 1);

	for (guint i = 0; i < count; i++) {
		guint last = i + most - starts[i]->ordinal;
		struct launch **usual = &by_ordinal[starts[i]->ordinal];
		bool was_in_all = last < count && starts[last]->ordinal == most &&
				  starts[last]->first->info.rank == starts[i]->first->info.rank;

		if (was_in_all && !*usual)
			*usual = launch_new(launches);
		if (was_in_all &&
		    (!most || !(*usual)->lead ||
		     distance(time_of(*usual), starts[i]->first->info.started) <= WIDEST_SKEW))
			add_start(*usual, starts[i]);
		else
			add_start(launch_new(launches), starts[i]);
	}
}

static void join_by_order(GPtrArray *launches, const GPtrArray *starts)
{
	struct start *const *all = (struct start *const *)starts->pdata;

	for (guint from = 0, to = 1; to <= starts->len; to++) {
		if (to < starts->len && !starts_compare_jobs(all[from]->first, all[to]->first))
			continue;
		join_in_job(launches, all + from, to - from);
		from = to;
	}
}

static bool share_a_rank(const struct launch *small, const struct launch *large)
{
	for (guint i = 0; i < small->starts->len; i++) {
		const struct start *start = small->starts->pdata[i];

		if (g_hash_table_contains(large->ranks, GINT_TO_POINTER(start->first->info.rank)))
			return true;
	}
	return false;
}

struct gap {
	uint64_t width;
	guint after; /* the index of the launch before it */
};

static int by_width(const void *a, const void *b)
{
	return COMPARE(((const struct gap *)a)->width, ((const struct gap *)b)->width);
}

/* Closes the gaps between neighbours in time, narrowest first, unless a rank is on both sides. */
static void join_by_time(const GPtrArray *launches)
{
	g_autoptr(GPtrArray) sorted = remaining(launches);
	g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct gap));
	/* Both ends of a stretch that has been joined know its launch, and each other. */
	struct launch **at = (struct launch **)sorted->pdata;
	g_autofree guint *other_end = g_new(guint, sorted->len);

	for (guint i = 0; i < sorted->len; i++) {
		other_end[i] = i;
		if (i)
			g_array_append_vals(
				gaps, &(struct gap){ time_of(at[i]) - time_of(at[i - 1]), i - 1 },
				1);
	}
	g_array_sort(gaps, by_width);
	for (guint i = 0; i < gaps->len; i++) {
		guint left = g_array_index(gaps, struct gap, i).after;
		guint first = other_end[left];
		guint last = other_end[left + 1];
		bool is_left_larger = at[first]->starts->len > at[last]->starts->len;
		struct launch *large = at[is_left_larger ? first : last];
		struct launch *small = at[is_left_larger ? last : first];

		if (share_a_rank(small, large))
			continue;
		absorb(large, small);
		at[first] = at[last] = large;
		other_end[first] = last;
		other_end[last] = first;
	}
}

/* Maps each host of a launch to the first of its processes there. */
static GHashTable *firsts_by_host(const struct launch *launch)
{
	GHashTable *firsts = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < launch->starts->len; i++) {
		struct candidate *first = ((struct start *)launch->starts->pdata[i])->first;
		void *host = (void *)first->properties[MRT_PROPERTY_HOST];
		const struct candidate *known = g_hash_table_lookup(firsts, host);

		if (!known || first->info.started < known->info.started)
			g_hash_table_insert(firsts, host, first);
	}
	return firsts;
}

/* Whether a start, of the launch that `lead` leads, was over when `later` began. */
static bool was_over(const struct start *start, const struct candidate *lead,
		     const struct launch *later, GHashTable *firsts)
{
	const struct candidate *neighbour =
		g_hash_table_lookup(firsts, start->first->properties[MRT_PROPERTY_HOST]);
	const struct candidate *witness =
		g_hash_table_lookup(firsts, lead->properties[MRT_PROPERTY_HOST]);
	uint64_t end = candidate_end(start->image);

	/* One that was killed lived longer than its trace shows: a server, perhaps past its client.
	 */
	if (start->first == lead && !start->image->has_exited &&
	    !candidates_share(lead, later->lead, MRT_PROPERTY_COMMAND))
		return false;
	if (neighbour)
		return end < neighbour->info.started;
	/* With a host in common, two spans can be compared that are each of one clock. */
	if (witness && witness->info.started > lead->info.started)
		return end < time_of(later) || end - start->first->info.started <
						       witness->info.started - lead->info.started;
	return end < time_of(later) && time_of(later) - end > CLOCK_SLACK;
}

/* Joins a launch to the one before if that had not ended, as when one rank alone starts again. */
static void join_overlapping(const GPtrArray *launches)
{
	g_autoptr(GPtrArray) sorted = remaining(launches);
	struct launch *earlier = sorted->pdata[0];
	guint over = 0; /* so many of its starts are known to be */

	for (guint i = 1; i < sorted->len; i++) {
		struct launch *later = sorted->pdata[i];
		g_autoptr(GHashTable) firsts = firsts_by_host(later);

		while (over < earlier->starts->len &&
		       was_over(earlier->starts->pdata[over], earlier->lead, later, firsts))
			over++;
		if (over < earlier->starts->len) {
			struct candidate *lead = earlier->lead;

			absorb(earlier, later);
			earlier->lead = lead;
		} else {
			earlier = later;
			over = 0;
		}
	}
}

/* For a process without a rank: the last launch that began in or before its life, or the first. */
static unsigned int launch_beside(struct candidate *candidate, const GPtrArray *sorted)
{
	uint64_t end = candidate_end(candidate);
	guint begun = 0;

	for (guint above = sorted->len; begun < above;) {
		guint middle = begun + (above - begun) / 2;

		if (time_of(sorted->pdata[middle]) <= end)
			begun = middle + 1;
		else
			above = middle;
	}
	return MAX(begun, 1);
}

static void number(const GPtrArray *candidates, const GPtrArray *sorted)
{
	for (guint i = 0; i < sorted->len; i++) {
		const struct launch *launch = sorted->pdata[i];

		launch->lead->leads_launch = true;
		for (guint s = 0; s < launch->starts->len; s++) {
			const GPtrArray *members =
				((struct start *)launch->starts->pdata[s])->members;

			for (guint m = 0; m < members->len; m++)
				((struct candidate *)members->pdata[m])->launch = i + 1;
		}
	}
	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		if (!candidate->launch)
			candidate->launch = candidate->kin ? candidate->kin->launch
							   : launch_beside(candidate, sorted);
	}
}

void launches_number(const GPtrArray *candidates, bool is_one_run)
{
	g_autoptr(GPtrArray) starts = starts_find(candidates);
	g_autoptr(GPtrArray) launches = g_ptr_array_new_with_free_func(launch_free);

	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];

		candidate->launch = 0;
		candidate->leads_launch = false;
	}
	if (!starts->len || is_one_run)
		return;
	join_by_order(launches, starts);
	join_by_time(launches);
	join_overlapping(launches);

	g_autoptr(GPtrArray) sorted = remaining(launches);

	if (sorted->len > 1)
		number(candidates, sorted);
}
