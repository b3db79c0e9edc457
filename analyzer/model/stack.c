/* Names for frames, from the best source at hand. */
#include <inttypes.h>
#include <stdlib.h>

#include "model/stack_table.h"
#include "symbols/archive.h"
#include "symbols/binary.h"

/* The C++ runtime's demangler, whose header is C++. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

static const char *intern_function(struct job *job, const char *symbol)
{
	g_autofree char *name = g_strdup(symbol);
	bool is_identifier = !strpbrk(name, " (/:");
	int status;

	/* Versions, and the suffixes of a compiler's copies such as .isra.0, are not in the source.
	 */
	if (is_identifier && *name)
		name[1 + strcspn(name + 1, ".@")] = '\0';

	char *demangled = g_str_has_prefix(name, "_Z") ? demangle(name, NULL, NULL, &status) : NULL;
	const char *function = job_intern(job, demangled ?: name);

	free(demangled);
	return function;
}

static bool has_line(const GArray *locations)
{
	return locations->len && g_array_index(locations, struct job_location, 0).line;
}

static GArray *locate(const struct job_frame *frame)
{
	GArray *stored = g_array_new(FALSE, FALSE, sizeof(struct job_location));
	struct job_module *module = frame->module;

	archive_locate(frame, stored);
	if (has_line(stored))
		return stored;

	g_autoptr(GArray) fresh = g_array_new(FALSE, FALSE, sizeof(struct job_location));
	struct job_module *original = module->original;

	if (!original->binary && !module->was_looked_for)
		original->binary = binary_open(module, module->table->sysroot);
	module->was_looked_for = true;
	/* A return address may already belong to the next line, or the next function. */
	if (original->binary)
		binary_locate(original->binary, frame->offset - 1, fresh);
	if (has_line(fresh) || !stored->len) {
		g_array_set_size(stored, 0);
		g_array_append_vals(stored, fresh->data, fresh->len);
	}
	if (!stored->len)
		g_array_append_val(stored, (struct job_location){ .function = frame->exported });
	return stored;
}

const struct job_location *job_frame_locations(struct job_frame *frame, unsigned int *count)
{
	static const struct job_location nowhere;

	if (!frame->module) {
		*count = 1;
		return &nowhere;
	}
	if (!frame->locations) {
		struct job *job = frame->module->table->job;
		g_autoptr(GArray) found = locate(frame);

		frame->location_count = found->len;
		frame->locations = g_new0(struct job_location, found->len);
		for (guint i = 0; i < found->len; i++) {
			struct job_location raw = g_array_index(found, struct job_location, i);

			frame->locations[i] = (struct job_location){
				.function =
					raw.function ? intern_function(job, raw.function) : NULL,
				.file = raw.file ? job_intern(job, raw.file) : NULL,
				.line = raw.line,
			};
		}
	}
	*count = frame->location_count;
	return frame->locations;
}

size_t job_function_bare_length(const char *function)
{
	const char *close = function ? strrchr(function, ')') : NULL;
	const char *at = close;

	if (!close || strstr(close, "::"))
		return function ? strlen(function) : 0;
	for (int depth = 1; depth && at > function;) {
		at--;
		depth += (*at == ')') - (*at == '(');
	}
	return at > function ? (size_t)(at - function) : strlen(function);
}

static void append_function(GString *text, const struct job_frame *frame, const char *function)
{
	if (function)
		g_string_append(text, function);
	else
		g_string_append_printf(text, "%s%s0x%" PRIx64,
				       frame->module ? frame->module->name : "",
				       frame->module ? "+" : "", frame->offset);
}

char *job_location_text(const struct job_frame *frame, const struct job_location *location)
{
	GString *text = g_string_new(NULL);

	append_function(text, frame, location->function);
	if (location->file && location->line) {
		const char *slash = strrchr(location->file, '/');

		g_string_append_printf(text, " (%s:%u)", slash ? slash + 1 : location->file,
				       location->line);
	}
	return g_string_free(text, FALSE);
}

char *job_frame_text(struct job_frame *frame, const char *indent)
{
	GString *text = g_string_new(NULL);
	unsigned int count;

	for (const struct job_location *at = job_frame_locations(frame, &count); count--; at++) {
		g_string_append(text, indent);
		append_function(text, frame, at->function);
		if (at->file && at->line)
			g_string_append_printf(text, " at %s:%u", at->file, at->line);
		if (count)
			g_string_append(text, " (inlined)");
		else if (at->function)
			g_string_append_printf(text, " in %s", frame->module->name);
		g_string_append_c(text, '\n');
	}
	return g_string_free(text, FALSE);
}

char *job_stack_text(const struct job_stack *stack, const char *indent)
{
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < stack->depth; i++) {
		g_autofree char *lines = job_frame_text(stack->frames[i], indent);

		g_string_append(text, lines);
	}
	return g_string_free(text, FALSE);
}
