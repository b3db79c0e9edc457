/* A call as a record for programs: a JSON object or a CSV row, with the same fields. */
#include "mrtrace/actions.h"
#include "mrtrace/cause.h"
#include "mrtrace/text.h"
#include "util/text.h"
#include "views/log.h"

enum shape { JSON_OBJECT, CSV_HEADING, CSV_ROW };

struct record {
	struct log *log;
	enum shape shape;
	bool is_empty;
};

/* Starts a field, and says whether its value is to follow. */
static bool begin_field(struct record *record, const char *name, bool is_known)
{
	log_append(record->log, record->is_empty ? "" : ",");
	record->is_empty = false;
	if (record->shape == JSON_OBJECT) {
		log_append(record->log, "\"");
		log_append(record->log, name);
		log_append(record->log, is_known ? "\":" : "\":null");
	} else if (record->shape == CSV_HEADING) {
		log_append(record->log, name);
	}
	return is_known && record->shape != CSV_HEADING;
}

static void put_text(struct record *record, const char *name, const char *text)
{
	if (begin_field(record, name, text))
		(record->shape == JSON_OBJECT ? text_append_json
					      : text_append_csv)(record->log->out, text);
}

static void put_number(struct record *record, const char *name, bool is_known, uint64_t value)
{
	if (begin_field(record, name, is_known))
		text_append_decimal(record->log->out, value);
}

static void put_bool(struct record *record, const char *name, bool value)
{
	if (begin_field(record, name, true))
		log_append(record->log, value ? "true" : "false");
}

/* As text, since JSON readers round numbers beyond 53 bits. */
static void put_hex(struct record *record, const char *name, bool is_known, uint64_t value)
{
	const char *quote = record->shape == JSON_OBJECT ? "\"" : "";

	if (!begin_field(record, name, is_known))
		return;
	log_append(record->log, quote);
	text_append_hex(record->log->out, value);
	log_append(record->log, quote);
}

static void put_access(struct record *record, uint32_t access)
{
	bool is_json = record->shape == JSON_OBJECT;

	if (!begin_field(record, "access", true))
		return;
	log_append(record->log, !is_json ? "" : access ? "[\"" : "[");
	text_append_access(record->log->out, access, is_json ? "\",\"" : "|");
	log_append(record->log, !is_json ? "" : access ? "\"]" : "]");
}

static void put_call(struct record *record, const struct job_call *whole)
{
	const struct mrt_call *call = &whole->call;
	const struct mrt_process_event *info = &whole->process->info;
	enum mrt_cause cause = call->evidence ? call->evidence->cause : MRT_CAUSE_NONE;

	put_number(record, "time_ns", true, call->began);
	put_text(record, "host", whole->process->properties[MRT_PROPERTY_HOST]);
	put_number(record, "pid", true, info->pid);
	put_number(record, "rank", info->rank >= 0, (uint64_t)info->rank);
	put_number(record, "thread", true, call->thread);
	put_text(record, "call", mrt_calls[call->begin.call].name);
	put_text(record, "device", whole->device);
	put_number(record, "pd", whole->device, call->begin.pd);
	put_hex(record, "addr", true, call->begin.addr);
	put_number(record, "length", true, call->begin.length);
	put_access(record, call->begin.access);
	put_hex(record, "iova", mrt_call_kind(call) <= MRT_KIND_REREGISTER, mrt_call_iova(call));
	put_number(record, "fd", call->arguments.fd >= 0, (uint64_t)call->arguments.fd);
	put_number(record, "offset", call->has_arguments, call->arguments.offset);
	put_number(record, "flags", call->has_arguments, call->arguments.flags);
	put_text(record, "memory", mrt_memory_names[call->begin.memory]);
	put_text(record, "path", call->end.path ? mrt_path_names[call->end.path] : NULL);
	put_text(record, "errno",
		 call->end.error ? mrt_error_word(call->begin.call, call->end.error).text : NULL);
	put_text(record, "cause", cause ? mrt_causes[cause].name : NULL);
	put_bool(record, "probe", call->begin.marks & MRT_MARK_PROBE);
	put_bool(record, "injected", call->begin.marks & MRT_MARK_INJECTED);
	put_number(record, "lkey", log_has_keys(call), call->end.lkey);
	put_number(record, "rkey", log_has_keys(call), call->end.rkey);
	put_number(record, "duration_ns", call->ended, call->ended - call->began);
	put_bool(record, "recalled", record->log->is_recall);
}

static struct record open_object(struct log *log)
{
	log_append(log, "{");
	return (struct record){ log, JSON_OBJECT, true };
}

static void append_gpu(struct log *log, const struct mrt_gpu_event *gpu)
{
	struct record record = open_object(log);

	put_number(&record, "ordinal", gpu->ordinal >= 0, (uint64_t)gpu->ordinal);
	put_bool(&record, "rdma_capable", gpu->rdma_capable);
	put_number(&record, "buffer_id", true, gpu->buffer_id);
	put_hex(&record, "base", true, gpu->base);
	put_number(&record, "size", true, gpu->size);
	log_append(log, "}");
}

static void append_rewrite(struct log *log, const struct mrt_rewrite_event *rewrite)
{
	struct record record = open_object(log);

	put_text(&record, "action", mrt_actions[rewrite->action].name);
	put_text(&record, "outcome", mrt_outcome_names[rewrite->outcome]);
	put_text(&record, "reason", rewrite->reason ? mrt_reasons[rewrite->reason].name : NULL);
	put_number(&record, "rule", true, rewrite->rule + 1U);
	put_text(&record, "call", mrt_calls[rewrite->performed].name);
	put_access(&record, rewrite->access);
	put_text(&record, "errno",
		 rewrite->error ? mrt_error_word(rewrite->performed, rewrite->error).text : NULL);
	log_append(log, "}");
}

static void write_object(struct log *log, const struct job_call *whole)
{
	const struct mrt_call *call = &whole->call;
	struct record record = open_object(log);

	put_call(&record, whole);
	if (begin_field(&record, "gpu", call->has_gpu))
		append_gpu(log, &call->gpu);
	if (begin_field(&record, "rewrite", call->rewrite_count))
		append_rewrite(log, call->rewrites);
	log_append(log, ",\"rewrites\":[");
	for (unsigned int i = 0; i < call->rewrite_count; i++) {
		log_append(log, i ? "," : "");
		append_rewrite(log, &call->rewrites[i]);
	}
	log_append(log, "],\"stack\":[");
	log_append_stack(log, whole->stack, ",");
	log_append(log, "]}\n");
}

static char *frame_objects(struct job_frame *frame)
{
	struct log scratch = { .out = g_string_new(NULL) };
	unsigned int count;

	for (const struct job_location *at = job_frame_locations(frame, &count); count--; at++) {
		struct record record = open_object(&scratch);

		put_text(&record, "module", frame->module ? frame->module->path : NULL);
		put_number(&record, "offset", true, frame->offset);
		put_text(&record, "function", at->function);
		put_text(&record, "file", at->file);
		put_number(&record, "line", at->line, at->line);
		log_append(&scratch, count ? "}," : "}");
	}
	return g_string_free(scratch.out, FALSE);
}

const struct log_format log_jsonl = { "jsonl", NULL, write_object, frame_objects };

static void write_cells(struct log *log, const struct job_call *whole, enum shape shape)
{
	const struct mrt_call *call = &whole->call;
	const struct mrt_rewrite_event *rewrite = call->rewrite_count ? call->rewrites : NULL;
	struct record record = { log, shape, true };

	put_call(&record, whole);
	put_number(&record, "gpu", call->has_gpu && call->gpu.ordinal >= 0,
		   (uint64_t)call->gpu.ordinal);
	put_text(&record, "action", rewrite ? mrt_actions[rewrite->action].name : NULL);
	put_text(&record, "outcome", rewrite ? mrt_outcome_names[rewrite->outcome] : NULL);
	put_text(&record, "site", whole->stack ? job_site_name(whole->stack->site) : NULL);
	if (log->with_stacks && begin_field(&record, "stack", whole->stack)) {
		size_t start = log->out->len;

		log_append_stack(log, whole->stack, " < ");

		g_autofree char *cell = g_strdup(log->out->str + start);

		text_append_csv(g_string_truncate(log->out, start), cell);
	}
	log_append(log, "\n");
}

static void write_heading(struct log *log)
{
	write_cells(log, &(struct job_call){ .process = &(struct job_process){ 0 } }, CSV_HEADING);
}

static void write_row(struct log *log, const struct job_call *call)
{
	write_cells(log, call, CSV_ROW);
}

static char *frame_cell(struct job_frame *frame)
{
	g_autofree char *text = job_frame_text(frame, "");
	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);

	return g_strjoinv(" < ", lines);
}

const struct log_format log_csv = { "csv", write_heading, write_row, frame_cell };
