/* libgdrapi and the refusals of gdrdrv. It calls itself through the PLT where the real one does. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "gdrapi_abi.h"
#include "support.h"

#define GDR "STANDIN_GDR"
enum { GPU_PAGE = 64 << 10, FORCE_PCIE = 1 };

struct pin {
	LIST_ENTRY(pin) link;
	unsigned long addr;
	size_t size;
	void *mapping;
};

struct gdr {
	LIST_HEAD(, pin) pins;
};

struct gdr *gdr_open(void)
{
	options_check(GDR, "no-gdrdrv pcie strict");
	return option(GDR, "no-gdrdrv") ? NULL : calloc(1, sizeof(struct gdr));
}

int gdr_close(struct gdr *gdr)
{
	struct pin *next;

	for (struct pin *pin = LIST_FIRST(&gdr->pins); pin; pin = next) {
		next = LIST_NEXT(pin, link);
		gdr_unpin_buffer(gdr, (gdr_mh_t){ (unsigned long)pin });
	}
	free(gdr);
	return 0;
}

static int logged(const char *call, int error, unsigned long addr, size_t size)
{
	standin_log(call, error, "\"addr\":\"0x%lx\",\"length\":%zu", addr, size);
	return error;
}

static int pin_buffer(struct gdr *gdr, unsigned long addr, size_t size, uint32_t flags,
		      gdr_mh_t *handle)
{
	struct pin *pin;

	if (!handle || !size || !gpu_can_pin(addr, size) ||
	    flags & ~(option(GDR, "pcie") ? FORCE_PCIE : 0) ||
	    (option(GDR, "strict") && addr % GPU_PAGE))
		return EINVAL;
	pin = malloc(sizeof(*pin));
	*pin = (struct pin){ .addr = addr, .size = size };
	LIST_INSERT_HEAD(&gdr->pins, pin, link);
	handle->h = (unsigned long)pin;
	return 0;
}

int gdr_pin_buffer(struct gdr *gdr, unsigned long addr, size_t size, uint64_t token,
		   uint32_t va_space, gdr_mh_t *handle)
{
	return logged(__func__, pin_buffer(gdr, addr, size, 0, handle), addr, size);
}

int gdr_pin_buffer_v2(struct gdr *gdr, unsigned long addr, size_t size, uint32_t flags,
		      gdr_mh_t *handle)
{
	return logged(__func__, pin_buffer(gdr, addr, size, flags, handle), addr, size);
}

int gdr_unpin_buffer(struct gdr *gdr, gdr_mh_t handle)
{
	struct pin *pin = (struct pin *)handle.h;

	logged(__func__, 0, pin->addr, pin->size);
	LIST_REMOVE(pin, link);
	free(pin);
	return 0;
}

int gdr_map_v2(struct gdr *gdr, gdr_mh_t handle, void **va, size_t size, int flags)
{
	struct pin *pin = (struct pin *)handle.h;
	size_t pinned = (pin->size + GPU_PAGE - 1) / GPU_PAGE * GPU_PAGE;
	int error = 0;

	if (pin->mapping)
		error = EAGAIN;
	else if (pin->addr % GPU_PAGE || !size || size > pinned || !gpu_can_pin(pin->addr, 1))
		error = EINVAL;
	else
		*va = pin->mapping =
			mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return logged("gdr_map", error, pin->addr, size);
}

int gdr_map(struct gdr *gdr, gdr_mh_t handle, void **va, size_t size)
{
	return gdr_map_v2(gdr, handle, va, size, 0);
}

int gdr_unmap(struct gdr *gdr, gdr_mh_t handle, void *va, size_t size)
{
	struct pin *pin = (struct pin *)handle.h;
	int error = !pin->mapping || munmap(va, size) ? EINVAL : 0;

	pin->mapping = NULL;
	return logged(__func__, error, pin->addr, size);
}

void gdr_runtime_get_version(int *major, int *minor)
{
	*major = 2;
	*minor = 6;
}

int gdr_driver_get_version(struct gdr *gdr, int *major, int *minor)
{
	gdr_runtime_get_version(major, minor);
	return 0;
}

int gdr_get_info(struct gdr *gdr, gdr_mh_t handle, struct gdr_info *info)
{
	const struct pin *pin = (struct pin *)handle.h;

	info->va = pin->addr / GPU_PAGE * GPU_PAGE;
	info->mapped_size = (pin->addr + pin->size + GPU_PAGE - 1) / GPU_PAGE * GPU_PAGE - info->va;
	info->page_size = GPU_PAGE;
	return 0;
}

int gdr_copy_to_mapping(gdr_mh_t handle, void *mapping, const void *host, size_t size)
{
	memcpy(mapping, host, size);
	return 0;
}

int gdr_copy_from_mapping(gdr_mh_t handle, void *host, const void *mapping, size_t size)
{
	memcpy(host, mapping, size);
	return 0;
}
