/* The code that is loaded now (objects), and its names in the trace (modules). */
#ifndef SHIM_STACK_MODULES_H
#define SHIM_STACK_MODULES_H

#include <link.h>
#include <stdbool.h>

#include "stack.h"

struct mrt_object {
	uintptr_t code_start;
	uintptr_t code_end;
	struct mrt_object *next;
	struct dl_phdr_info loaded;
	const void *unwind_index; /* or NULL */
	bool is_shim;
	uint16_t module;    /* 0 until a frame lies in it */
	void *symbol_index; /* a block of the heap, or NULL */
	size_t symbol_index_size;
};

/* Catches up with the loader. True if anything was unloaded: then all objects are new. */
bool mrt_objects_update(void);

/* The object that has code at an address, or NULL. */
struct mrt_object *mrt_object_at(uintptr_t address);

/* The frame of a return address into the object. */
uint64_t mrt_object_frame(struct mrt_object *object, uintptr_t pc);

/* The absolute path of the object's file, if it has one. Valid until the next call. */
const char *mrt_object_path(const struct mrt_object *object);

#endif
