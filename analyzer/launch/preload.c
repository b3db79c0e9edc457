/* Finds libmrtrace.so and names it for the dynamic loader. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/launch.h"

#define LIBRARY "libmrtrace.so"
/* The loader splits LD_PRELOAD at the first two and expands the third. Nothing escapes them. */
#define SPECIAL " :$"

static char *find_directory(GError **error)
{
	/* Installed, in the build tree, and copied into one directory. */
	static const char *const places[] = { LIBDIR_FROM_BINDIR, "../lib", "." };
	g_autofree char *tool = g_file_read_link("/proc/self/exe", error);

	if (!tool)
		return NULL;

	g_autofree char *home = g_path_get_dirname(tool);

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *directory = g_canonicalize_filename(places[i], home);
		g_autofree char *library = g_build_filename(directory, LIBRARY, NULL);

		if (access(library, R_OK) == 0)
			return g_steal_pointer(&directory);
	}
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "cannot find %s/%s/" LIBRARY, home,
		    places[0]);
	return NULL;
}

/* A link to `directory` in a folder under `base` that nobody else can write to, or NULL. */
static char *link_under(const char *base, const char *directory)
{
	g_autofree char *folder = g_strdup_printf("%s/mrtrace-%u", base, geteuid());
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, directory, -1);
	g_autofree char *link = g_build_filename(folder, name, NULL);
	struct stat status;

	if (strpbrk(link, SPECIAL) || g_mkdir_with_parents(folder, 0700) ||
	    lstat(folder, &status) || status.st_uid != geteuid() || status.st_mode & 022)
		return NULL;
	if (symlink(directory, link) && errno != EEXIST)
		return NULL;
	return g_steal_pointer(&link);
}

char *preload_find(GError **error)
{
	g_autofree char *directory = find_directory(error);

	if (!directory)
		return NULL;
	if (!strpbrk(directory, SPECIAL))
		return g_build_filename(directory, LIBRARY, NULL);

	/* The home directory comes first, as a cluster's hosts usually share it. */
	const char *bases[] = { g_get_user_cache_dir(), g_get_tmp_dir(), "/tmp" };

	for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
		g_autofree char *link = link_under(bases[i], directory);

		if (link)
			return g_build_filename(link, LIBRARY, NULL);
	}
	g_set_error(
		error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
		"LD_PRELOAD cannot hold the space, colon or $ in %s, and no link to it could be made in %s",
		directory, bases[0]);
	return NULL;
}

/* Ours goes last, as AddressSanitizer wants to be first. A second copy would trace twice. */
static char *joined_preload(const char *existing, const char *library)
{
	g_auto(GStrv) entries = g_strsplit_set(existing, " :", -1);
	GString *joined = g_string_new(NULL);

	for (char **entry = entries; *entry; entry++) {
		g_autofree char *name = g_path_get_basename(*entry);

		if (**entry && !g_str_equal(name, LIBRARY))
			g_string_append_printf(joined, "%s:", *entry);
	}
	return g_string_free(g_string_append(joined, library), FALSE);
}

char *preload_keep(const char *variable, const char *value, const char *library)
{
	if (g_str_equal(variable, "LD_PRELOAD"))
		return joined_preload(value, library);
	/* The check guards ASan's malloc, which the library does not wrap. */
	if (g_str_equal(variable, "ASAN_OPTIONS"))
		return g_strjoin(":", "verify_asan_link_order=0", *value ? value : NULL, NULL);
	return g_strdup(value);
}
