#include "libraries.h"

#include <signal.h>
#include <string.h>

#include "exports.h"

/* A signal handler that takes the loader's lock would hang if it interrupted the taking of it. */
int mrt_libraries_each(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int result = dl_iterate_phdr(visit, context);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return result;
}

static int holds(struct dl_phdr_info *object, size_t size, void *address)
{
	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_LOAD &&
		    (uintptr_t)address - object->dlpi_addr - object->dlpi_phdr[i].p_vaddr <
			    object->dlpi_phdr[i].p_memsz)
			return 1;
	return 0;
}

bool mrt_libraries_hold(const void *address)
{
	return mrt_libraries_each(holds, (void *)address);
}

struct search {
	const char *name;
	const void *beside;
	bool is_past_shim;
	struct mrt_definitions found;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct search *search = context;
	struct mrt_exports exports;

	if (!search->is_past_shim) {
		search->is_past_shim = holds(object, size, search_object);
		return 0;
	}

	void *function = mrt_exports_open_object(&exports, object)
				 ? mrt_exports_find(&exports, search->name)
				 : NULL;

	if (function && !search->found.count++)
		search->found.first = function;
	if (function && holds(object, size, (void *)search->beside))
		search->found.beside = function;
	return 0;
}

struct mrt_definitions mrt_libraries_find(const char *name, const void *beside)
{
	struct search search = { .name = name, .beside = beside };

	mrt_libraries_each(search_object, &search);
	return search.found;
}

struct wanted_path {
	const char *stem;
	char *path;
	size_t size;
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *context)
{
	const struct wanted_path *wanted = context;
	const char *name = basename(object->dlpi_name);
	size_t length = strlen(wanted->stem);

	(void)size;
	// NOLINTNEXTLINE(bugprone-not-null-terminated-result): a prefix is compared
	if (strncmp(name, wanted->stem, length) != 0 || strlen(object->dlpi_name) >= wanted->size)
		return 0;
	/* A wheel's private copy is named like libibverbs-5a0c8e1f.so.1; libnccl-net.so is not. */
	if (name[length] == '-' && strspn(name + length + 1, "0123456789abcdef") == 8)
		length += 1 + 8;
	if (strncmp(name + length, ".so", 3) != 0)
		return 0;
	memcpy(wanted->path, object->dlpi_name, strlen(object->dlpi_name) + 1);
	return 1;
}

bool mrt_libraries_path(const char *stem, char *path, size_t size)
{
	return mrt_libraries_each(copy_path, &(struct wanted_path){ stem, path, size });
}
