/* The part of GDRCopy's interface that the tests use. Calls return 0 or an errno value. */
#ifndef STANDINS_GDRAPI_ABI_H
#define STANDINS_GDRAPI_ABI_H

#include <stddef.h>
#include <stdint.h>

struct gdr;
typedef struct {
	unsigned long h;
} gdr_mh_t;

struct gdr *gdr_open(void);
int gdr_close(struct gdr *gdr);
int gdr_pin_buffer(struct gdr *gdr, unsigned long addr, size_t size, uint64_t token,
		   uint32_t va_space, gdr_mh_t *handle);
int gdr_pin_buffer_v2(struct gdr *gdr, unsigned long addr, size_t size, uint32_t flags,
		      gdr_mh_t *handle);
int gdr_unpin_buffer(struct gdr *gdr, gdr_mh_t handle);
int gdr_map(struct gdr *gdr, gdr_mh_t handle, void **va, size_t size);
int gdr_map_v2(struct gdr *gdr, gdr_mh_t handle, void **va, size_t size, int flags);
int gdr_unmap(struct gdr *gdr, gdr_mh_t handle, void *va, size_t size);
void gdr_runtime_get_version(int *major, int *minor);

/* NCCL does not use the library unless it has these too. */
struct gdr_info {
	uint64_t va;
	uint64_t mapped_size;
	uint32_t page_size;
};

int gdr_get_info(struct gdr *gdr, gdr_mh_t handle, struct gdr_info *info);
int gdr_driver_get_version(struct gdr *gdr, int *major, int *minor);
int gdr_copy_to_mapping(gdr_mh_t handle, void *mapping, const void *host, size_t size);
int gdr_copy_from_mapping(gdr_mh_t handle, void *host, const void *mapping, size_t size);

#endif
