#include "commands/command.h"

#include <stdio.h>

int command_refuse(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s: %s\n", g_get_prgname(), message);
	return STATUS_BAD_INPUT;
}

int command_fail(const GError *error)
{
	return command_refuse("%s", error->message);
}

/* GOption keeps a "--" that is followed by something like an option. A command line keeps its own.
 */
static char **operands_of(char **rest, bool is_command_line)
{
	for (char **word = rest; *word && (word == rest || !is_command_line); word++) {
		if (!g_str_equal(*word, "--"))
			continue;
		g_free(*word);
		for (; *word; word++)
			word[0] = word[1];
		break;
	}
	return rest;
}

int command_run(const struct command *command, char **arguments)
{
	g_autofree char *name = g_strconcat("mrtrace ", command->name, NULL);
	g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
	g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
	g_auto(GStrv) words = g_strdupv(arguments);
	g_autoptr(GError) error = NULL;

	g_set_prgname(name);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, examples);
	g_option_context_set_strict_posix(context, command->options_first);
	if (command->options)
		g_option_context_add_main_entries(context, command->options, NULL);
	if (command->shared_options)
		g_option_context_add_main_entries(context, command->shared_options, NULL);
	if (!g_option_context_parse_strv(context, &words, &error))
		return command_refuse("%s; see '%s --help'", error->message, name);
	return command->run(operands_of(words + 1, command->options_first));
}
