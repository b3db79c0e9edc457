/*
 * Reads the input as trace files, and writes every view of it. SEGMENT! in the input starts
 * another segment, PROCESS! another process. A part without a packet header is given one.
 */
#include <glib/gstdio.h>
#include <stdlib.h>

#include "findings/finding.h"
#include "model/load.h"
#include "mrtrace/encoding.h"
#include "views/key_story.h"
#include "views/report.h"

#define REQUIRE(condition) g_assert_true(condition)

enum { MARK_SIZE = 8, PROCESSES = 3, SEGMENTS = 3 };

static char *directory;

static char *segment_path(unsigned int index)
{
	return g_strdup_printf("%s/%u/" MRT_SEGMENT_PREFIX "%06u", directory, index / SEGMENTS,
			       index % SEGMENTS);
}

static void remove_files(void)
{
	for (unsigned int i = 0; i < PROCESSES * SEGMENTS; i++) {
		g_autofree char *path = segment_path(i);
		g_autofree char *parent = g_path_get_dirname(path);

		g_remove(path);
		g_remove(parent);
	}
	g_remove(directory);
}

static void write_segment(unsigned int index, const uint8_t *data, size_t size)
{
	uint32_t bits = (uint32_t)(sizeof(struct mrt_packet) + size) * 8;
	struct mrt_packet packet = { MRT_PACKET_MAGIC, MRT_FORMAT_VERSION, bits, bits };
	g_autofree char *path = segment_path(index);
	g_autofree char *parent = g_path_get_dirname(path);

	REQUIRE(g_mkdir_with_parents(parent, 0700) == 0);

	FILE *file = fopen(path, "wb");

	if (size && *data == MRT_EVENT_CHECKPOINT)
		fwrite(&packet, sizeof(packet), 1, file);
	fwrite(data, 1, size, file);
	fclose(file);
}

static void write_files(const uint8_t *data, const uint8_t *end)
{
	for (unsigned int index = 0; index < PROCESSES * SEGMENTS;) {
		const uint8_t *process = memmem(data, end - data, "PROCESS!", MARK_SIZE) ?: end;
		const uint8_t *mark =
			memmem(data, process - data, "SEGMENT!", MARK_SIZE) ?: process;

		write_segment(index, data, mark - data);
		if (mark == end)
			return;
		index += mark == process ? SEGMENTS - index % SEGMENTS : 1;
		data = mark + MARK_SIZE;
	}
}

static void require_plain_text(const char *text, size_t size)
{
	REQUIRE(g_utf8_validate(text, (gssize)size, NULL));
	REQUIRE(!strpbrk(text, "\033\r\b\a"));
}

static void log_call(void *context, const struct job_call *call, const struct job_call *region)
{
	struct log *log = context;

	log->format->call(log, call);
	if (log->format == &log_text)
		key_story_step(log, call, region);
	require_plain_text(log->out->str, log->out->len);
	if (log->format == &log_jsonl) {
		struct json_object *parsed = json_tokener_parse(log->out->str);

		REQUIRE(parsed);
		json_object_put(parsed);
	}
	g_string_truncate(log->out, 0);
}

static void log_alone(void *context, const struct job_call *call)
{
	log_call(context, call, NULL);
}

static void write_report(struct job *job, const struct report_format *format)
{
	struct findings *watch = findings_watch(job);
	char *text = NULL;
	size_t size = 0;
	struct report report = { .job = job, .out = open_memstream(&text, &size) };

	if (format->prepare)
		format->prepare(&report);
	job_read(job);
	report.findings = findings_collect(watch);
	format->write(&report);
	fclose(report.out);
	require_plain_text(text, size);
	free(text);
	g_ptr_array_unref(report.findings);
	findings_free(watch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct log_format *const log_formats[] = { &log_text, &log_jsonl, &log_csv };
	size_t report_count = 1;
	struct log log;

	if (!directory)
		directory = g_dir_make_tmp("mrtrace-fuzz-XXXXXX", NULL);
	while (report_formats[report_count].name)
		report_count++;
	write_files(data, data + size);

	struct job *job =
		job_open(&(struct job_input){ .directories = (char *[]){ directory, NULL } }, NULL);

	/* The size picks one view of each kind, so that a run is quick and can be repeated. */
	if (job) {
		log_init(&log, log_formats[size / report_count % G_N_ELEMENTS(log_formats)]);
		log.with_stacks = true;
		job_observe(job, (struct job_observer){ log_call, log_alone, log_alone, &log,
							size / 32 % 2 });
		write_report(job, &report_formats[size % report_count]);
		log_clear(&log);
		job_free(job);
	}
	remove_files();
	return 0;
}
