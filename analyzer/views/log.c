#include "views/log.h"

#include "util/terminal.h"

void log_init(struct log *log, const struct log_format *format)
{
	*log = (struct log){
		.out = g_string_new(NULL),
		.format = format,
		.has_colour = terminal_has_colour(stdout),
		.frames = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.owners = g_ptr_array_new_with_free_func(g_free),
		.second = UINT64_MAX,
	};
}

void log_clear(struct log *log)
{
	g_string_free(log->out, TRUE);
	g_hash_table_unref(log->frames);
	g_ptr_array_unref(log->owners);
}

void log_append_stack(struct log *log, const struct job_stack *stack, const char *separator)
{
	for (unsigned int i = 0; i < stack->depth; i++) {
		char *text = g_hash_table_lookup(log->frames, stack->frames[i]);

		if (!text) {
			text = log->format->frame(stack->frames[i]);
			g_hash_table_insert(log->frames, stack->frames[i], text);
		}
		log_append(log, i ? separator : "");
		log_append(log, text);
	}
}
