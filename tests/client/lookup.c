/* Questions to the loader, whose answers the shim must leave as they are. */
#include <dlfcn.h>

#include "client.h"

static void *loaded;
static void *(*lookup_from_library)(void *handle, const char *name, const char *version);

/* load=PATH[:flags=RTLD_*]; without a path, the program itself. */
static int load(struct state *state, struct step *step)
{
	loaded = dlopen(*step->value ? step->value : NULL,
			RTLD_NOW | (int)step_number(step, "flags", RTLD_LOCAL));
	return loaded ? 0 : ENOENT;
}

/* Later lookups are made by the library loaded last, a copy of libnext.so. */
static int look_from_library(struct state *state, struct step *step)
{
	lookup_from_library = dlsym(loaded, "lookup");
	return lookup_from_library ? 0 : ENOENT;
}

/* next=, default= or symbol=NAME[@VERSION]. Where a wrapped function lies is the shim's affair. */
static int look_up(struct state *state, struct step *step)
{
	void *handle = *step->name == 'n' ? RTLD_NEXT : *step->name == 'd' ? RTLD_DEFAULT : loaded;
	char *version = step->value, *name = strsep(&version, "@");
	const char *where = "found";
	Dl_info module;
	void *address;

	if (lookup_from_library)
		address = lookup_from_library(handle, name, version);
	else
		address = version ? dlvsym(handle, name, version) : dlsym(handle, name);
	if (!address)
		where = "missing";
	else if (step_number(step, "where", 0) && dladdr(address, &module))
		where = basename(module.dli_fname);
	step_say(step, "%s %s", name, where);
	return 0;
}

static int print_error(struct state *state, struct step *step)
{
	step_say(step, "%s", dlerror() ?: "none");
	return 0;
}

const struct action lookup_actions[] = {
	{ "load", load },
	{ "from-library", look_from_library },
	{ "next", look_up },
	{ "default", look_up },
	{ "symbol", look_up },
	{ "dlerror", print_error },
	{ 0 },
};
