/* A call as strace would print it: when, who, name(arguments) = result, remarks, <duration>. */
#include "mrtrace/actions.h"
#include "mrtrace/cause.h"
#include "mrtrace/text.h"
#include "util/terminal.h"
#include "util/text.h"
#include "views/log.h"

static void append_time(struct log *log, uint64_t time)
{
	uint64_t second = time / 1000000000;
	uint64_t micro = time % 1000000000 / 1000;
	char fraction[] = ".000000 ";

	if (second != log->second) {
		struct text_word date = text_date(time);

		g_strlcpy(log->clock, strchr(date.text, ' ') ? strchr(date.text, ' ') + 1 : "?",
			  sizeof(log->clock));
		log->second = second;
	}
	for (char *digit = fraction + 6; micro; micro /= 10)
		*digit-- = (char)('0' + micro % 10);
	log_append(log, log->clock);
	log_append(log, fraction);
}

static void append_owner(struct log *log, const struct job_call *call)
{
	const struct job_process *process = call->process;

	if (process->index >= log->owners->len)
		g_ptr_array_set_size(log->owners, (gint)process->index + 1);
	if (!log->owners->pdata[process->index])
		log->owners->pdata[process->index] = job_process_label(process);
	log_append(log, "[");
	log_append(log, log->owners->pdata[process->index]);
	if (call->call.thread != process->info.pid) {
		log_append(log, " thread ");
		text_append_decimal(log->out, call->call.thread);
	}
	log_append(log, "] ");
}

/* Starts an argument, after a comma unless it is the first. */
static void begin_argument(struct log *log, const char *label)
{
	if (log->out->str[log->out->len - 1] != '(')
		log_append(log, ", ");
	log_append(log, label);
}

static void append_hex_argument(struct log *log, const char *label, uint64_t value)
{
	begin_argument(log, label);
	text_append_hex(log->out, value);
}

static void append_decimal_argument(struct log *log, const char *label, uint64_t value)
{
	begin_argument(log, label);
	text_append_decimal(log->out, value);
}

static const char *flag_name(const struct mrt_call *call)
{
	static const char *const changes[] = {
		NULL,	  "TRANSLATION",	"PD",	     "TRANSLATION|PD",
		"ACCESS", "TRANSLATION|ACCESS", "PD|ACCESS", "TRANSLATION|PD|ACCESS",
	};
	static const char *const lowest_bit[MRT_CALL_COUNT] = {
		[MRT_CALL_MLX5DV_REG_DMABUF_MR] = "DATA_DIRECT",
		[MRT_CALL_GDR_PIN_BUFFER_V2] = "FORCE_PCIE",
		[MRT_CALL_CUDA_EXPORT] = "PCIE",
	};
	uint64_t flags = call->arguments.flags;

	if (call->begin.call == MRT_CALL_IBV_REREG_MR && flags < G_N_ELEMENTS(changes))
		return changes[flags];
	return flags == 1 ? lowest_bit[call->begin.call] : NULL;
}

static void append_own_arguments(struct log *log, const struct mrt_call *call)
{
	const struct mrt_arguments_event *arguments = &call->arguments;

	if (arguments->fd >= 0)
		append_decimal_argument(log, "fd=", (uint64_t)arguments->fd);
	else if (call->begin.marks & MRT_MARK_DMABUF)
		begin_argument(log, "fd=-1");
	if (arguments->offset)
		append_decimal_argument(log, "offset=", arguments->offset);
	if (arguments->iova != call->begin.addr && mrt_call_kind(call) <= MRT_KIND_REREGISTER)
		append_hex_argument(log, "iova=", arguments->iova);
	if (flag_name(call))
		begin_argument(log, flag_name(call));
	else if (arguments->flags)
		append_hex_argument(log, "flags=", arguments->flags);
}

static void append_arguments(struct log *log, const struct mrt_call *call)
{
	enum mrt_kind kind = mrt_call_kind(call);

	if (kind == MRT_KIND_QUEUE) {
		append_decimal_argument(log, "entries=", call->arguments.flags);
	} else if (kind == MRT_KIND_FORK) {
		append_decimal_argument(log, "pinned_regions=", call->begin.length);
	} else if (kind == MRT_KIND_RELEASE && !call->begin.addr && !call->begin.length &&
		   !log_has_keys(call)) {
		append_hex_argument(log, "handle=", call->arguments.target);
	} else if (call->begin.call == MRT_CALL_ACCESS) {
		begin_argument(log, "nvidia-peermem");
	} else if (call->begin.call == MRT_CALL_CUDA_DEVICE_ATTRIBUTE) {
		begin_argument(log, "DMA_BUF_SUPPORTED");
	} else if (call->begin.call == MRT_CALL_DMABUF_LOOKUP) {
		begin_argument(log, "ibv_reg_dmabuf_mr");
	} else if (kind != MRT_KIND_QUESTION) {
		append_hex_argument(log, "", call->begin.addr);
		begin_argument(log, mrt_size_word(call->begin.length).text);
		if (kind == MRT_KIND_RELEASE && log_has_keys(call))
			append_hex_argument(log, "lkey=", call->end.lkey);
		if (kind != MRT_KIND_RELEASE && call->begin.access) {
			begin_argument(log, "");
			text_append_access(log->out, call->begin.access, "|");
		}
		if (call->has_arguments)
			append_own_arguments(log, call);
	}
}

static void append_styled(struct log *log, enum style style, const char *text)
{
	log_append(log, log->has_colour ? terminal_sequence(style) : "");
	log_append(log, text);
	log_append(log, log->has_colour ? terminal_sequence(STYLE_PLAIN) : "");
}

static void append_result(struct log *log, const struct mrt_call *call)
{
	if (!call->ended) {
		append_styled(log, STYLE_WARNING, "? (has not returned)");
	} else if (call->end.error) {
		append_styled(log, job_call_failed(call) ? STYLE_ERROR : STYLE_DIM,
			      mrt_error_word(call->begin.call, call->end.error).text);
		if (call->evidence && call->evidence->cause) {
			log_append(log, " (");
			log_append(log, mrt_causes[call->evidence->cause].name);
			log_append(log, ")");
		}
	} else if (mrt_call_kind(call) == MRT_KIND_EXPORT) {
		log_append(log, "fd ");
		text_append_decimal(log->out, call->end.handle);
	} else if (mrt_call_kind(call) != MRT_KIND_RELEASE && log_has_keys(call)) {
		log_append(log, "lkey ");
		text_append_hex(log->out, call->end.lkey);
		log_append(log, " rkey ");
		text_append_hex(log->out, call->end.rkey);
	} else {
		log_append(log, "0");
	}
}

static void append_remarks(struct log *log, const struct mrt_call *call)
{
	const char *remarks[] = {
		call->begin.marks & MRT_MARK_PROBE ? "probe" : NULL,
		call->begin.memory && call->end.path != MRT_PATH_PINNED
			? mrt_memory_names[call->begin.memory]
			: NULL,
		call->end.path ? mrt_path_titles[call->end.path] : NULL,
		log->is_recall ? "from a checkpoint" : NULL,
	};
	bool is_open = false;

	for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
		if (!remarks[i])
			continue;
		log_append(log, is_open ? ", " : " [");
		log_append(log, remarks[i]);
		is_open = true;
	}
	log_append(log, is_open ? "]" : "");
}

static void append_rewrite(struct log *log, const struct mrt_call *call,
			   const struct mrt_rewrite_event *rewrite)
{
	bool is_change = mrt_actions[rewrite->action].class == MRT_CLASS_CHANGE ||
			 mrt_actions[rewrite->action].class == MRT_CLASS_RESCUE;

	log_append(log, " {");
	append_styled(log, STYLE_BOLD, mrt_actions[rewrite->action].name);
	log_append(log, " ");
	log_append(log, mrt_outcome_names[rewrite->outcome]);
	if (is_change && rewrite->outcome != MRT_OUTCOME_DECLINED) {
		if (rewrite->performed != call->begin.call) {
			log_append(log, " as ");
			log_append(log, mrt_calls[rewrite->performed].name);
		}
		if (rewrite->access && rewrite->access != call->begin.access) {
			log_append(log, " with ");
			text_append_access(log->out, rewrite->access, "|");
		}
	}
	if (rewrite->error && is_change) {
		log_append(log, " after ");
		log_append(log, mrt_error_word(rewrite->performed, rewrite->error).text);
	}
	if (rewrite->reason) {
		log_append(log, ": ");
		log_append(log, mrt_reasons[rewrite->reason].text);
	}
	log_append(log, "}");
}

static void write_call(struct log *log, const struct job_call *whole)
{
	const struct mrt_call *call = &whole->call;

	append_time(log, call->began);
	append_owner(log, whole);
	log_append(log, mrt_calls[call->begin.call].name);
	log_append(log, "(");
	if (whole->device)
		log_append(log, whole->device);
	append_arguments(log, call);
	log_append(log, ") = ");
	append_result(log, call);
	append_remarks(log, call);
	for (unsigned int i = 0; i < call->rewrite_count; i++)
		append_rewrite(log, call, &call->rewrites[i]);
	if (call->ended) {
		log_append(log, " <");
		log_append(log, mrt_duration_word(call->ended - call->began).text);
		log_append(log, ">");
	}
	log_append(log, "\n");
	if (log->with_stacks)
		log_append_stack(log, whole->stack, "");
}

static char *frame_text(struct job_frame *frame)
{
	return job_frame_text(frame, "    ");
}

const struct log_format log_text = { "text", NULL, write_call, frame_text };
