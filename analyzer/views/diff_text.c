/* What changed, what may explain it, and then the figures. */
#include "util/table.h"
#include "views/diff.h"

/* No more changes come first than leave room for their reasons on one screen. */
enum { ROWS_SHOWN = 8, FIRST_CHANGES = 4 };

static guint rows_shown(const GPtrArray *rows, bool all)
{
	return all ? rows->len : MIN(rows->len, ROWS_SHOWN);
}

static void print_rest(FILE *out, const GPtrArray *rows, bool all)
{
	if (rows_shown(rows, all) < rows->len)
		fprintf(out, "... and %s more (--all)\n", text_count(rows->len - ROWS_SHOWN).text);
}

static void print_side(FILE *out, const char *label, const struct compared_job *side)
{
	const struct job *job = side->job;

	terminal_paragraph(out, STYLE_BOLD, label, "%s: %s on %s, started %s%s%s", side->source,
			   text_counted(job->processes->len, "process").text,
			   text_counted(job->hosts, "host").text, text_date(job->started).text,
			   job->states[JOB_RUNNING] ? ", still running" : "",
			   !job_peak_is_exact(job) || job->missing_ranks->len
				   ? "; the trace is incomplete (see mrtrace report)"
				   : "");
}

static void print_list(FILE *out, const GPtrArray *sentences, guint from, guint to)
{
	for (guint i = from; i < MIN(to, sentences->len); i++)
		terminal_paragraph(out, STYLE_PLAIN, "- ", "%s", (char *)sentences->pdata[i]);
}

static void print_changes(FILE *out, const struct comparison *comparison)
{
	terminal_heading(out, "What changed");
	print_list(out, comparison->changes, 0, FIRST_CHANGES);
	if (!comparison->changes->len)
		terminal_paragraph(out, STYLE_PLAIN, "",
				   "%s the same paths and findings, and similar totals.",
				   comparison->sites->len ? "Only the call sites below. Both have"
							  : "Nothing of note:");
}

static void print_environment(FILE *out, const struct comparison *comparison, bool all)
{
	const GPtrArray *facts = comparison->environment;

	terminal_heading(out, comparison->changes->len ? "What may explain it" : "Around the job");
	if (!facts->len) {
		terminal_paragraph(
			out, STYLE_PLAIN, "",
			"The recorded settings, limits and library versions are the same.");
		return;
	}

	struct libscols_table *table = table_new(out, "KIND", "NAME", "~A", "~B", NULL);

	for (guint i = 0; i < rows_shown(facts, all); i++) {
		const struct compared_fact *fact = facts->pdata[i];

		table_add(table, STYLE_PLAIN, fact->kind, fact->name,
			  fact->values[SIDE_A] ?: fact->absent,
			  fact->values[SIDE_B] ?: fact->absent);
	}
	table_print(table);
	print_rest(out, facts, all);
}

/* What goes before a total that is not exact. */
static const char *qualifier_of(const struct job *job, enum measure_id id)
{
	return id == MEASURE_PEAK_BYTES ? job_peak_qualifier(job) : "";
}

static void print_totals(FILE *out, const struct comparison *comparison)
{
	struct libscols_table *table = table_new(out, "TOTAL", ">A", ">B", ">CHANGE", NULL);
	const struct job *job_a = comparison->sides[SIDE_A].job;
	const struct job *job_b = comparison->sides[SIDE_B].job;

	for (enum measure_id id = 0; id < MEASURE_COUNT; id++) {
		uint64_t a = measure_of(id, &job_a->totals);
		uint64_t b = measure_of(id, &job_b->totals);
		bool is_exact = !*qualifier_of(job_a, id) && !*qualifier_of(job_b, id);
		g_autofree char *before =
			g_strconcat(qualifier_of(job_a, id), measure_text(id, a).text, NULL);
		g_autofree char *after =
			g_strconcat(qualifier_of(job_b, id), measure_text(id, b).text, NULL);

		if (a || b)
			table_add(table,
				  comparison_trend(comparison, id) ? STYLE_BOLD : STYLE_PLAIN,
				  measures[id].title, before, after,
				  is_exact ? comparison_ratio(a, b).text : "");
	}
	fputc('\n', out);
	table_print(table);
}

/* "12 -> 40", or "12" if that is what both come to. */
static struct text_word pair_text(const struct compared_row *row, enum measure_id id)
{
	struct text_word word = measure_text(id, row->values[SIDE_A][id]);
	struct text_word after = measure_text(id, row->values[SIDE_B][id]);

	if (row->values[SIDE_A][id] != row->values[SIDE_B][id]) {
		g_strlcat(word.text, " -> ", sizeof(word.text));
		g_strlcat(word.text, after.text, sizeof(word.text));
	}
	return word;
}

static void print_paths(FILE *out, const GPtrArray *rows)
{
	struct libscols_table *table =
		table_new(out, "PATH", ">REGISTRATIONS", ">BYTES", ">TIME", NULL);

	for (guint i = 0; i < rows->len; i++) {
		const struct compared_row *row = rows->pdata[i];

		table_add(table, STYLE_PLAIN, row->name, pair_text(row, MEASURE_REGISTRATIONS).text,
			  pair_text(row, MEASURE_BYTES).text,
			  pair_text(row, MEASURE_REGISTER_NS).text);
	}
	if (rows->len)
		fputc('\n', out);
	table_print(table);
}

static void print_failures(FILE *out, const GPtrArray *rows, bool all)
{
	struct libscols_table *table = table_new(out, "FAILURE", ">CALLS", NULL);

	for (guint i = 0; i < rows_shown(rows, all); i++) {
		const struct compared_row *row = rows->pdata[i];

		table_add(table, STYLE_PLAIN, row->name, pair_text(row, MEASURE_FAILURES).text);
	}
	if (rows->len)
		fputc('\n', out);
	table_print(table);
	print_rest(out, rows, all);
}

/* A site's name takes most of a line, so its figures go on the next. */
static void print_sites(FILE *out, const GPtrArray *rows, bool all)
{
	static const struct {
		enum measure_id id;
		const char *label;
	} figures[] = {
		{ MEASURE_REGISTRATIONS, "registrations" },
		{ MEASURE_FAILURES, "failures" },
		{ MEASURE_BYTES, "bytes" },
		{ MEASURE_REGISTER_NS, "time" },
		{ MEASURE_LIVE, "not released" },
	};

	if (rows->len)
		terminal_heading(out, "Call sites that changed");
	for (guint i = 0; i < rows_shown(rows, all); i++) {
		const struct compared_row *row = rows->pdata[i];
		g_autoptr(GString) text = g_string_new(NULL);

		for (size_t f = 0; f < G_N_ELEMENTS(figures); f++) {
			enum measure_id id = figures[f].id;

			if (row->values[SIDE_A][id] || row->values[SIDE_B][id])
				g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
						       figures[f].label, pair_text(row, id).text);
		}
		terminal_paragraph(out, STYLE_PLAIN, "- ", "%s\n%s", row->name, text->str);
	}
	print_rest(out, rows, all);
}

void diff_write_text(FILE *out, const struct comparison *comparison, bool all)
{
	print_side(out, "A  ", &comparison->sides[SIDE_A]);
	print_side(out, "B  ", &comparison->sides[SIDE_B]);
	print_changes(out, comparison);
	print_environment(out, comparison, all);
	if (comparison->changes->len > FIRST_CHANGES)
		terminal_heading(out, "What else changed");
	print_list(out, comparison->changes, FIRST_CHANGES, G_MAXUINT);
	print_paths(out, comparison->paths);
	print_totals(out, comparison);
	print_failures(out, comparison->failures, all);
	print_sites(out, comparison->sites, all);
}
