#include <stdio.h>

#include "commands/command.h"
#include "model/load.h"
#include "symbols/archive.h"
#include "util/text.h"

static void archive_job(struct job *job, const char *directory, GError **error)
{
	struct archive_counts counts = { 0 };

	job_read(job);
	if (!archive_write(job, directory, &counts, error))
		return;
	printf("run %s: of %s, stored %s with a name and %s with a line\n", job->run,
	       text_counted(counts.frames, "frame").text, text_count(counts.named).text,
	       text_count(counts.with_lines).text);
}

/* With all its launches. Leaves the input's other run ids in `others`, if that is not NULL. */
static int archive_run(const struct job_input *input, GPtrArray *others)
{
	g_autoptr(GError) error = NULL;
	struct job *job = job_open(input, &error);
	guint cursor = 0;

	if (!job)
		return command_fail(error);
	archive_job(job, input->directories[0], &error);
	for (struct job *other; !error && (other = job_open_other_launch(job, &cursor));) {
		archive_job(other, input->directories[0], &error);
		job_free(other);
	}
	for (guint i = 0; others && i < job->other_runs->len; i++) {
		const struct job_run *run = &g_array_index(job->other_runs, struct job_run, i);
		const char *id = run->shared_id ?: run->id;

		if (id != job->run_id &&
		    !g_ptr_array_find_with_equal_func(others, id, g_str_equal, NULL))
			g_ptr_array_add(others, g_strdup(id));
	}
	job_free(job);
	return error ? command_fail(error) : STATUS_DONE;
}

static int archive_directory(struct job_input input)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
	int status = archive_run(&input, input.run ? NULL : others);

	for (guint i = 0; status == STATUS_DONE && i < others->len; i++) {
		input.run = others->pdata[i];
		status = archive_run(&input, NULL);
	}
	return status;
}

static int run(char **operands)
{
	int status = STATUS_DONE;

	if (!*operands)
		return command_refuse("name a trace directory");
	for (; *operands; operands++)
		if (archive_directory(job_input_from((char *[]){ *operands, NULL })) != STATUS_DONE)
			status = STATUS_BAD_INPUT;
	return status;
}

COMMAND(archive, .operands = "DIR...",
	.summary = "Store function names and lines with a trace, for reading it elsewhere",
	.examples = "  mrtrace archive traces && tar czf traces.tar.gz traces\n"
		    "  mrtrace archive --sysroot /mnt/image traces\n",
	.shared_options = job_input_options, .run = run);
