#include <unistd.h>

#include "commands/command.h"
#include "model/load.h"
#include "model/notes.h"
#include "mrtrace/text.h"
#include "util/screen.h"
#include "util/terminal.h"
#include "util/text.h"
#include "views/top.h"

enum { PIPED_LINES = 50, SHORTEST_INTERVAL_NS = 10000000 };

static char *interval = "1s";
static int frames;

static const GOptionEntry options[] = {
	{ "interval", 'd', 0, G_OPTION_ARG_FILENAME, &interval,
	  "Time between frames, such as 500ms (default: 1s)", "TIME" },
	{ "count", 'n', 0, G_OPTION_ARG_INT, &frames, "Stop after this many frames", "N" },
	{ 0 },
};

struct watch {
	char **directories;
	struct job *job;
	struct activity *activity;
	int64_t interval_us;
	int looks;
};

/* Returns whether there is to be another look after this one. */
static bool look(struct watch *watch)
{
	job_read(watch->job);
	activity_update(watch->activity, watch->job);
	return ++watch->looks != frames && !job_is_over(watch->job);
}

static void draw(const struct watch *watch, unsigned int lines)
{
	if (watch->job->processes->len) {
		top_write(stdout, watch->job, watch->activity, lines);
		return;
	}

	g_autofree char *waiting = job_waiting_text(watch->job);

	printf("%s  %s\n", text_date(watch->activity->now).text, waiting);
	/* The job may be yet to make a directory, or its name may be mistyped. */
	for (char **directory = watch->directories; *directory; directory++) {
		g_autofree char *name = text_printable(*directory);

		if (!g_file_test(*directory, G_FILE_TEST_EXISTS))
			printf("%s does not exist yet\n", name);
	}
}

static void watch_on_screen(struct watch *watch)
{
	enum screen_event event;

	screen_enter();
	terminal_progress_disable();
	do {
		int64_t due = g_get_monotonic_time() + watch->interval_us;

		do
			draw(watch, screen_clear());
		while ((event = screen_wait(due)) == SCREEN_RESIZED);
	} while (event != SCREEN_QUIT && look(watch));

	unsigned int lines = screen_clear();

	/* The last frame stays where it can be scrolled back to. */
	screen_leave();
	draw(watch, lines);
}

static void watch_as_lines(struct watch *watch, bool more)
{
	draw(watch, PIPED_LINES);
	while (more && fflush(stdout) == 0) {
		g_usleep((gulong)watch->interval_us);
		more = look(watch);
		putchar('\n');
		draw(watch, PIPED_LINES);
	}
}

static int run(char **operands)
{
	struct job_input input = job_input_from(operands);
	g_autofree char *in_seconds = g_strconcat(interval, "s", NULL);
	g_autoptr(GError) error = NULL;
	uint64_t ns;

	if (!(mrt_parse_duration(interval, &ns) || mrt_parse_duration(in_seconds, &ns)) ||
	    ns < SHORTEST_INTERVAL_NS)
		return command_refuse("--interval takes a time of 10ms or more, not '%s'",
				      interval);
	if (frames < 0)
		return command_refuse("--count cannot be negative");

	input.follow = true;
	/* A script has no one to end the wait. */
	input.awaits_new_run = !frames && isatty(STDOUT_FILENO);

	struct watch watch = { .directories = operands,
			       .job = job_open(&input, &error),
			       .interval_us = (int64_t)(ns / 1000) };

	if (!watch.job)
		return command_fail(error);
	/* A frame is written at once, so that it does not flicker. */
	static char buffer[1 << 16];

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	watch.activity = activity_new();

	bool more = look(&watch);

	if (more && isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
		watch_on_screen(&watch);
	else
		watch_as_lines(&watch, more);
	activity_free(watch.activity);
	job_free(watch.job);
	return STATUS_DONE;
}

COMMAND(top, .operands = "[DIR...]",
	.summary = "Follow a running job: live bytes, rates, failures and calls in flight",
	.examples = "  mrtrace top traces\n"
		    "  mrtrace top --interval 10s traces >activity.log\n",
	.options = options, .shared_options = job_input_options, .run = run);
