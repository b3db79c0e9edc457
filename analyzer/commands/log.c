#include <poll.h>
#include <unistd.h>

#include "commands/command.h"
#include "model/filter.h"
#include "model/load.h"
#include "model/notes.h"
#include "util/terminal.h"
#include "util/text.h"
#include "views/key_story.h"
#include "views/log.h"

enum { FLUSH_AT = 1 << 16, FOLLOW_INTERVAL_MS = 200, LONG_CALL_US = 1000000 };

static const struct log_format *const formats[] = { &log_text, &log_jsonl, &log_csv };

static char *format_name = "text";
static gboolean with_stacks;
static gboolean follow;
static struct filter_words words;

static const GOptionEntry options[] = {
	{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "What to write (default: text)",
	  "text|jsonl|csv" },
	{ "stacks", 's', 0, G_OPTION_ARG_NONE, &with_stacks,
	  "Add each call's stack, which jsonl always has", NULL },
	{ "follow", 'f', 0, G_OPTION_ARG_NONE, &follow, "Go on as the job runs, until it is over",
	  NULL },
	{ "failed", 0, 0, G_OPTION_ARG_NONE, &words.failed,
	  "Only calls that failed or have not returned", NULL },
	{ "rank", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words.ranks,
	  "Only these ranks, such as 0,4-7", "LIST" },
	{ "call", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words.calls,
	  "Only these calls, such as ibv_reg_mr,gdr_*", "LIST" },
	{ "device", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words.devices,
	  "Only these devices, such as mlx5_*", "LIST" },
	{ "address", 0, 0, G_OPTION_ARG_FILENAME, &words.address,
	  "Only calls whose range holds this address", "HEX" },
	{ "key", 0, 0, G_OPTION_ARG_FILENAME, &words.key,
	  "The story of the regions with this lkey or rkey", "KEY" },
	{ 0 },
};

struct listing {
	struct log log;
	struct filter filter;
	bool tells_story;
	bool has_calls;
	uint64_t runs_until;	   /* those that started by then need no word */
	uint64_t long_calls_until; /* those that began by then have been announced */
};

static void flush(struct log *log)
{
	/* Where SIGPIPE is ignored, nothing else would stop a long read for a reader that has left.
	 */
	if (fwrite(log->out->str, 1, log->out->len, stdout) < log->out->len || fflush(stdout))
		exit(errno == EPIPE
			     ? STATUS_DONE
			     : command_refuse("cannot write the output: %s", g_strerror(errno)));
	g_string_truncate(log->out, 0);
}

static void list_call(void *context, const struct job_call *call, const struct job_call *region)
{
	struct listing *listing = context;

	if (!filter_passes(&listing->filter, call, region))
		return;
	listing->has_calls = true;
	listing->log.format->call(&listing->log, call);
	if (listing->tells_story)
		key_story_step(&listing->log, call, region);
	if (listing->log.out->len >= FLUSH_AT)
		flush(&listing->log);
}

static void list_recalled(void *context, const struct job_call *call)
{
	struct listing *listing = context;

	listing->log.is_recall = true;
	list_call(listing, call, NULL);
	listing->log.is_recall = false;
}

static void list_unfinished(void *context, const struct job_call *call)
{
	struct listing *listing = context;

	if (call->call.began >= listing->long_calls_until)
		list_call(listing, call, NULL);
}

static void list_in_flight(struct listing *listing, const struct job *job, uint64_t until)
{
	for (guint i = 0; i < job->processes->len; i++) {
		const GPtrArray *calls =
			((const struct job_process *)job->processes->pdata[i])->in_flight;

		for (guint c = 0; c < calls->len; c++) {
			const struct job_call *call = calls->pdata[c];

			if (call->call.began < until)
				list_unfinished(listing, call);
		}
	}
	listing->long_calls_until = MAX(listing->long_calls_until, until);
}

/* A run that was killed on another host never ends, and its successor would go unnoticed. */
static void announce_newer_run(struct listing *listing, const struct job *job)
{
	const struct job_run *newest = (const void *)job->other_runs->data;

	if (!job->processes->len || !job->other_runs->len ||
	    newest->started <= MAX(job->started, listing->runs_until))
		return;
	listing->runs_until = newest->started;
	fprintf(stderr, "%s: Following run %s; --run %s shows a newer one\n", g_get_prgname(),
		job->run, newest->id);
}

/* Returns false if whoever reads the output has left. */
static bool wait_for_more(struct listing *listing, const struct job *job)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	/* People want to hear of a call that hangs; programs want one record for each call. */
	if (listing->log.format == &log_text)
		list_in_flight(listing, job, (uint64_t)(g_get_real_time() - LONG_CALL_US) * 1000);
	flush(&listing->log);
	announce_newer_run(listing, job);
	/* Each look opens every process's directory, often on a file system that the job shares. */
	return poll(&output, 1, FOLLOW_INTERVAL_MS + (int)job->processes->len) <= 0;
}

static void list_job(struct listing *listing, struct job *job)
{
	job_observe(job, (struct job_observer){ list_call, list_recalled, list_unfinished, listing,
						.needs_order = true });
	if (isatty(STDOUT_FILENO) || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
		terminal_progress_disable();
	if (listing->log.format->begin)
		listing->log.format->begin(&listing->log);
	if (!job->processes->len) {
		g_autofree char *waiting = job_waiting_text(job);

		fprintf(stderr, "%s: %s\n", g_get_prgname(), waiting);
	}
	do
		job_read(job);
	while (follow && !job_is_over(job) && wait_for_more(listing, job));
	list_in_flight(listing, job, UINT64_MAX);
	if (listing->tells_story)
		key_story_end(&listing->log, job, &listing->filter, listing->has_calls);
	flush(&listing->log);
	if (!listing->has_calls)
		filter_warn_of_absence(&listing->filter, job);
	job_warn_of_input(job);
	if (follow && job->missing_ranks->len && job_is_over(job)) {
		g_autofree char *ranks = job_ranks_text(job->missing_ranks);

		fprintf(stderr, "%s: All traced processes have ended. Not traced so far: %s %s.\n",
			g_get_prgname(), job->missing_ranks->len == 1 ? "rank" : "ranks", ranks);
	}
}

static int run(char **operands)
{
	struct job_input input = job_input_from(operands);
	const struct log_format *format = NULL;
	g_autoptr(GError) error = NULL;
	struct listing listing = { 0 };
	struct job *job;

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (text_is_word(format_name, formats[i]->name))
			format = formats[i];
	if (!format)
		return command_refuse("--format takes text, jsonl or csv, not '%s'", format_name);
	input.follow = follow;
	/* A script has no one to end the wait. */
	input.awaits_new_run = isatty(STDOUT_FILENO);
	if (filter_init(&listing.filter, &words, &error) && (job = job_open(&input, &error))) {
		log_init(&listing.log, format);
		listing.log.with_stacks = with_stacks;
		listing.tells_story = listing.filter.has_key && format == &log_text;
		list_job(&listing, job);
		log_clear(&listing.log);
		job_free(job);
	}
	filter_clear(&listing.filter);
	return error ? command_fail(error) : STATUS_DONE;
}

COMMAND(log, .operands = "[DIR...]", .summary = "Print a job's calls, one a line",
	.examples = "  mrtrace log --failed --stacks traces\n"
		    "  mrtrace log --key 0x1234 traces\n"
		    "  mrtrace log --follow --rank 0-3 --call 'ibv_reg*' traces\n"
		    "  mrtrace log --format jsonl traces | jq .length\n",
	.options = options, .shared_options = job_input_options, .run = run);
