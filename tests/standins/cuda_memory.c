/* libcuda's memory. As with the real driver, the CPU sees device memory as PROT_NONE. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver.h"

enum kind { NONE, DEVICE, VMM, POOL, MANAGED, HOST, REGISTERED, HOST_VMM, RESERVED };

struct block {
	struct block *next;
	enum kind kind;
	char *base;
	size_t size;
	int *context;
	int ordinal;
	bool rdma_capable;
	uint64_t id;
};

/* The newest first, so that a mapping hides the reservation that holds it. */
static struct block *blocks;
static uint64_t last_id;
static char *_Atomic last_freed;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct block find(const char *addr, bool reservation)
{
	struct block found = { .ordinal = -2 };

	pthread_mutex_lock(&lock);
	for (struct block *block = blocks; block && !found.kind; block = block->next)
		if ((block->kind == RESERVED) == reservation &&
		    (uintptr_t)addr - (uintptr_t)block->base < block->size)
			found = *block;
	pthread_mutex_unlock(&lock);
	return found;
}

static int add(struct block block)
{
	struct block *kept = malloc(sizeof(*kept));

	block.rdma_capable &= !option(GPU, "no-gpudirect");
	pthread_mutex_lock(&lock);
	block.id = ++last_id;
	block.next = blocks;
	*kept = block;
	blocks = kept;
	pthread_mutex_unlock(&lock);
	return 0;
}

/* Forgets the newest block that starts at `base`, and returns its size. */
static size_t forget(void *base)
{
	size_t size = 0;

	pthread_mutex_lock(&lock);
	for (struct block **link = &blocks, *block; (block = *link); link = &block->next) {
		if (block->base == base) {
			size = block->size;
			*link = block->next;
			free(block);
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	return size;
}

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static int check_context(void)
{
	if (!driver_ready())
		return CUDA_NOT_INITIALIZED;
	return driver_context() ? 0 : CUDA_INVALID_CONTEXT;
}

/*
 * The address freed last comes back, as it does on a GPU. It has to be asked for: the hole that it
 * left may be too small for a mapping with room to align it.
 */
static char *map_granules(size_t size, int protection)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	char *freed = atomic_exchange(&last_freed, NULL);
	char *start, *base;

	if (freed && (start = mmap(freed, size, protection, flags, -1, 0)) != MAP_FAILED) {
		if (start == freed)
			return start;
		munmap(start, size);
	}
	start = mmap(NULL, size + CUDA_GRANULE, protection, flags, -1, 0);
	if (start == MAP_FAILED)
		return NULL;
	base = (char *)round_up((uintptr_t)start, CUDA_GRANULE);
	munmap(start, base - start);
	munmap(base + size, start + CUDA_GRANULE - base);
	return base;
}

static int allocate(void **addr, size_t size, enum kind kind)
{
	int protection = kind == MANAGED || kind == HOST ? PROT_READ | PROT_WRITE : PROT_NONE;
	int error = check_context();
	char *base;

	if (error || !size)
		return error ?: CUDA_INVALID_VALUE;
	*addr = base = map_granules(round_up(size, CUDA_GRANULE), protection);
	if (!base)
		return CUDA_OUT_OF_MEMORY;
	return add((struct block){ .kind = kind,
				   .base = base,
				   .size = size,
				   .context = kind == POOL ? NULL : driver_context(),
				   .ordinal = *driver_context(),
				   .rdma_capable = kind == DEVICE });
}

int cuMemAlloc_v2(void **addr, size_t size)
{
	return allocate(addr, size, DEVICE);
}

int cuMemAllocAsync(void **addr, size_t size, void *stream)
{
	return allocate(addr, size, POOL);
}

int cuMemAllocManaged(void **addr, size_t size, unsigned int flags)
{
	return allocate(addr, size, MANAGED);
}

int cuMemHostAlloc(void **addr, size_t size, unsigned int flags)
{
	return allocate(addr, size, HOST);
}

int cuMemAddressReserve(void **addr, size_t size, size_t alignment, void *hint, uint64_t flags)
{
	return allocate(addr, size, RESERVED);
}

int cuMemFree_v2(void *addr)
{
	if (munmap(addr, round_up(forget(addr), CUDA_GRANULE)))
		return CUDA_INVALID_VALUE;
	last_freed = addr;
	return 0;
}

int cuMemFreeHost(void *addr)
{
	return cuMemFree_v2(addr);
}

int cuMemAddressFree(void *addr, size_t size)
{
	return cuMemFree_v2(addr);
}

int cuMemHostRegister_v2(void *addr, size_t size, unsigned int flags)
{
	return check_context()
		       ?: add((struct block){ .kind = REGISTERED,
					      .base = addr,
					      .size = size,
					      .context = driver_context(),
					      .ordinal = *driver_context() });
}

int cuMemHostUnregister(void *addr)
{
	return forget(addr) ? 0 : CUDA_INVALID_VALUE;
}

/* A handle is the block that mapping it will add. */
int cuMemCreate(void **handle, size_t size, const struct cuda_allocation_properties *properties,
		uint64_t flags)
{
	struct block block = { .size = size,
			       .ordinal = properties->location.id,
			       .kind = properties->location.type == CUDA_LOCATION_DEVICE ? VMM
											 : HOST_VMM,
			       .rdma_capable = properties->rdma_capable };

	if (!size || size % CUDA_GRANULE)
		return CUDA_INVALID_VALUE;
	*handle = memcpy(malloc(sizeof(block)), &block, sizeof(block));
	return 0;
}

int cuMemRetainAllocationHandle(void **handle, void *addr)
{
	struct block block = find(addr, false);

	if (block.kind != VMM && block.kind != HOST_VMM)
		return CUDA_INVALID_VALUE;
	*handle = memcpy(malloc(sizeof(block)), &block, sizeof(block));
	return 0;
}

int cuMemGetAllocationPropertiesFromHandle(struct cuda_allocation_properties *properties,
					   void *handle)
{
	const struct block *block = handle;

	*properties = (struct cuda_allocation_properties){
		.type = 1,
		.location = { block->kind == VMM ? CUDA_LOCATION_DEVICE : CUDA_LOCATION_HOST_NUMA,
			      block->ordinal },
		.rdma_capable = block->rdma_capable,
	};
	return 0;
}

int cuMemRelease(void *handle)
{
	free(handle);
	return 0;
}

int cuMemMap(void *addr, size_t size, size_t offset, void *handle, uint64_t flags)
{
	struct block block = *(struct block *)handle;

	if (size != block.size || !find(addr, true).kind)
		return CUDA_INVALID_VALUE;
	if (block.kind == HOST_VMM)
		mprotect(addr, size, PROT_READ | PROT_WRITE);
	block.base = addr;
	return add(block);
}

int cuMemUnmap(void *addr, size_t size)
{
	for (size_t done = 0; done < size; done += forget((char *)addr + done))
		if (find((char *)addr + done, false).base != (char *)addr + done)
			return CUDA_INVALID_VALUE;
	return 0;
}

int cuMemSetAccess(void *addr, size_t size, const struct cuda_access *access, size_t count)
{
	return find(addr, false).kind ? 0 : CUDA_INVALID_VALUE;
}

int cuMemGetAddressRange_v2(void **base, size_t *size, void *addr)
{
	struct block block;

	if (check_context())
		return check_context();
	block = find(addr, false);
	if (base)
		*base = block.base;
	if (size)
		*size = block.size;
	return block.kind ? 0 : CUDA_NOT_FOUND;
}

static int answer(void *value, int attribute, const struct block *block, char *addr)
{
	static const char default_pool;
	bool on_host = block->kind >= HOST, virtual = block->kind == VMM || block->kind == HOST_VMM;
	struct block range = virtual ? find(addr, true) : *block;
	const struct {
		size_t size;
		uint64_t value;
	} answers[] = {
		[POINTER_CONTEXT] = { 8, (uintptr_t)block->context },
		[POINTER_MEMORY_TYPE] = { 4, !block->kind ? 0
					     : on_host	  ? CUDA_TYPE_HOST
							  : CUDA_TYPE_DEVICE },
		[POINTER_DEVICE_POINTER] = { 8, block->kind ? (uintptr_t)addr : 0 },
		[POINTER_HOST_POINTER] = { 8, block->kind >= MANAGED ? (uintptr_t)addr : 0 },
		[POINTER_SYNC_MEMOPS] = { 4, 0 },
		[POINTER_BUFFER_ID] = { 8, block->id },
		[POINTER_IS_MANAGED] = { 4, block->kind == MANAGED },
		[POINTER_ORDINAL] = { 4, block->ordinal },
		[POINTER_LEGACY_IPC] = { 4, block->kind == DEVICE },
		[POINTER_RANGE_START] = { 8, (uintptr_t)range.base },
		[POINTER_RANGE_SIZE] = { 8, range.size },
		[POINTER_MAPPED] = { 4, block->kind != NONE },
		[POINTER_HANDLE_TYPES] = { 8, 0 },
		[POINTER_RDMA_CAPABLE] = { 4, block->rdma_capable },
		[POINTER_ACCESS_FLAGS] = { 4, block->kind ? 3 : 0 },
		[POINTER_POOL] = { 8, block->kind == POOL ? (uintptr_t)&default_pool : 0 },
		[POINTER_MAPPING_SIZE] = { 8, round_up(block->size, CUDA_GRANULE) },
		[POINTER_MAPPING_BASE] = { 8, (uintptr_t)block->base },
		[POINTER_BLOCK_ID] = { 8, block->id },
	};

	if ((size_t)attribute >= MRT_COUNT_OF(answers) || !answers[attribute].size)
		return CUDA_INVALID_VALUE;
	memcpy(value, &answers[attribute].value, answers[attribute].size);
	return 0;
}

int cuPointerGetAttributes(unsigned int count, const int *attributes, void **values, void *addr)
{
	struct block block;
	int error = 0;

	if (!driver_ready())
		return CUDA_NOT_INITIALIZED;
	block = find(addr, false);
	for (unsigned int i = 0; i < count && !error; i++)
		error = answer(values[i], attributes[i], &block, addr);
	return error;
}

int cuPointerGetAttribute(void *value, int attribute, void *addr)
{
	if (driver_ready() && !find(addr, false).kind)
		return CUDA_INVALID_VALUE;
	return cuPointerGetAttributes(1, &attribute, &value, addr);
}

static bool can_export(char *addr, size_t size)
{
	size_t page = getpagesize();
	struct block block = find(addr, false);

	if (!size || ((uintptr_t)addr | size) % page)
		return false;
	/* Driver 580 exports pool memory only from its start, and crashes on a range past its end.
	 */
	if (block.kind == POOL && addr != block.base)
		return false;
	if (block.kind == POOL && size > round_up(block.size, page))
		abort();
	while (block.kind == VMM && block.base + block.size < addr + size)
		block = find(block.base + block.size, false);
	return (block.kind == DEVICE || block.kind == VMM || block.kind == POOL) &&
	       addr + size <= block.base + round_up(block.size, page);
}

/* The descriptor is a file of the exported size that starts with the exported address. */
int cuMemGetHandleForAddressRange(void *handle, void *addr, size_t size, int type, uint64_t flags)
{
	int fd;

	if (!driver_ready())
		return ((uintptr_t)addr | size) % getpagesize() ? CUDA_INVALID_VALUE
								: CUDA_NOT_SUPPORTED;
	if (check_context())
		return check_context();
	if (option(GPU, "no-dmabuf") || option(GPU, "no-gpudirect"))
		return CUDA_NOT_SUPPORTED;
	if (type != CUDA_HANDLE_DMABUF || !can_export(addr, size))
		return CUDA_INVALID_VALUE;
	if (flags & CUDA_EXPORT_PCIE && !option(GPU, "pcie"))
		return CUDA_NOT_SUPPORTED;
	fd = memfd_create("dmabuf", MFD_CLOEXEC);
	if (fd < 0)
		return CUDA_OPERATING_SYSTEM;
	if (ftruncate(fd, (off_t)size) || pwrite(fd, &addr, sizeof(addr), 0) < 0) {
		close(fd);
		return CUDA_OUT_OF_MEMORY;
	}
	*(int *)handle = fd;
	return 0;
}
