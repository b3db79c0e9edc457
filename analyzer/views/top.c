#include "views/top.h"

#include "model/measure.h"
#include "model/notes.h"
#include "mrtrace/cause.h"
#include "mrtrace/text.h"
#include "util/table.h"
#include "util/text.h"

enum {
	SUMMARY_LINES = 3,
	MOST_NOTES = 2,
	TABLE_LINES = 2, /* a blank one and the headings */
	SHORT_TABLE = 4, /* rows of each table but the last, on a screen of 24 lines */
};

struct frame {
	FILE *out;
	const struct job *job;
	const struct activity *activity;
	unsigned int lines_left;
};

static struct text_word rate_text(const struct frame *frame, double rate)
{
	struct text_word word = { "-" };

	if (frame->activity->has_rates && rate > 0 && rate < 10)
		g_snprintf(word.text, sizeof(word.text), "%.1f", rate);
	else if (frame->activity->has_rates)
		word = text_count((uint64_t)(MIN(rate, 1e18) + 0.5));
	return word;
}

static struct mrt_word level_text(const struct level *level)
{
	return mrt_size_word((uint64_t)MAX(level->value, 0));
}

static void print_summary(const struct frame *frame)
{
	const struct job *job = frame->job;
	const struct rates *rates = &frame->activity->rates;
	FILE *out = frame->out;

	g_autofree char *extent = job_extent_text(job);

	fprintf(out, "%s%s%s  %s:", terminal_style(out, STYLE_BOLD),
		text_date(frame->activity->now).text, terminal_style(out, STYLE_PLAIN), extent);
	for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
		if (job->states[state])
			fprintf(out, " %s %s,", text_count(job->states[state]).text,
				state == JOB_UNKNOWN ? "not exited" : job_state_names[state]);
	fprintf(out, " run %s\n", job->run);
	fprintf(out, "Live %s%s%s, peak %s%s; %s, %s%s%s, %s in flight\n",
		terminal_style(out, STYLE_BOLD), level_text(&job->level).text,
		terminal_style(out, STYLE_PLAIN), job_peak_qualifier(job),
		mrt_size_word(job->totals.peak_bytes).text,
		text_counted(job->totals.registrations, "registration").text,
		terminal_style(out, job->totals.failures ? STYLE_ERROR : STYLE_PLAIN),
		text_counted(job->totals.failures, "failure").text,
		terminal_style(out, STYLE_PLAIN), text_count(job->in_flight).text);
	if (frame->activity->has_rates)
		fprintf(out, "Per second: %s registered (%s), %s deregistered, %s failed\n",
			rate_text(frame, rates->registrations).text,
			mrt_size_word((uint64_t)MIN(rates->bytes, 1e18)).text,
			rate_text(frame, rates->deregistrations).text,
			rate_text(frame, rates->failures).text);
}

static void print_notes(struct frame *frame)
{
	g_autoptr(GPtrArray) notes = job_notes(frame->job, JOB_NOTES_ON_INPUT);

	for (guint i = 0; i < MIN(notes->len, MOST_NOTES) && frame->lines_left; i++) {
		fprintf(frame->out, "%s\n", (char *)notes->pdata[i]);
		frame->lines_left--;
	}
}

static void add_in_flight(const struct frame *frame, struct libscols_table *table, const void *row)
{
	const struct job_call *waiting = row;
	const struct mrt_call *call = &waiting->call;
	uint64_t now = frame->activity->now;
	/* Another host's clock may be ahead of this one's. */
	struct mrt_word age = mrt_duration_word(now - MIN(call->began, now));
	enum job_state state = waiting->process->state;
	g_autofree char *label = job_process_label(waiting->process);

	table_add(table, now > call->began + 1000000000 ? STYLE_WARNING : STYLE_PLAIN,
		  mrt_calls[call->begin.call].name,
		  state == JOB_RUNNING || state == JOB_UNKNOWN ? age.text : job_state_names[state],
		  mrt_size_word(mrt_call_bytes(call)).text, label,
		  job_site_name(waiting->stack->site));
}

static void add_failure(const struct frame *frame G_GNUC_UNUSED, struct libscols_table *table,
			const void *row)
{
	const struct job_failure *failure = row;
	const struct mrt_tally_event *first = &failure->first->counts;
	g_autofree char *label = job_processes_label(failure->processes);

	table_add(table, STYLE_ERROR, mrt_calls[first->call].name,
		  mrt_error_word(first->call, first->error).text, text_count(failure->count).text,
		  first->cause && first->cause < MRT_CAUSE_COUNT ? mrt_causes[first->cause].name
								 : "-",
		  label);
}

static void add_usage(const struct frame *frame G_GNUC_UNUSED, struct libscols_table *table,
		      const void *row)
{
	const struct job_usage *usage = row;
	g_autofree char *title = usage_title(usage);

	table_add(table, STYLE_PLAIN, title, level_text(&usage->level).text,
		  mrt_size_word(usage->totals.peak_bytes).text,
		  text_count(usage->totals.registrations).text, usage->device ?: "-");
}

static void add_process(const struct frame *frame, struct libscols_table *table, const void *row)
{
	const struct process_rates *own = row;
	const struct job_process *process = own->process;
	bool has_exited = process->state == JOB_EXITED;
	g_autofree char *label = job_process_label(process);

	table_add(
		table, has_exited ? STYLE_DIM : STYLE_PLAIN, label, job_state_names[process->state],
		has_exited ? "-" : level_text(&process->level).text,
		has_exited ? "-" : text_count(measure_of(MEASURE_LIVE, &process->totals)).text,
		rate_text(frame, own->rates.registrations).text,
		text_count(process->totals.failures).text, process->properties[MRT_PROPERTY_HOST]);
}

/* Prints as many of the rows as fit in `most` lines and in the frame, and frees the table. */
static void print_rows(struct frame *frame, struct libscols_table *table, const GPtrArray *rows,
		       unsigned int most,
		       void (*add)(const struct frame *, struct libscols_table *, const void *))
{
	unsigned int room = MIN(most, frame->lines_left - MIN(frame->lines_left, TABLE_LINES));
	unsigned int shown = rows->len <= room ? rows->len : room - MIN(room, 1);

	for (guint i = 0; i < shown; i++)
		add(frame, table, rows->pdata[i]);
	if (shown) {
		fputc('\n', frame->out);
		frame->lines_left -= TABLE_LINES + MIN(rows->len, room);
	}
	/* A row must take one line, so the last column gives way. */
	scols_column_set_flags(scols_table_get_column(table, scols_table_get_ncols(table) - 1),
			       SCOLS_FL_TRUNC);
	scols_table_enable_nowrap(table, true);
	table_print(table);
	if (shown && shown < rows->len)
		fprintf(frame->out, "... and %s more\n", text_count(rows->len - shown).text);
}

void top_write(FILE *out, const struct job *job, const struct activity *activity,
	       unsigned int lines)
{
	struct frame frame = { out, job, activity, lines - MIN(lines, SUMMARY_LINES) };
	unsigned int most = MAX(SHORT_TABLE, lines / 6);
	g_autoptr(GPtrArray) usages = g_ptr_array_new();

	for (guint i = 0; i < job->usages->len; i++)
		if (job_usage_matters(job->usages->pdata[i]))
			g_ptr_array_add(usages, job->usages->pdata[i]);
	print_summary(&frame);
	print_notes(&frame);
	print_rows(&frame, table_new(out, "IN FLIGHT", ">AGE", ">SIZE", "PROCESS", "SITE", NULL),
		   activity->in_flight, most, add_in_flight);
	print_rows(&frame, table_new(out, "FAILED", "ERROR", ">CALLS", "CAUSE", "PROCESSES", NULL),
		   job->failures, most, add_failure);
	print_rows(&frame, table_new(out, "PATH", ">LIVE", ">PEAK", ">REGISTERED", "DEVICE", NULL),
		   usages, most, add_usage);
	print_rows(&frame,
		   table_new(out, "PROCESS", "STATE", ">LIVE", ">REGIONS", ">REG/S", ">FAILED",
			     "HOST", NULL),
		   activity->processes, lines, add_process);
}
