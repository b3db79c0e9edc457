/* The dynamic loader's own functions, and a way to use them that the program does not notice. */
#ifndef SHIM_BINDING_LOADER_H
#define SHIM_BINDING_LOADER_H

#include <stdbool.h>

#define MRT_EXPORT __attribute__((visibility("default")))

/*
 * The next definition of a libc function that the shim wraps, remembered in `*cache`. Safe at any
 * time, also before constructors and while a sanitizer starts.
 */
void *mrt_next_in_libc(void **cache, const char *name);

/* The real dlsym, or dlvsym if there is a version. RTLD_NEXT is relative to the shim. */
void *mrt_real_lookup(void *handle, const char *name, const char *version);
void *mrt_real_dlsym(void *handle, const char *name);
void *mrt_real_lookup_function(bool versioned);

/* The shim's own export of that name, or NULL. */
void *mrt_own_export(const char *name);

/* Whether the object that holds `address` was loaded ahead of the shim. */
bool mrt_precedes_shim(const void *address);

/* What dlerror would have told the program, kept while the shim uses the loader. */
struct mrt_dlerror {
	char text[512]; /* empty if there was none */
};

void mrt_dlerror_save(struct mrt_dlerror *saved);
/* Makes this the text that dlerror gives next. */
void mrt_dlerror_restore(struct mrt_dlerror *saved);

#endif
