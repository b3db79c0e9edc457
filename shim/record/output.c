#include "output.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>

#include "shim/base/heap.h"
#include "shim/base/lock.h"
#include "shim/base/warn.h"
#include "shim/binding/loader.h"

struct mrt_output mrt_output;

/* The C locale needs no catalogue to be loaded, and no memory. */
static void complain(int error)
{
	MRT_WARN_ONCE("cannot write the trace in %s: %s. The job goes on", mrt_process.directory,
		      error == ELOOP ? "it is a link that someone else may have made"
				     : strerror_l(error, newlocale(LC_ALL_MASK, "C", NULL)));
}

void mrt_output_start(void)
{
	static struct mrt_file_options options = { .parent = mrt_process.directory,
						   .time = &mrt_output.time,
						   .complain = complain };

	if (!(mrt_process.settings.outputs & MRT_OUTPUT_FILE))
		return;
	options.is_parent_chosen = mrt_process.is_directory_chosen;
	options.max_size = mrt_process.settings.max_size;
	if (!options.address)
		options.address = mrt_far_address(MRT_MAX_PACKET);
	snprintf(options.name, sizeof(options.name), "%s-%" PRIu32 "-%08" PRIx32, mrt_process.host,
		 mrt_process.event.pid, (uint32_t)mrt_process.event.id);
	mrt_make_file_name(options.name);
	mrt_file_start(&options);
}

static const struct mrt_provider *load_provider(void)
{
	static char path[PATH_MAX];
	Dl_info shim = { .dli_fname = "" };

	dladdr(&mrt_output, &shim);
	snprintf(path, sizeof(path), "%.*s" MRT_PROVIDER_FILE,
		 (int)(basename(shim.dli_fname) - shim.dli_fname), shim.dli_fname);

	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	const struct mrt_provider *provider =
		library ? mrt_real_dlsym(library, MRT_PROVIDER_SYMBOL) : NULL;

	if (provider && !strcmp(provider->version, MRT_VERSION))
		return provider;
	mrt_warn("LTTng gets no events: %s",
		 provider ? MRT_PROVIDER_FILE " is of another version" : dlerror());
	return NULL;
}

/* Threads that come meanwhile do not wait: the session gets their calls with its checkpoint. */
void mrt_output_load_provider(void)
{
	static bool is_tried;

	if (!(mrt_process.settings.outputs & MRT_OUTPUT_LTTNG) ||
	    __atomic_exchange_n(&is_tried, true, __ATOMIC_RELAXED))
		return;

	struct mrt_dlerror error;

	mrt_dlerror_save(&error);

	const struct mrt_provider *provider = load_provider();

	mrt_dlerror_restore(&error);
	mrt_lock();
	mrt_output.provider = provider;
	mrt_unlock();
}
