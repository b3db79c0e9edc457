/* The file is { "format": 1, "modules": { KEY: { OFFSET: [[function, file, line], ...] } } }. */
#include "symbols/archive.h"

#include <inttypes.h>
#include <unistd.h>

#include "model/stack_table.h"
#include "mrtrace/settings.h"
#include "read/search.h"
#include "util/file.h"
#include "util/json_build.h"

enum { ARCHIVE_FORMAT = 1, LARGEST_ARCHIVE = 256 << 20, LONGEST_RUN_NAME = 160 };

/* The first launch under a run id may have been stored before there was a second. */
static const char *stored_name(const struct job *job)
{
	return job->launch == 1 ? job->run_id : job->run;
}

/* Without a build id, a path stands for one file only within one run. */
static char *key_of(const struct job_module *module)
{
	if (*module->build_id)
		return g_strdup(module->build_id);
	return g_strconcat(stored_name(module->table->job), ":", module->path, NULL);
}

static struct json_object *read_archive(const char *path)
{
	int fd = file_open_regular(path);
	struct json_object *archive = NULL;

	if (fd < 0)
		return NULL;
	if (lseek(fd, 0, SEEK_END) <= LARGEST_ARCHIVE && lseek(fd, 0, SEEK_SET) == 0)
		archive = json_object_from_fd(fd);
	close(fd);
	if (json_object_get_int(json_object_object_get(archive, "format")) != ARCHIVE_FORMAT)
		g_clear_pointer(&archive, json_object_put);
	return archive;
}

static size_t length_of(const struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static const char *text_at(const struct json_object *array, size_t index)
{
	return json_object_get_string(json_object_array_get_idx(array, index));
}

void archive_locate(const struct job_frame *frame, GArray *locations)
{
	struct stack_table *table = frame->module->table;
	g_autofree char *key = key_of(frame->module);
	g_autofree char *offset = g_strdup_printf("%" PRIx64, frame->offset);

	for (guint i = 0; i < table->archives->len; i++)
		g_ptr_array_add(table->archived, read_archive(table->archives->pdata[i]));
	g_ptr_array_set_size(table->archives, 0);

	for (guint i = 0; i < table->archived->len && !locations->len; i++) {
		struct json_object *modules =
			json_object_object_get(table->archived->pdata[i], "modules");
		struct json_object *stored =
			json_object_object_get(json_object_object_get(modules, key), offset);

		for (size_t j = 0; j < length_of(stored); j++) {
			struct json_object *entry = json_object_array_get_idx(stored, j);

			if (length_of(entry) != 3)
				continue;

			struct job_location location = {
				.function = text_at(entry, 0),
				.file = text_at(entry, 1),
				.line = (unsigned int)json_object_get_int(
					json_object_array_get_idx(entry, 2)),
			};

			g_array_append_val(locations, location);
		}
	}
}

static void add_frame(struct json_object *modules, struct job_frame *frame,
		      struct archive_counts *counts)
{
	unsigned int count;
	const struct job_location *location = job_frame_locations(frame, &count);

	counts->frames++;
	counts->named += location->function != NULL;
	counts->with_lines += location->line != 0;
	if (!location->function && !location->file)
		return;

	g_autofree char *key = key_of(frame->module);
	g_autofree char *offset = g_strdup_printf("%" PRIx64, frame->offset);
	struct json_object *module =
		json_object_object_get(modules, key) ?: json_add_object(modules, key);
	struct json_object *stored = json_add_array(module, offset);

	for (; count--; location++) {
		struct json_object *entry = json_add_array(stored, NULL);

		json_add_text(entry, NULL, location->function);
		json_add_text(entry, NULL, location->file);
		json_add_count(entry, NULL, location->line);
	}
}

bool archive_write(struct job *job, const char *directory, struct archive_counts *counts,
		   GError **error)
{
	struct json_object *archive = json_object_new_object();
	g_autofree char *run = g_strndup(job->run_id, LONGEST_RUN_NAME);
	g_autofree char *launch = g_strdup_printf("@%u", job->launch);
	GHashTableIter frames;

	json_add_count(archive, "format", ARCHIVE_FORMAT);

	struct json_object *modules = json_add_object(archive, "modules");

	g_hash_table_iter_init(&frames, job->stacks->frames);
	for (void *frame; g_hash_table_iter_next(&frames, &frame, NULL);)
		if (((struct job_frame *)frame)->module)
			add_frame(modules, frame, counts);
	mrt_make_file_name(run);

	g_autofree char *path =
		g_strdup_printf("%s/" SEARCH_ARCHIVE_PREFIX "%s%s" SEARCH_ARCHIVE_SUFFIX, directory,
				run, job->launch > 1 ? launch : "");
	const char *text = json_object_to_json_string_ext(archive, JSON_C_TO_STRING_NOSLASHESCAPE);
	bool ok = g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
					   error);

	json_object_put(archive);
	return ok;
}
