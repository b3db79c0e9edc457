/* What the page needs beyond the JSON report: the data of its pictures, and the live regions. */
#include <inttypes.h>

#include "model/notes.h"
#include "model/outliers.h"
#include "model/profile.h"
#include "mrtrace/text.h"
#include "util/json_build.h"
#include "views/html.h"

enum {
	TIME_STEPS = 400,
	MOST_MARKS = 100,
	MOST_REGIONS = 2000,
	MOST_UNPRUNED_NODES = 20000,
	THINNEST_SHARE = 5000
};

struct timeline {
	uint64_t start;
	uint64_t step;
	uint64_t steps;
};

static void add_series(struct json_object *list, const struct level *level,
		       const struct timeline *timeline)
{
	for (uint64_t i = 0; i < timeline->steps; i++) {
		uint64_t from = timeline->start + i * timeline->step;

		json_add_count(list, NULL, level_highest(level, from, from + timeline->step));
	}
}

/* A job may run long before and after it holds any memory; the chart leaves that out. */
static struct timeline timeline_of(const struct job *job)
{
	uint64_t start = job->level.origin;
	uint64_t end = job->level.value ? job->last_time : level_last_change(&job->level);

	for (guint i = 0; i < job->failures->len; i++) {
		const struct job_call *first =
			((struct job_failure *)job->failures->pdata[i])->example;

		if (first) {
			start = MIN(start, first->call.ended);
			end = MAX(end, first->call.ended);
		}
	}

	uint64_t span = end - MIN(start, end);
	uint64_t step = span / TIME_STEPS + 1;

	return (struct timeline){ start, step, span / step + 1 };
}

static void add_timeline(struct json_object *object, const struct job *job)
{
	struct timeline timeline = timeline_of(job);
	struct json_object *bytes = json_add_object(object, "bytes");
	struct json_object *failures = json_add_array(object, "first_failures");

	json_add_count(object, "start_ns", timeline.start - MIN(job->started, timeline.start));
	json_add_count(object, "step_ns", timeline.step);
	add_series(json_add_array(object, "total"), &job->level, &timeline);
	for (enum mrt_path path = 0; path < MRT_PATH_COUNT; path++)
		if (job->path_levels[path].peak)
			add_series(json_add_array(bytes, mrt_path_names[path]),
				   &job->path_levels[path], &timeline);
	for (guint i = 0; i < MIN(job->failures->len, MOST_MARKS); i++) {
		const struct job_failure *failure = job->failures->pdata[i];

		if (!failure->example)
			continue;

		const struct mrt_call *call = &failure->example->call;
		struct json_object *first = json_add_object(failures, NULL);

		json_add_count(first, "step", (call->ended - timeline.start) / timeline.step);
		json_add_text(first, "call", mrt_calls[call->begin.call].name);
		json_add_text(first, "error",
			      mrt_error_word(call->begin.call, call->end.error).text);
	}
}

/* `places` gives each process's place in the report's list, by its index. */
static void add_outliers(struct json_object *list, const struct job *job, const guint *places)
{
	g_autoptr(GPtrArray) outliers = job_outliers(job);

	for (guint i = 0; i < outliers->len; i++) {
		const struct outlier *outlier = outliers->pdata[i];
		struct json_object *object = json_add_object(list, NULL);
		struct json_object *members = json_add_array(object, "processes");
		g_autofree char *label = job_processes_label(outlier->processes);

		json_add_text(object, "label", label);
		json_add_text(object, "text", outlier->text);
		for (guint p = 0; p < outlier->processes->len; p++)
			json_add_count(members, NULL,
				       places[((struct job_process *)outlier->processes->pdata[p])
						      ->index]);
	}
}

/* Texts that repeat are listed once, and referred to by their place in the list. */
struct pool {
	struct json_object *list;
	GHashTable *places;
};

static void add_pooled(struct pool *pool, struct json_object *parent, const char *key,
		       const char *text)
{
	void *place;

	if (!g_hash_table_lookup_extended(pool->places, text, NULL, &place)) {
		place = GUINT_TO_POINTER(g_hash_table_size(pool->places));
		g_hash_table_insert(pool->places, g_strdup(text), place);
		json_add_text(pool->list, NULL, text);
	}
	json_add_count(parent, key, GPOINTER_TO_UINT(place));
}

static bool is_thin(const struct profile_node *node, const struct profile_node *root)
{
	for (int weight = 0; weight < PROFILE_WEIGHTS; weight++)
		if (node->weights[weight] > root->weights[weight] / THINNEST_SHARE)
			return false;
	return true;
}

/* Each node is [the place of its parent, name, module, weights...]. */
static void add_profile(struct json_object *object, const struct report *report, struct pool *pool)
{
	g_autoptr(GPtrArray) profile = job_profile(report->job);
	size_t *places = g_new0(size_t, profile->len);
	struct json_object *list = json_add_array(object, "nodes");
	bool is_pruned = !report->all && profile->len > MOST_UNPRUNED_NODES;

	for (guint i = 0; i < profile->len; i++) {
		const struct profile_node *node = profile->pdata[i];

		if (node->parent && is_pruned && is_thin(node, profile->pdata[0]))
			continue;
		places[i] = json_object_array_length(list);

		struct json_object *row = json_add_array(list, NULL);

		json_add_count(row, NULL, node->parent ? places[node->parent->index] : 0);
		add_pooled(pool, row, NULL, node->name);
		add_pooled(pool, row, NULL, node->module ?: "");
		for (int weight = 0; weight < PROFILE_WEIGHTS; weight++)
			json_add_count(row, NULL, node->weights[weight]);
	}
	g_free(places);
	json_add_count(object, "left_out", profile->len - json_object_array_length(list));
}

static int largest_first(const void *a, const void *b)
{
	uint64_t x = mrt_call_bytes(&(*(struct job_call *const *)a)->call);
	uint64_t y = mrt_call_bytes(&(*(struct job_call *const *)b)->call);

	return (x < y) - (x > y);
}

static void add_hex(struct json_object *object, const char *key, uint64_t value)
{
	g_autofree char *text = g_strdup_printf("0x%" PRIx64, value);

	json_add_text(object, key, text);
}

static void add_regions(struct json_object *list, const struct report *report, const guint *places,
			struct pool *pool)
{
	const struct job *job = report->job;
	g_autoptr(GPtrArray) regions = g_ptr_array_new();

	for (guint i = 0; i < job->processes->len; i++) {
		const struct job_process *process = job->processes->pdata[i];

		for (const GList *link = process->regions.head; link; link = link->next)
			g_ptr_array_add(regions, link->data);
	}
	g_ptr_array_sort(regions, largest_first);
	for (guint i = 0; i < regions->len && (i < MOST_REGIONS || report->all); i++) {
		const struct job_call *region = regions->pdata[i];
		struct json_object *object = json_add_object(list, NULL);
		g_autofree char *stack = job_stack_text(region->stack, "");

		json_add_count(object, "process", places[region->process->index]);
		json_add_count(object, "length", mrt_call_bytes(&region->call));
		json_add_text(object, "path", mrt_path_names[region->call.end.path]);
		json_add_text(object, "device", region->device);
		add_hex(object, "addr", region->call.begin.addr);
		add_hex(object, "lkey", region->call.end.lkey);
		add_hex(object, "rkey", region->call.end.rkey);
		add_pooled(pool, object, "site", job_site_name(region->stack->site));
		add_pooled(pool, object, "stack", stack);
	}
}

void html_add_data(struct json_object *page, const struct report *report)
{
	const struct job *job = report->job;
	g_autofree char *extent = job_extent_text(job);
	g_autoptr(GHashTable) pooled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree guint *places = g_new(guint, job->processes->len);
	struct pool pool = { json_add_array(page, "texts"), pooled };
	struct json_object *titles = json_add_object(page, "path_titles");

	for (guint i = 0; i < job->processes->len; i++)
		places[((struct job_process *)job->processes->pdata[i])->index] = i;
	for (enum mrt_path path = 0; path < MRT_PATH_COUNT; path++)
		json_add_text(titles, mrt_path_names[path], mrt_path_titles[path]);
	json_add_text(page, "extent", extent);
	if (job->level.peak)
		add_timeline(json_add_object(page, "timeline"), job);
	add_outliers(json_add_array(page, "outliers"), job, places);
	add_profile(json_add_object(page, "profile"), report, &pool);
	add_regions(json_add_array(page, "regions"), report, places, &pool);
}
