/* Every figure is an object {"a": ..., "b": ...}. */
#include "util/json_build.h"
#include "views/diff.h"

static const char *const side_keys[SIDES] = { "a", "b" };

static void add_figure(struct json_object *parent, enum measure_id id, uint64_t a, uint64_t b)
{
	struct json_object *pair = json_add_object(parent, measures[id].name);

	json_add_count(pair, side_keys[SIDE_A], a);
	json_add_count(pair, side_keys[SIDE_B], b);
}

static void add_rows(struct json_object *list, const GPtrArray *rows, uint32_t wanted)
{
	for (guint i = 0; i < rows->len; i++) {
		const struct compared_row *row = rows->pdata[i];
		struct json_object *object = json_add_object(list, NULL);

		json_add_text(object, "name", row->name);
		for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
			if (wanted & 1U << id)
				add_figure(object, id, row->values[SIDE_A][id],
					   row->values[SIDE_B][id]);
	}
}

static void add_findings(struct json_object *list, const GArray *pairs)
{
	for (guint i = 0; i < pairs->len; i++) {
		const struct compared_finding *pair =
			&g_array_index(pairs, struct compared_finding, i);
		struct json_object *object = json_add_object(list, NULL);

		json_add_text(object, "id",
			      mrt_causes[(pair->sides[SIDE_A] ?: pair->sides[SIDE_B])->cause].name);
		for (int side = 0; side < SIDES; side++) {
			const struct finding *finding = pair->sides[side];
			struct json_object *own = json_add(
				object, side_keys[side], finding ? json_object_new_object() : NULL);

			if (!finding)
				continue;
			json_add_text(own, "severity", mrt_severity_names[finding->severity]);
			json_add_text(own, "summary", finding->summary);
			json_add_text(own, "fix", finding->fix);
		}
	}
}

static void add_environment(struct json_object *list, const GPtrArray *facts)
{
	for (guint i = 0; i < facts->len; i++) {
		const struct compared_fact *fact = facts->pdata[i];
		struct json_object *object = json_add_object(list, NULL);

		json_add_text(object, "kind", fact->kind);
		json_add_text(object, "name", fact->name);
		for (int side = 0; side < SIDES; side++)
			json_add_text(object, side_keys[side], fact->values[side]);
	}
}

void diff_write_json(FILE *out, const struct comparison *comparison)
{
	const uint32_t sums = ~(1U << MEASURE_PEAK_BYTES);
	const struct compared_job *sides = comparison->sides;
	struct json_object *root = json_object_new_object();

	for (int side = 0; side < SIDES; side++) {
		struct json_object *object = json_add_object(root, side_keys[side]);

		json_add_text(object, "source", sides[side].source);
		json_add_text(object, "run", sides[side].job->run);
		json_add_count(object, "processes", sides[side].job->processes->len);
	}

	struct json_object *changes = json_add_array(root, "changes");
	struct json_object *totals = json_add_object(root, "totals");

	for (guint i = 0; i < comparison->changes->len; i++)
		json_add_text(changes, NULL, comparison->changes->pdata[i]);
	for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
		add_figure(totals, id, measure_of(id, &sides[SIDE_A].job->totals),
			   measure_of(id, &sides[SIDE_B].job->totals));
	add_findings(json_add_array(root, "findings"), comparison->findings);
	add_environment(json_add_array(root, "environment"), comparison->environment);
	add_rows(json_add_array(root, "paths"), comparison->paths, sums);
	add_rows(json_add_array(root, "failures"), comparison->failures, 1U << MEASURE_FAILURES);
	add_rows(json_add_array(root, "sites"), comparison->sites, sums);
	json_print(out, root);
}
