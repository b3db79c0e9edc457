/*
 * Trace-event JSON for Perfetto and chrome://tracing: a slice for each call, an asynchronous one
 * for each region's lifetime, and a byte counter for each path. Events are written as calls are
 * read, so memory does not grow with the trace.
 */
#include "model/notes.h"
#include "mrtrace/text.h"
#include "util/text.h"
#include "views/report.h"

enum { FLUSH_AT = 1 << 16 };

struct perfetto {
	GString *text;
	FILE *out;
	uint64_t origin; /* times count from here, since viewers read them as doubles */
	uint64_t events;
	uint64_t regions;
};

static void add_text(GString *text, const char *key, const char *value)
{
	text_append_json(g_string_append(text, key), value);
}

static void add_number(GString *text, const char *key, uint64_t value)
{
	text_append_decimal(g_string_append(text, key), value);
}

static void add_hex(GString *text, const char *key, uint64_t value)
{
	text_append_hex(g_string_append_c(g_string_append(text, key), '"'), value);
	g_string_append_c(text, '"');
}

static void add_microseconds(GString *text, const char *key, uint64_t from, uint64_t to)
{
	uint64_t ns = to > from ? to - from : 0;

	add_number(text, key, ns / 1000);
	g_string_append_c(text, '.');
	for (uint64_t digit = 100; digit; digit /= 10)
		g_string_append_c(text, (char)('0' + ns / digit % 10));
}

/* Ends the previous event and opens one. Hosts share pids, so processes are numbered instead. */
static GString *begin(struct perfetto *writer, const char *phase, const char *name,
		      const struct job_process *process, uint64_t time)
{
	GString *text = writer->text;

	if (text->len >= FLUSH_AT) {
		fwrite(text->str, 1, text->len, writer->out);
		g_string_truncate(text, 0);
	}
	add_text(text, writer->events++ ? "},\n{\"ph\":" : "{\"ph\":", phase);
	add_text(text, ",\"name\":", name);
	add_number(text, ",\"pid\":", process->index + 1);
	add_microseconds(text, ",\"ts\":", writer->origin, time);
	return text;
}

static void add_arguments(GString *text, const struct job_call *made)
{
	const struct mrt_call *call = &made->call;

	add_hex(text, ",\"args\":{\"addr\":", call->begin.addr);
	add_number(text, ",\"bytes\":", mrt_call_bytes(call));
	add_text(text, ",\"memory\":", mrt_memory_names[call->begin.memory]);
	if (made->device)
		add_text(text, ",\"device\":", made->device);
	if (call->end.lkey || call->end.rkey) {
		add_hex(text, ",\"lkey\":", call->end.lkey);
		add_hex(text, ",\"rkey\":", call->end.rkey);
	}
	add_text(text, ",\"site\":", job_site_name(made->stack->site));
	g_string_append_c(text, '}');
}

static void add_call(struct perfetto *writer, const struct job_call *made)
{
	const struct mrt_call *call = &made->call;
	const char *name = mrt_calls[call->begin.call].name;
	const char *category = "call";
	g_autofree char *longer = NULL;

	if (call->begin.marks & MRT_MARK_PROBE) {
		category = "probe";
		longer = g_strconcat(name, " (probe)", NULL);
	} else if (call->ended && job_call_failed(call)) {
		category = "failure";
		longer = g_strconcat(name, ": ",
				     mrt_error_word(call->begin.call, call->end.error).text, NULL);
	}

	GString *text =
		begin(writer, call->ended ? "X" : "B", longer ?: name, made->process, call->began);

	if (call->ended)
		add_microseconds(text, ",\"dur\":", call->began, call->ended);
	add_number(text, ",\"tid\":", call->thread);
	add_text(text, ",\"cat\":", category);
	add_arguments(text, made);
}

static void add_lifetime(struct perfetto *writer, const struct job_call *region, uint64_t end)
{
	const char *path = mrt_path_titles[region->call.end.path];

	writer->regions++;
	for (int opening = 1; opening >= 0; opening--) {
		GString *text = begin(writer, opening ? "b" : "e", path, region->process,
				      opening ? region->call.ended : end);

		add_number(text, ",\"tid\":", region->call.thread);
		add_hex(text, ",\"cat\":\"region\",\"id2\":{\"local\":", writer->regions);
		g_string_append_c(text, '}');
		if (opening)
			add_arguments(text, region);
	}
}

static void add_counter(struct perfetto *writer, const struct job_process *process,
			enum mrt_path path, uint64_t time, uint64_t bytes)
{
	add_number(begin(writer, "C", mrt_path_titles[path], process, time),
		   ",\"args\":{\"bytes\":", bytes);
	g_string_append_c(writer->text, '}');
}

static uint64_t live_bytes(const struct job_process *process, enum mrt_path path)
{
	uint64_t bytes = 0;

	for (guint i = 0; i < process->usages->len; i++) {
		const struct job_usage *usage = process->usages->pdata[i];

		if (usage->path == path)
			bytes += (uint64_t)usage->level.value;
	}
	return bytes;
}

/* The model has yet to count the call. */
static void on_call(void *context, const struct job_call *made, const struct job_call *region)
{
	const struct mrt_call *call = &made->call;
	struct mrt_tally_event effect = { 0 };
	int64_t growth = mrt_tally_count(&effect, call, region ? &region->call : NULL);

	add_call(context, made);
	if (region && effect.live < 0)
		add_lifetime(context, region, call->ended);
	if (growth)
		add_counter(context, made->process, call->end.path, call->ended,
			    live_bytes(made->process, call->end.path) + (uint64_t)growth);
}

void report_prepare_perfetto(struct report *report)
{
	struct perfetto *writer = g_new0(struct perfetto, 1);

	writer->out = report->out;
	writer->text = g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	writer->origin = UINT64_MAX;
	for (guint i = 0; i < report->job->processes->len; i++) {
		const struct job_process *process = report->job->processes->pdata[i];

		writer->origin = MIN(writer->origin, process->info.started);
	}
	report->state = writer;
	job_observe(report->job, (struct job_observer){ .call = on_call, .context = writer });
}

/* Names the process, and adds what the calls that returned have not shown. */
static void finish_process(struct perfetto *writer, const struct job_process *process, guint place)
{
	bool is_gone = process->state == JOB_EXITED || process->state == JOB_CUT_OFF;
	uint64_t end = is_gone ? process->last_time : process->job->last_time;
	g_autofree char *label = job_process_label(process);
	g_autofree char *name =
		g_strdup_printf("%s (%s, pid %u)", label, process->properties[MRT_PROPERTY_HOST],
				process->info.pid);

	add_text(begin(writer, "M", "process_name", process, 0),
		 ",\"args\":{\"name\":", process->info.rank == MRT_NO_RANK ? label : name);
	g_string_append_c(writer->text, '}');
	add_number(begin(writer, "M", "process_sort_index", process, 0),
		   ",\"args\":{\"sort_index\":", place);
	g_string_append_c(writer->text, '}');
	for (const GList *link = process->regions.head; link; link = link->next)
		add_lifetime(writer, link->data, end);
	for (guint i = 0; i < process->in_flight->len; i++)
		add_call(writer, process->in_flight->pdata[i]);
	for (enum mrt_path path = 0; is_gone && path < MRT_PATH_COUNT; path++)
		if (live_bytes(process, path))
			add_counter(writer, process, path, end, 0);
}

void report_write_perfetto(struct report *report)
{
	g_autofree struct perfetto *writer = report->state;
	g_autoptr(GString) text = writer->text;
	const struct job *job = report->job;

	for (guint i = 0; i < job->processes->len; i++)
		finish_process(writer, job->processes->pdata[i], i);
	g_string_append(text, writer->events ? "}\n]" : "]");
	add_text(text, ",\"otherData\":{\"run\":", job->run);
	add_text(text, ",\"started\":", text_date(job->started).text);
	add_number(text, ",\"dropped_calls\":", job->dropped_calls);
	add_number(text, ",\"discarded_events\":", job->discarded_events);
	fprintf(report->out, "%s}}\n", text->str);
	job_warn_of_input(job);
}
