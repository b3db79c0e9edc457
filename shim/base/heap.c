#include "heap.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mrtrace/inlining.h"

enum {
	GRAIN = 16,
	LARGEST_POOLED = 8 << 10,
	CHUNK = 256 << 10,
	LARGEST_PAGE = 64 << 10,
};

struct free_block {
	struct free_block *next;
};

static struct free_block *free_lists[LARGEST_POOLED / GRAIN + 1];
static uint8_t *chunk;
static size_t chunk_left;

static size_t round_up(size_t size, size_t step)
{
	return (size + step - 1) & ~(step - 1);
}

/*
 * A third of our own address is far below where the kernel places mappings and far above the heap,
 * whatever the width of an address. If something is there after all, the kernel ignores the hint.
 */
uintptr_t mrt_far_address(size_t size)
{
	static uintptr_t next;

	if (!next)
		next = round_up((uintptr_t)&next / 3, LARGEST_PAGE);

	uintptr_t address = next;

	next += round_up(size, LARGEST_PAGE);
	return address;
}

static MRT_SELDOM void *map_pages(size_t size)
{
	void *pages = (void *)syscall(SYS_mmap, mrt_far_address(size), size, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);

	return pages == MAP_FAILED ? NULL : pages;
}

void *mrt_alloc_dirty(size_t size)
{
	if (size > LARGEST_POOLED)
		return map_pages(size);
	size = round_up(size ? size : 1, GRAIN);

	struct free_block *block = free_lists[size / GRAIN];

	if (block) {
		free_lists[size / GRAIN] = block->next;
		return block;
	}
	if (chunk_left < size) {
		chunk = map_pages(CHUNK);
		chunk_left = chunk ? CHUNK : 0;
		if (!chunk)
			return NULL;
	}
	chunk += size;
	chunk_left -= size;
	return chunk - size;
}

void *mrt_alloc(size_t size)
{
	void *block = mrt_alloc_dirty(size);

	return block && size <= LARGEST_POOLED ? memset(block, 0, size) : block;
}

void mrt_free(void *block, size_t size)
{
	if (!block)
		return;
	if (size > LARGEST_POOLED) {
		syscall(SYS_munmap, block, size);
		return;
	}

	struct free_block **list = &free_lists[round_up(size ? size : 1, GRAIN) / GRAIN];

	((struct free_block *)block)->next = *list;
	*list = block;
}

void *mrt_copy(const void *bytes, size_t size)
{
	void *copy = mrt_alloc_dirty(size);

	return copy ? memcpy(copy, bytes, size) : NULL;
}
