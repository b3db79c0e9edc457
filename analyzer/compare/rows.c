/* Pairs the two jobs' paths, failures and call sites by name. */
#include "compare/comparison.h"

#include "mrtrace/text.h"

struct rows {
	GPtrArray *all;
	GHashTable *by_name;
};

static void row_free(void *data)
{
	struct compared_row *row = data;

	g_free(row->name);
	g_free(row);
}

static struct rows rows_new(void)
{
	return (struct rows){ g_ptr_array_new_with_free_func(row_free),
			      g_hash_table_new(g_str_hash, g_str_equal) };
}

static void rows_add(struct rows *rows, const char *name, int side, const struct job_totals *totals)
{
	struct compared_row *row = g_hash_table_lookup(rows->by_name, name);

	if (!row) {
		row = g_new0(struct compared_row, 1);
		row->name = g_strdup(name);
		g_ptr_array_add(rows->all, row);
		g_hash_table_insert(rows->by_name, row->name, row);
	}
	for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
		if (id != MEASURE_PEAK_BYTES)
			row->values[side][id] += measure_of(id, totals);
}

static uint64_t distance(const struct compared_row *row, enum measure_id id)
{
	uint64_t a = row->values[SIDE_A][id];
	uint64_t b = row->values[SIDE_B][id];

	return a > b ? a - b : b - a;
}

static int by_change(const void *a, const void *b)
{
	static const enum measure_id order[] = { MEASURE_FAILURES, MEASURE_BYTES,
						 MEASURE_REGISTRATIONS, MEASURE_REGISTER_NS };

	for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
		uint64_t x = distance(*(struct compared_row *const *)a, order[i]);
		uint64_t y = distance(*(struct compared_row *const *)b, order[i]);

		if (x != y)
			return x > y ? -1 : 1;
	}
	return 0;
}

/* Counts and bytes are exact, so any difference is one; times never repeat. */
static bool row_changed(const struct comparison *comparison, const struct compared_row *row)
{
	return distance(row, MEASURE_FAILURES) || distance(row, MEASURE_REGISTRATIONS) ||
	       distance(row, MEASURE_BYTES) || distance(row, MEASURE_LIVE) ||
	       comparison_moved(comparison, MEASURE_REGISTER_NS,
				row->values[SIDE_A][MEASURE_REGISTER_NS],
				row->values[SIDE_B][MEASURE_REGISTER_NS]);
}

/* Keeps the rows that changed, or all if there is no `comparison` to judge by. */
static GPtrArray *rows_finish(struct rows *rows, const struct comparison *comparison)
{
	g_hash_table_unref(rows->by_name);
	for (guint i = rows->all->len; comparison && i--;)
		if (!row_changed(comparison, rows->all->pdata[i]))
			g_ptr_array_remove_index_fast(rows->all, i);
	g_ptr_array_sort(rows->all, by_change);
	return rows->all;
}

/* Devices are left out, since two nodes need not name theirs alike. */
static void add_paths(struct rows *rows, int side, const struct job *job)
{
	for (guint i = 0; i < job->usages->len; i++) {
		const struct job_usage *usage = job->usages->pdata[i];
		g_autofree char *name = usage_title(usage);

		if (usage->totals.registrations)
			rows_add(rows, name, side, &usage->totals);
	}
}

static void add_failures(struct rows *rows, int side, const struct job *job)
{
	for (guint i = 0; i < job->failures->len; i++) {
		const struct job_failure *failure = job->failures->pdata[i];
		const struct mrt_tally_event *first = &failure->first->counts;
		g_autofree char *name =
			g_strconcat(mrt_calls[first->call].name, ": ",
				    mrt_error_word(first->call, first->error).text,
				    first->marks & MRT_MARK_INJECTED ? " (by a rule)" : "", NULL);

		rows_add(rows, name, side, &(struct job_totals){ .failures = failure->count });
	}
}

/* A site's name without the lines and offsets that a rebuild moves, for g_free. */
static char *loose_name(const GRegex *positions, const char *name)
{
	return g_regex_replace_literal(positions, name, -1, 0, "", 0, NULL);
}

/*
 * Names hold no addresses, so they match whatever was loaded where. Sites that the other job lacks
 * get a second chance under their loose names.
 */
static void add_sites(struct rows *rows, const struct compared_job *sides)
{
	g_autoptr(GRegex) positions =
		g_regex_new(" \\([^()]*:[0-9]+\\)|\\+0x[0-9a-f]+", 0, 0, NULL);
	GHashTable *names[SIDES];
	GHashTable *unmatched[SIDES];

	for (int side = 0; side < SIDES; side++) {
		names[side] = g_hash_table_new(g_str_hash, g_str_equal);
		unmatched[side] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		for (guint i = 0; i < sides[side].job->sites->len; i++)
			g_hash_table_add(names[side],
					 (char *)job_site_name(sides[side].job->sites->pdata[i]));
	}
	for (int side = 0; side < SIDES; side++) {
		for (guint i = 0; i < sides[side].job->sites->len; i++) {
			const char *name = job_site_name(sides[side].job->sites->pdata[i]);

			if (!g_hash_table_contains(names[!side], name))
				g_hash_table_add(unmatched[side], loose_name(positions, name));
		}
	}
	for (int side = 0; side < SIDES; side++) {
		for (guint i = 0; i < sides[side].job->sites->len; i++) {
			struct job_site *site = sides[side].job->sites->pdata[i];
			const char *name = job_site_name(site);
			g_autofree char *loose = loose_name(positions, name);
			bool moved = !g_hash_table_contains(names[!side], name) &&
				     g_hash_table_contains(unmatched[!side], loose);

			rows_add(rows, moved ? loose : name, side, &site->totals);
		}
	}
	for (int side = 0; side < SIDES; side++) {
		g_hash_table_unref(names[side]);
		g_hash_table_unref(unmatched[side]);
	}
}

void compare_rows(struct comparison *comparison)
{
	struct rows paths = rows_new();
	struct rows failures = rows_new();
	struct rows sites = rows_new();

	for (int side = 0; side < SIDES; side++) {
		add_paths(&paths, side, comparison->sides[side].job);
		add_failures(&failures, side, comparison->sides[side].job);
	}
	add_sites(&sites, comparison->sides);
	comparison->paths = rows_finish(&paths, NULL);
	comparison->failures = rows_finish(&failures, comparison);
	comparison->sites = rows_finish(&sites, comparison);
}
