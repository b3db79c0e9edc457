#include "survey.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "mrtrace/text.h"
#include "process.h"
#include "shim/base/lock.h"
#include "shim/binding/libraries.h"
#include "shim/binding/loader.h"
#include "shim/cuda.h"

enum { PATH_SIZE = 512, VERSION_SIZE = 64 };

static void ask_nccl(void *function, char *version)
{
	int code = 0;

	if (((int (*)(int *))function)(&code) != 0)
		return;

	int major = code < 10000 ? 1000 : 10000; /* the scale changed with 2.9 */

	snprintf(version, VERSION_SIZE, "%d.%d.%d", code / major, code % major / 100, code % 100);
}

static void ask_ucx(void *function, char *version)
{
	snprintf(version, VERSION_SIZE, "%s", ((const char *(*)(void))function)());
}

static void ask_fabric(void *function, char *version)
{
	uint32_t code = ((uint32_t(*)(void))function)();

	snprintf(version, VERSION_SIZE, "%u.%u", code >> 16, code & 0xffff);
}

/* Without a function to ask, the version is the end of the file's name: libibverbs.so.1.14.44.0. */
static const struct library {
	const char *stem;
	const char *version_function;
	void (*ask)(void *function, char *version);
	void (*adopt)(void *handle); /* keeps the handle */
} libraries[] = {
	{ .stem = "libibverbs" },
	{ .stem = "libmlx5" },
	{ .stem = "libgdrapi" },
	{ .stem = "libcuda", .adopt = mrt_cuda_adopt },
	{ .stem = "libnccl", .version_function = "ncclGetVersion", .ask = ask_nccl },
	{ .stem = "libucp", .version_function = "ucp_get_version_string", .ask = ask_ucx },
	{ .stem = "libuct" },
	{ .stem = "libuct_cuda" },
	{ .stem = "libfabric", .version_function = "fi_version", .ask = ask_fabric },
	{ .stem = "libmpi" },
	{ .stem = "libmpich" },
	{ .stem = "libnvshmem_host" },
};

static bool is_noted[MRT_COUNT_OF(libraries)];

static void version_from_file_name(char *path, char *version)
{
	char target[PATH_SIZE];
	ssize_t length;

	for (int links = 0; links < 4 && (length = readlink(path, target, PATH_SIZE - 1)) > 0;
	     links++) {
		char *name = target[0] == '/' ? path : basename(path);

		snprintf(name, (size_t)(path + PATH_SIZE - name), "%.*s", (int)length, target);
	}

	const char *suffix = strstr(basename(path), ".so.");

	snprintf(version, VERSION_SIZE, "%s", suffix ? suffix + strlen(".so.") : "");
}

/* The loader frees the text that dlerror last gave the program, so it is used only if need be. */
static void consult(const struct library *library, const char *path, char *version)
{
	struct mrt_dlerror error;

	mrt_dlerror_save(&error);

	/* This waits for a thread that is still loading the library, and keeps it while we ask. */
	void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	void *function =
		handle && library->ask ? mrt_real_dlsym(handle, library->version_function) : NULL;

	if (function)
		library->ask(function, version);
	if (handle && library->adopt)
		library->adopt(handle);
	else if (handle)
		dlclose(handle);
	mrt_dlerror_restore(&error);
}

static void note(const struct library *library, char *path)
{
	char version[VERSION_SIZE] = "";
	char text[2 * VERSION_SIZE];

	if (library->ask || library->adopt)
		consult(library, path, version);
	if (!version[0])
		version_from_file_name(path, version);
	snprintf(text, sizeof(text), "%s=%s", library->stem, version);

	mrt_lock();
	if (!is_noted[library - libraries])
		mrt_process_note(MRT_PROPERTY_LIBRARY, text);
	is_noted[library - libraries] = true;
	mrt_unlock();
}

void mrt_survey_libraries(void)
{
	char path[PATH_SIZE];

	for (size_t i = 0; i < MRT_COUNT_OF(libraries); i++) {
		mrt_lock();

		bool is_new =
			!is_noted[i] && mrt_libraries_path(libraries[i].stem, path, sizeof(path));

		mrt_unlock();
		if (is_new)
			note(&libraries[i], path);
	}
}
