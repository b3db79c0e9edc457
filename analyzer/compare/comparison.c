/* Picks out the changes that matter, and words them. */
#include "compare/comparison.h"

#include "mrtrace/text.h"
#include "util/compare.h"

static bool differ(enum measure_id id, double a, double b)
{
	return measure_differs(id, a, b, measures[id].unit == MEASURE_IN_NS ? 2 : 1.25);
}

static double per_process(const struct comparison *comparison, int side, double sum)
{
	return sum / MAX(comparison->sides[side].job->processes->len, 1);
}

bool comparison_moved(const struct comparison *comparison, enum measure_id id, uint64_t a,
		      uint64_t b)
{
	return differ(id, per_process(comparison, SIDE_A, (double)a),
		      per_process(comparison, SIDE_B, (double)b));
}

/*
 * A job's own totals can be set against those of a job of its size. Its peak is no sum, though,
 * and may be inexact where each process's is known.
 */
static bool is_told_per_process(const struct comparison *comparison, enum measure_id id)
{
	const struct job *a = comparison->sides[SIDE_A].job;
	const struct job *b = comparison->sides[SIDE_B].job;

	return a->processes->len != b->processes->len ||
	       (id == MEASURE_PEAK_BYTES && !(job_peak_is_exact(a) && job_peak_is_exact(b)));
}

/* The figure of one process by which a total is judged. */
static double mean_of(const struct comparison *comparison, int side, enum measure_id id)
{
	const struct job *job = comparison->sides[side].job;
	double sum = 0;

	if (!is_told_per_process(comparison, id))
		return per_process(comparison, side, (double)measure_of(id, &job->totals));
	for (guint i = 0; i < job->processes->len; i++)
		sum += (double)measure_of(
			id, &((struct job_process *)job->processes->pdata[i])->totals);
	return per_process(comparison, side, sum);
}

int comparison_trend(const struct comparison *comparison, enum measure_id id)
{
	double a = mean_of(comparison, SIDE_A, id);
	double b = mean_of(comparison, SIDE_B, id);

	return differ(id, a, b) ? COMPARE(b, a) : 0;
}

struct text_word comparison_ratio(uint64_t a, uint64_t b)
{
	struct text_word word = { "" };
	double ratio = (double)b / (double)MAX(a, 1);

	if (a == b)
		return word;
	if (!a)
		return (struct text_word){ "new" };
	if (ratio > 0.999 && ratio < 1.001)
		return (struct text_word){ "~0%" };
	if (ratio >= 2)
		g_snprintf(word.text, sizeof(word.text), "x%.*f", ratio < 10, ratio);
	else
		g_snprintf(word.text, sizeof(word.text), "%+.*f%%",
			   b && (ratio < 0.01 || (ratio > 0.99 && ratio < 1.01)),
			   (ratio - 1) * 100);
	return word;
}

#define SAY(comparison, ...) g_ptr_array_add((comparison)->changes, g_strdup_printf(__VA_ARGS__))

static void say_paths(struct comparison *comparison, bool gpu)
{
	uint32_t a = usages_paths(comparison->sides[SIDE_A].job->usages, gpu);
	uint32_t b = usages_paths(comparison->sides[SIDE_B].job->usages, gpu);
	g_autofree char *in_a = paths_text(a);
	g_autofree char *in_b = paths_text(b);
	const char *memory = gpu ? "GPU" : "host";

	if (a == b)
		return;
	if (a && b)
		SAY(comparison, "A registered %s memory as %s, B as %s.", memory, in_a, in_b);
	else if (a)
		SAY(comparison, "A registered %s memory as %s; B registered none.", memory, in_a);
	else
		SAY(comparison, "A registered no %s memory; B did, as %s.", memory, in_b);
}

static const struct finding *worst_of(const GPtrArray *findings, enum mrt_cause cause)
{
	for (guint i = 0; i < findings->len; i++)
		if (((const struct finding *)findings->pdata[i])->cause == cause)
			return findings->pdata[i];
	return NULL;
}

static void compare_findings(struct comparison *comparison, int side, enum mrt_severity severity)
{
	const GPtrArray *own = comparison->sides[side].findings;
	bool is_seen[MRT_CAUSE_COUNT] = { 0 };

	for (guint i = 0; i < own->len; i++) {
		const struct finding *finding = own->pdata[i];
		bool is_worst = !is_seen[finding->cause];

		is_seen[finding->cause] = true;
		if (!is_worst || finding->severity != severity)
			continue;

		const struct finding *other =
			worst_of(comparison->sides[!side].findings, finding->cause);
		struct compared_finding pair;

		if (other && other->severity >= severity)
			continue;
		pair.sides[side] = finding;
		pair.sides[!side] = other;
		g_array_append_val(comparison->findings, pair);
		SAY(comparison, "Only %c has the %s %s: %s", 'A' + side,
		    finding->severity == MRT_SEVERITY_INFO ? "note"
							   : mrt_severity_names[finding->severity],
		    mrt_causes[finding->cause].name, finding->summary);
	}
}

static struct text_word told_text(const struct comparison *comparison, int side, enum measure_id id)
{
	if (!is_told_per_process(comparison, id))
		return measure_text(id, measure_of(id, &comparison->sides[side].job->totals));

	double mean = mean_of(comparison, side, id);
	struct text_word word = measure_text(id, (uint64_t)MIN(mean + 0.5, 1e19));

	if (measures[id].unit == MEASURE_IN_NUMBER && mean < 100)
		g_snprintf(word.text, sizeof(word.text), "%.3g", mean);
	return word;
}

static void say_totals(struct comparison *comparison)
{
	/* Every measure, the weightiest first. One goes unsaid if its `lead` went the same way. */
	static const struct {
		enum measure_id id, lead;
	} told[] = {
		{ MEASURE_FAILURES, MEASURE_FAILURES },
		{ MEASURE_REGISTRATIONS, MEASURE_REGISTRATIONS },
		{ MEASURE_REGISTER_NS, MEASURE_REGISTER_NS },
		{ MEASURE_PEAK_BYTES, MEASURE_PEAK_BYTES },
		{ MEASURE_LIVE_BYTES, MEASURE_LIVE_BYTES },
		{ MEASURE_BYTES, MEASURE_BYTES },
		{ MEASURE_LIVE, MEASURE_LIVE_BYTES },
		{ MEASURE_DEREGISTRATIONS, MEASURE_REGISTRATIONS },
		{ MEASURE_RELEASE_NS, MEASURE_REGISTER_NS },
	};
	const struct job *a = comparison->sides[SIDE_A].job;
	const struct job *b = comparison->sides[SIDE_B].job;

	_Static_assert(G_N_ELEMENTS(told) == MEASURE_COUNT, "silence means similar totals");
	for (size_t i = 0; i < G_N_ELEMENTS(told); i++) {
		enum measure_id id = told[i].id;
		int trend = comparison_trend(comparison, id);

		if (trend &&
		    (id == told[i].lead || trend != comparison_trend(comparison, told[i].lead)))
			SAY(comparison, "%c%s %s from %s to %s%s.",
			    g_ascii_toupper(*measures[id].title), measures[id].title + 1,
			    trend > 0 ? "rose" : "fell", told_text(comparison, SIDE_A, id).text,
			    told_text(comparison, SIDE_B, id).text,
			    is_told_per_process(comparison, id) ? " per process" : "");
	}
	if (a->processes->len != b->processes->len)
		SAY(comparison, "A has %s, B %s; totals are judged per process.",
		    text_counted(a->processes->len, "process").text,
		    text_count(b->processes->len).text);
}

struct comparison *comparison_new(const struct compared_job sides[SIDES])
{
	struct comparison *comparison = g_new0(struct comparison, 1);

	comparison->sides = sides;
	comparison->changes = g_ptr_array_new_with_free_func(g_free);
	comparison->findings = g_array_new(FALSE, FALSE, sizeof(struct compared_finding));
	compare_rows(comparison);
	compare_environment(comparison);
	say_paths(comparison, true);
	say_paths(comparison, false);
	/* B comes first, since it is usually the run in question. */
	for (int severity = MRT_SEVERITY_COUNT; severity--;) {
		if (severity == MRT_SEVERITY_INFO)
			say_totals(comparison);
		compare_findings(comparison, SIDE_B, (enum mrt_severity)severity);
		compare_findings(comparison, SIDE_A, (enum mrt_severity)severity);
	}
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	g_ptr_array_unref(comparison->changes);
	g_array_unref(comparison->findings);
	g_ptr_array_unref(comparison->environment);
	g_ptr_array_unref(comparison->paths);
	g_ptr_array_unref(comparison->failures);
	g_ptr_array_unref(comparison->sites);
	g_free(comparison);
}
