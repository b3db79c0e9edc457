#include "symbols/files.h"

#include <elfutils/libdwelf.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

#define DEBUG_ROOT "/usr/lib/debug"

static bool is_module(const struct job_module *module, Elf *elf, int fd)
{
	const uint8_t *id;
	ssize_t size = dwelf_elf_gnu_build_id(elf, (const void **)&id);
	g_autoptr(GString) hex = g_string_new(NULL);
	struct stat status;

	for (ssize_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", id[i]);
	if (hex->len || *module->build_id)
		return g_str_equal(hex->str, module->build_id);
	/* Unlike the time of modification, this one cannot be carried over from another file. */
	return fstat(fd, &status) == 0 &&
	       (uint64_t)status.st_ctim.tv_sec * 1000000000 + (uint64_t)status.st_ctim.tv_nsec <
		       module->loaded;
}

static G_GNUC_PRINTF(2, 3) Elf *try_path(const struct job_module *module, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	int fd = file_open_regular(path);

	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);

	if (elf && (elf_kind(elf) != ELF_K_ELF || !is_module(module, elf, fd) ||
		    elf_cntl(elf, ELF_C_FDREAD) != 0))
		g_clear_pointer(&elf, elf_end);
	close(fd);
	return elf;
}

Elf *files_open_module(const struct job_module *module, const char *sysroot)
{
	g_autofree char *name = g_path_get_basename(module->file);
	Elf *elf = NULL;

	if (sysroot && *module->build_id)
		elf = try_path(module, "%s/%s", sysroot, module->file)
			      ?: try_path(module, "%s/%s", sysroot, name);
	return elf ?: try_path(module, "%s", module->file);
}

/* The places that gdb knows, under one root. */
static Elf *try_root(const struct job_module *module, const char *root, const char *name)
{
	g_autofree char *directory = g_path_get_dirname(module->file);
	const char *id = module->build_id;

	return try_path(module, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, id, id + 2) ?:
	       try_path(module, "%s/%s/%s", root, directory, name) ?:
	       try_path(module, "%s/%s/.debug/%s", root, directory, name) ?:
	       try_path(module, "%s" DEBUG_ROOT "/%s/%s", root, directory, name);
}

Elf *files_open_debug(const struct job_module *module, const char *sysroot, Elf *own)
{
	g_autofree char *base = g_path_get_basename(module->file);
	g_autofree char *usual = g_strconcat(base, ".debug", NULL);
	const char *id = module->build_id;
	GElf_Word checksum;
	const char *name = (own ? dwelf_elf_gnu_debuglink(own, &checksum) : NULL) ?: usual;
	Elf *elf = NULL;

	if (strlen(id) < 3)
		return NULL;
	if (sysroot)
		elf = try_root(module, sysroot, name) ?:
		      try_path(module, "%s/.build-id/%.2s/%s.debug", sysroot, id, id + 2) ?:
		      try_path(module, "%s/%s", sysroot, name);
	return elf ?: try_root(module, "", name);
}
