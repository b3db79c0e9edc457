/* A sanitizer calls dlsym and dlerror while it starts: their paths here call nothing in libc. */
#include "loader.h"

#include <dlfcn.h>
#include <string.h>

#include "exports.h"

/*
 * dlerror's text cannot be set, but it quotes the name of a symbol that was not found. To bring an
 * error back we look up this mark followed by its text, and our dlerror gives what follows the
 * mark.
 */
#define RESTORED_MARK '\001'

static const struct link_map *own_object(void)
{
	const struct link_map *object = _r_debug.r_map;

	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

static void *export_of(const struct link_map *object, const char *name)
{
	struct mrt_exports exports;

	return object && mrt_exports_open(&exports, object->l_addr, object->l_ld)
		       ? mrt_exports_find(&exports, name)
		       : NULL;
}

/* The list needs no lock this far: libc is among the objects that are never unloaded. */
static void *first_export_from(const struct link_map *object, const char *name)
{
	void *function = NULL;

	for (; object && !function; object = object->l_next)
		if (object->l_ld != _DYNAMIC)
			function = export_of(object, name);
	return function;
}

void *mrt_next_in_libc(void **cache, const char *name)
{
	void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

	if (function)
		return function;
	function = first_export_from(own_object(), name);
	/* libc comes first if it was preloaded too, or the shim was loaded with dlopen. */
	if (!function)
		function = first_export_from(_r_debug.r_map, name);
	__atomic_store_n(cache, function, __ATOMIC_RELAXED);
	return function;
}

void *mrt_real_lookup_function(bool versioned)
{
	static void *real[2];

	return mrt_next_in_libc(&real[versioned], versioned ? "dlvsym" : "dlsym");
}

void *mrt_real_lookup(void *handle, const char *name, const char *version)
{
	__typeof__(dlsym) *real_dlsym = mrt_real_lookup_function(false);
	__typeof__(dlvsym) *real_dlvsym = mrt_real_lookup_function(true);

	return version ? real_dlvsym(handle, name, version) : real_dlsym(handle, name);
}

void *mrt_real_dlsym(void *handle, const char *name)
{
	return mrt_real_lookup(handle, name, NULL);
}

void *mrt_own_export(const char *name)
{
	return export_of(own_object(), name);
}

bool mrt_precedes_shim(const void *address)
{
	struct link_map *holder = NULL;
	Dl_info info;

	dladdr1(address, &info, (void **)&holder, RTLD_DL_LINKMAP);
	for (const struct link_map *object = own_object(); object; object = object->l_prev)
		if (object == holder)
			return true;
	return false;
}

MRT_EXPORT char *dlerror(void)
{
	static void *cache;
	__typeof__(dlerror) *real = mrt_next_in_libc(&cache, "dlerror");
	char *text = real();

	for (char *c = text; c && *c; c++)
		if (*c == RESTORED_MARK)
			return c + 1;
	return text;
}

void mrt_dlerror_save(struct mrt_dlerror *saved)
{
	const char *text = dlerror();

	saved->text[0] = 0;
	if (text)
		strncat(saved->text, text, sizeof(saved->text) - 1);
}

void mrt_dlerror_restore(struct mrt_dlerror *saved)
{
	dlerror();
	if (!saved->text[0])
		return;
	memmove(saved->text + 1, saved->text, sizeof(saved->text) - 2);
	saved->text[0] = RESTORED_MARK;
	saved->text[sizeof(saved->text) - 1] = 0;
	mrt_real_dlsym(RTLD_NEXT, saved->text);
}
