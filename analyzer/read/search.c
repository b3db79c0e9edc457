#include "read/search.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/stream.h"
#include "util/file.h"
#include "util/text.h"

void search_init(struct search *search, GHashTable *known)
{
	*search = (struct search){
		.processes = g_ptr_array_new_with_free_func(g_free),
		.sessions = g_ptr_array_new_with_free_func(g_free),
		.archives = g_ptr_array_new_with_free_func(g_free),
		.unreadable = g_ptr_array_new_with_free_func(g_free),
		.known = known,
		.visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
}

void search_clear(struct search *search)
{
	g_ptr_array_unref(search->processes);
	g_ptr_array_unref(search->sessions);
	g_ptr_array_unref(search->archives);
	g_ptr_array_unref(search->unreadable);
	g_hash_table_unref(search->visited);
}

/* LTTng writes its metadata in packets; the shim writes plain text. */
static bool is_lttng_metadata(const char *path)
{
	int fd = file_open_regular(path);
	uint32_t magic = 0;

	if (fd < 0)
		return false;

	bool is_read = read(fd, &magic, sizeof(magic)) == sizeof(magic);

	close(fd);
	return is_read && magic == 0x75d11d57;
}

static bool is_first_visit(struct search *search, DIR *directory)
{
	struct stat status;

	return fstat(dirfd(directory), &status) == 0 &&
	       g_hash_table_add(search->visited,
				g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev,
						(uintmax_t)status.st_ino));
}

/* Returns 0 or the errno of opening `path`. */
static int visit(struct search *search, const char *path, unsigned int depth)
{
	g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);
	DIR *directory = opendir(path);
	GPtrArray *kind = NULL;

	if (!directory)
		return errno;

	bool is_new = is_first_visit(search, directory);

	for (struct dirent *entry; is_new && (entry = readdir(directory));) {
		const char *name = entry->d_name;

		if (++search->entries > SEARCH_MAX_ENTRIES)
			break;

		g_autofree char *child = g_build_filename(path, name, NULL);

		if (name[0] == '.' || g_hash_table_contains(search->known, child))
			continue;
		if (stream_segment_number(name) >= 0 && entry->d_type != DT_DIR)
			kind = search->processes;
		else if (g_str_equal(name, MRT_METADATA_FILE) && is_lttng_metadata(child))
			kind = search->sessions;
		else if (g_str_has_prefix(name, SEARCH_ARCHIVE_PREFIX) &&
			 g_str_has_suffix(name, SEARCH_ARCHIVE_SUFFIX))
			g_ptr_array_add(search->archives, g_steal_pointer(&child));
		else if (entry->d_type != DT_REG && depth < SEARCH_MAX_DEPTH)
			g_ptr_array_add(children, g_steal_pointer(&child));
	}
	closedir(directory);

	if (kind && !g_hash_table_contains(search->known, path))
		g_ptr_array_add(kind, g_strdup(path));
	for (guint i = 0; i < children->len && search->entries <= SEARCH_MAX_ENTRIES; i++) {
		const char *child = children->pdata[i];
		int error = visit(search, child, depth + 1);

		/* Only what is named like a process's directory is worth a word. */
		if (error == EACCES && g_pattern_match_simple("*-*-*", strrchr(child, '/')))
			g_ptr_array_add(search->unreadable,
					g_strdup_printf("%s: %s", child, g_strerror(error)));
	}
	return 0;
}

bool search_directory(struct search *search, const char *path, GError **error)
{
	int code = visit(search, path, 0);
	g_autofree char *name = text_printable(path);

	if (code)
		g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(code), "%s: %s",
			    name, g_strerror(code));
	else if (search->entries > SEARCH_MAX_ENTRIES)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
			    "%s holds more than %s files; name the trace directory itself", name,
			    text_count(SEARCH_MAX_ENTRIES).text);
	return !code && search->entries <= SEARCH_MAX_ENTRIES;
}
