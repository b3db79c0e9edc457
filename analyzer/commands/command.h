/* A subcommand of the tool. Each is one file in this directory that ends in COMMAND(). */
#ifndef ANALYZER_COMMANDS_COMMAND_H
#define ANALYZER_COMMANDS_COMMAND_H

#include <stdbool.h>

#include <glib.h>

/* The tool's exit statuses. */
enum { STATUS_DONE = 0, STATUS_CHECK_FAILED = 1, STATUS_BAD_INPUT = 2 };

struct command {
	const char *name;
	const char *operands; /* for the usage line, such as "DIR..." */
	const char *summary;  /* one line, without a full stop */
	const char *examples; /* lines indented by two spaces */
	/*
	 * Either may be NULL. Bash completion offers the words of an arg_description such as
	 * "text|json". G_OPTION_ARG_STRING refuses text outside the locale's character set; take
	 * paths and free text as G_OPTION_ARG_FILENAME.
	 */
	const GOptionEntry *options;
	const GOptionEntry *shared_options;
	/* Options end at the first operand, as they must when the operands are a command line. */
	bool options_first;
	/* Gets the NULL-terminated operands and returns the exit status. */
	int (*run)(char **operands);
};

/* COMMAND(log, .operands = "DIR...", ...); adds `mrtrace log`. */
#define COMMAND(word, ...) \
	static const struct command word##_command = { .name = #word, __VA_ARGS__ }; \
	static const struct command *const word##_entry \
		__attribute__((used, section("commands"))) = &word##_command

/* Prints "mrtrace COMMAND: message" on stderr and returns STATUS_BAD_INPUT. */
int command_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same for a GError. */
int command_fail(const GError *error);

/* Parses the arguments after the command's name and runs it. */
int command_run(const struct command *command, char **arguments);

#endif
