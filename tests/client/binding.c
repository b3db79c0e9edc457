/* The ways in which real clients reach the libraries. */
#include <dlfcn.h>

#include "client.h"
#include "functions.h"

enum library { VERBS, MLX5, GDRAPI, CUDA };

static struct {
	char path[256];
	void *handle;
} libraries[] = {
	[VERBS] = { "libibverbs.so.1" },
	[MLX5] = { "libmlx5.so.1" },
	[GDRAPI] = { "libgdrapi.so.2" },
	[CUDA] = { "libcuda.so.1" },
};

#define ROW(library, symbol, version, function) { library, #symbol, version },
#define CUDA_ROW(name, suffix, ...) { CUDA, #name #suffix },
static struct function {
	enum library library;
	const char *name, *version;
	void *_Atomic address;
} functions[] = { CLIENT_FUNCTIONS(ROW) CUDA_FUNCTIONS(CUDA_ROW) };

static void *load(const char *path, int flags)
{
	void *handle = dlopen(path, RTLD_NOW | flags);

	if (!handle)
		die("dlopen", dlerror());
	return handle;
}

static void *library_of(const struct function *function, int flags)
{
	void *handle = load(libraries[function->library].path, flags);

	/* One reference is kept, so that `unload` can drop the last. */
	if (__atomic_exchange_n(&libraries[function->library].handle, handle, __ATOMIC_ACQ_REL) ==
	    handle)
		dlclose(handle);
	return handle;
}

/* As NVSHMEM and MSCCL++ do. */
static void *by_dlsym(const struct function *function)
{
	return dlsym(library_of(function, RTLD_LOCAL), function->name);
}

/* As NCCL does: versions where there are any, and the driver's own table for its export call. */
static void *by_dlvsym(const struct function *function)
{
	void *address;

	if (function->version)
		return dlvsym(library_of(function, RTLD_LOCAL), function->name, function->version);
	if (strcmp(function->name, "cuMemGetHandleForAddressRange") != 0)
		return by_dlsym(function);
	CALL(cuGetProcAddress_v2)(function->name, &address, 12000, 0, NULL);
	return address;
}

static void *by_default(const struct function *function)
{
	library_of(function, RTLD_GLOBAL);
	return dlsym(RTLD_DEFAULT, function->name);
}

static void *from_plugin(const struct function *function, int flags)
{
	typeof(imported_function) *find =
		dlsym(load("libclient-plugin.so", flags), "imported_function");

	return find(function->name);
}

/* As UCX does. */
static void *by_plugin(const struct function *function)
{
	return from_plugin(function, RTLD_LOCAL);
}

static void *by_deepbind(const struct function *function)
{
	return from_plugin(function, RTLD_DEEPBIND);
}

#ifdef LINKED
static void *by_link(const struct function *function)
{
	return imported_function(function->name);
}
#endif

/* The first is the default. */
static const struct binding {
	const char *name;
	void *(*find)(const struct function *function);
} bindings[] = {
#ifdef LINKED
	{ "link", by_link },
#endif
	{ "dlvsym", by_dlvsym }, { "dlsym", by_dlsym },	      { "default", by_default },
	{ "plugin", by_plugin }, { "deepbind", by_deepbind },
};
static const struct binding *binding = bindings;

void *binding_try(const char *name)
{
	for (struct function *row = functions; row < functions + MRT_COUNT_OF(functions); row++) {
		if (!strcmp(name, row->name)) {
			if (!row->address)
				row->address = binding->find(row);
			return row->address;
		}
	}
	die(name, "not a function that the client knows");
}

void *binding_find(const char *name)
{
	void *address = binding_try(name);

	if (!address)
		die(name, "the library lacks it");
	return address;
}

static void forget_addresses(void)
{
	for (size_t i = 0; i < MRT_COUNT_OF(functions); i++)
		functions[i].address = NULL;
}

static int choose_binding(struct state *state, struct step *step)
{
	forget_addresses();
	for (binding = bindings; binding < bindings + MRT_COUNT_OF(bindings); binding++)
		if (!strcmp(binding->name, step->value))
			return 0;
	die(step->text, "no such binding");
}

static int choose_library(struct state *state, struct step *step)
{
	memcpy(libraries[VERBS].path, step->value, sizeof(step->value));
	state->pd = NULL;
	forget_addresses();
	return 0;
}

static int unload(struct state *state, struct step *step)
{
	dlclose(libraries[VERBS].handle);
	libraries[VERBS].handle = NULL;
	state->pd = NULL;
	forget_addresses();
	step_say(step, dlopen(libraries[VERBS].path, RTLD_NOW | RTLD_NOLOAD) ? "kept" : "gone");
	return 0;
}

static int has(struct state *state, struct step *step)
{
	step_say(step, "%s %s", step->value, binding_try(step->value) ? "yes" : "no");
	return 0;
}

const struct action binding_actions[] = {
	{ "bind", choose_binding },
	{ "library", choose_library },
	{ "unload", unload },
	{ "has", has },
	{ 0 },
};
