/* Picks the command that the first argument names. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "mrtrace/nearest.h"

enum { MOST_TYPOS = 2 };

/* The linker gathers every COMMAND() between these two. */
extern const struct command *const first_command[] __asm__("__start_commands");
extern const struct command *const end_of_commands[] __asm__("__stop_commands");

static void print_help(FILE *stream)
{
	fputs("Usage:\n"
	      "  mrtrace COMMAND [OPTION...] [ARGUMENT...]\n\n"
	      "Trace, explain and rewrite how a job registers memory with its NIC and GPU\n\n"
	      "Commands:\n",
	      stream);
	for (const struct command *const *entry = first_command; entry < end_of_commands; entry++)
		fprintf(stream, "  %-9s %s\n", (*entry)->name, (*entry)->summary);
	fputs("\nOptions:\n"
	      "  --help    Show this page; after a command, its options and examples\n"
	      "  --version Show the version and the optional features\n\n"
	      "Examples:\n"
	      "  mrtrace doctor\n"
	      "  mrtrace run -o traces -- mpirun -np 2 ./app\n"
	      "  mrtrace report traces\n",
	      stream);
}

static void print_version(void)
{
	puts("mrtrace " MRT_VERSION);
#ifndef HAVE_BABELTRACE2
	puts("built without libbabeltrace2: LTTng sessions cannot be read");
#endif
}

static int dispatch(char **arguments)
{
	const char *word = arguments[0];

	if (!word) {
		print_help(stderr);
		return STATUS_BAD_INPUT;
	}
	if (g_str_equal(word, "help") && arguments[1] && *arguments[1] != '-')
		return dispatch((char *[]){ arguments[1], "--help", NULL });
	if (g_strv_contains((const char *[]){ "help", "--help", "-h", NULL }, word)) {
		print_help(stdout);
		return STATUS_DONE;
	}
	if (g_strv_contains((const char *[]){ "--version", "-V", NULL }, word)) {
		print_version();
		return STATUS_DONE;
	}

	struct mrt_nearest nearest = { .word = word };

	for (const struct command *const *entry = first_command; entry < end_of_commands; entry++) {
		if (g_str_equal(word, (*entry)->name))
			return command_run(*entry, arguments);
		mrt_nearest_offer(&nearest, (*entry)->name);
	}
	if (nearest.distance <= MOST_TYPOS)
		return command_refuse("no command '%s'; did you mean '%s'?", word, nearest.best);
	return command_refuse("no command '%s'; see 'mrtrace --help'", word);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
	/* Only the character set follows the locale: numbers must not, in JSON or CSV. */
	setlocale(LC_CTYPE, "");
	g_set_prgname("mrtrace");

	int status = dispatch(argv + 1);

	/* A closed pipe is no error, even where SIGPIPE is ignored; a full disk is. */
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		return command_refuse("cannot write the output: %s", strerror(errno));
	return status;
}
