/*
 * The shim's memory. It comes straight from the kernel, far from the program's mappings: malloc
 * and mmap may be hooked, and would fill a range that the program has just unmapped.
 * Callers hold the shim's lock.
 */
#ifndef SHIM_BASE_HEAP_H
#define SHIM_BASE_HEAP_H

#include <stddef.h>
#include <stdint.h>

/* Zeroed and aligned for any scalar, or NULL. */
void *mrt_alloc(size_t size);
/* The same, not zeroed. */
void *mrt_alloc_dirty(size_t size);
/* `size` is what was asked of mrt_alloc. NULL is ignored. */
void mrt_free(void *block, size_t size);
/* A copy that is freed by its size, or NULL. */
void *mrt_copy(const void *bytes, size_t size);

/* An address to pass to mmap as a hint for `size` bytes. */
uintptr_t mrt_far_address(size_t size);

#endif
