/* The libraries that the process has loaded. All of these need the lock. */
#ifndef SHIM_BINDING_LIBRARIES_H
#define SHIM_BINDING_LIBRARIES_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* dl_iterate_phdr. It takes the loader's lock, so it is for the time after a change. */
int mrt_libraries_each(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context);

/* A number that changes, and is never 0, whenever a library is loaded or unloaded. */
uint64_t mrt_libraries_epoch(void);

struct mrt_definitions {
	unsigned int count;
	void *first;
	void *beside; /* the one in the object that holds a given address */
};

/* The definitions of a function in the objects after the shim, RTLD_LOCAL ones too. */
struct mrt_definitions mrt_libraries_find(const char *name, const void *beside);

bool mrt_libraries_hold(const void *address);

/* Copies the path of the first library named `stem`.so, whatever its version. */
bool mrt_libraries_path(const char *stem, char *path, size_t size);

#endif
