/*
 * The loader has no name for the program, and for a library the name that it was opened by, which
 * may be relative to a directory that the program has since left. The kernel knows both files.
 * System calls are made directly because libc's wrappers are cancellation points.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "modules.h"

/* A line of /proc/self/maps, or a path. */
static char text[MRT_MAX_TEXT + 128];

static bool line_covers(const char *line, uintptr_t address)
{
	char *dash;

	return strtoul(line, &dash, 16) <= address && address < strtoul(dash + 1, NULL, 16);
}

static char *mapped_file(uintptr_t address)
{
	static char block[1024];
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	size_t length = 0;
	bool found = false;

	if (fd < 0)
		return NULL;
	for (long size; !found && (size = syscall(SYS_read, fd, block, sizeof(block))) > 0;) {
		for (long i = 0; !found && i < size; i++) {
			if (block[i] == '\n') {
				text[length] = '\0';
				length = 0;
				found = line_covers(text, address);
			} else if (length < sizeof(text) - 1) {
				text[length++] = block[i];
			}
		}
	}
	syscall(SYS_close, fd);
	return found ? strchr(text, '/') : NULL;
}

static char *program_file(void)
{
	ssize_t length = readlink("/proc/self/exe", text, sizeof(text) - 1);

	if (length <= 0)
		return NULL;
	text[length] = '\0';
	return text;
}

static const char *without_deleted_mark(char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path);

	if (length >= sizeof(mark) && !strcmp(path + length - strlen(mark), mark))
		path[length - strlen(mark)] = '\0';
	return path;
}

/* The best guess without /proc or a free descriptor. */
static const char *in_working_directory(const char *name)
{
	long size = *name == '/' ? 0 : syscall(SYS_getcwd, text, sizeof(text));

	if (size <= 0 || (size_t)size + strlen(name) >= sizeof(text))
		return name;
	text[size - 1] = '/';
	memcpy(text + size, name, strlen(name) + 1);
	return text;
}

const char *mrt_object_path(const struct mrt_object *object)
{
	const char *name = object->loaded.dlpi_name;
	uintptr_t vdso = getauxval(AT_SYSINFO_EHDR);

	if (*name == '/' || (vdso && object->loaded.dlpi_addr == vdso))
		return name;

	/* AT_BASE is 0 under `ld.so PROGRAM`, where the kernel takes the loader for the program. */
	char *path =
		!*name && getauxval(AT_BASE) ? program_file() : mapped_file(object->code_start);

	if (path)
		return without_deleted_mark(path);
	return in_working_directory(*name ? name : (const char *)getauxval(AT_EXECFN));
}
