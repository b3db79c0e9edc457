/* The part of the CUDA driver's interface that the tests use, so that they need no toolkit. */
#ifndef STANDINS_CUDA_ABI_H
#define STANDINS_CUDA_ABI_H

#include <stddef.h>
#include <stdint.h>

enum {
	CUDA_INVALID_VALUE = 1,
	CUDA_OUT_OF_MEMORY = 2,
	CUDA_NOT_INITIALIZED = 3,
	CUDA_NO_DEVICE = 100,
	CUDA_INVALID_DEVICE = 101,
	CUDA_INVALID_CONTEXT = 201,
	CUDA_OPERATING_SYSTEM = 304,
	CUDA_NOT_FOUND = 500,
	CUDA_NOT_SUPPORTED = 801,
};

enum cuda_pointer_attribute {
	POINTER_CONTEXT = 1,
	POINTER_MEMORY_TYPE = 2,
	POINTER_DEVICE_POINTER = 3,
	POINTER_HOST_POINTER = 4,
	POINTER_SYNC_MEMOPS = 6,
	POINTER_BUFFER_ID = 7,
	POINTER_IS_MANAGED = 8,
	POINTER_ORDINAL = 9,
	POINTER_LEGACY_IPC = 10,
	POINTER_RANGE_START = 11,
	POINTER_RANGE_SIZE = 12,
	POINTER_MAPPED = 13,
	POINTER_HANDLE_TYPES = 14,
	POINTER_RDMA_CAPABLE = 15,
	POINTER_ACCESS_FLAGS = 16,
	POINTER_POOL = 17,
	POINTER_MAPPING_SIZE = 18,
	POINTER_MAPPING_BASE = 19,
	POINTER_BLOCK_ID = 20,
};

enum { CUDA_TYPE_HOST = 1, CUDA_TYPE_DEVICE = 2 };
enum { CUDA_LOCATION_DEVICE = 1, CUDA_LOCATION_HOST_NUMA = 3 };
enum { CUDA_HANDLE_DMABUF = 1, CUDA_EXPORT_PCIE = 1, CUDA_GRANULE = 2 << 20 };

struct cuda_location {
	int type, id;
};

struct cuda_allocation_properties {
	int type, handle_types;
	struct cuda_location location;
	void *win32;
	unsigned char compression, rdma_capable, reserved[6];
};

struct cuda_access {
	struct cuda_location location;
	int flags;
};

/* FUNCTION(name, suffix of its symbol, parameters). All return a CUresult. */
// clang-format off
#define CUDA_FUNCTIONS(FUNCTION) \
	FUNCTION(cuInit, , unsigned int flags) \
	FUNCTION(cuDriverGetVersion, , int *version) \
	FUNCTION(cuGetProcAddress, _v2, const char *name, void **function, int version, uint64_t flags, int *status) \
	FUNCTION(cuDeviceGetCount, , int *count) \
	FUNCTION(cuDeviceGet, , int *device, int ordinal) \
	FUNCTION(cuDeviceGetName, , char *name, int size, int device) \
	FUNCTION(cuDeviceGetPCIBusId, , char *id, int size, int device) \
	FUNCTION(cuDeviceGetAttribute, , int *value, int attribute, int device) \
	FUNCTION(cuDevicePrimaryCtxRetain, , void **context, int device) \
	FUNCTION(cuDevicePrimaryCtxRelease, _v2, int device) \
	FUNCTION(cuDevicePrimaryCtxGetState, , int device, unsigned int *flags, int *active) \
	FUNCTION(cuCtxGetCurrent, , void **context) \
	FUNCTION(cuCtxSetCurrent, , void *context) \
	FUNCTION(cuCtxPushCurrent, _v2, void *context) \
	FUNCTION(cuCtxPopCurrent, _v2, void **context) \
	FUNCTION(cuCtxGetDevice, , int *device) \
	FUNCTION(cuStreamSynchronize, , void *stream) \
	FUNCTION(cuMemAlloc, _v2, void **addr, size_t size) \
	FUNCTION(cuMemAllocAsync, , void **addr, size_t size, void *stream) \
	FUNCTION(cuMemAllocManaged, , void **addr, size_t size, unsigned int flags) \
	FUNCTION(cuMemFree, _v2, void *addr) \
	FUNCTION(cuMemHostAlloc, , void **addr, size_t size, unsigned int flags) \
	FUNCTION(cuMemFreeHost, , void *addr) \
	FUNCTION(cuMemHostRegister, _v2, void *addr, size_t size, unsigned int flags) \
	FUNCTION(cuMemHostUnregister, , void *addr) \
	FUNCTION(cuMemAddressReserve, , void **addr, size_t size, size_t alignment, void *hint, uint64_t flags) \
	FUNCTION(cuMemAddressFree, , void *addr, size_t size) \
	FUNCTION(cuMemCreate, , void **handle, size_t size, const struct cuda_allocation_properties *properties, uint64_t flags) \
	FUNCTION(cuMemRelease, , void *handle) \
	FUNCTION(cuMemRetainAllocationHandle, , void **handle, void *addr) \
	FUNCTION(cuMemGetAllocationPropertiesFromHandle, , struct cuda_allocation_properties *properties, void *handle) \
	FUNCTION(cuMemMap, , void *addr, size_t size, size_t offset, void *handle, uint64_t flags) \
	FUNCTION(cuMemUnmap, , void *addr, size_t size) \
	FUNCTION(cuMemSetAccess, , void *addr, size_t size, const struct cuda_access *access, size_t count) \
	FUNCTION(cuMemGetAddressRange, _v2, void **base, size_t *size, void *addr) \
	FUNCTION(cuPointerGetAttribute, , void *value, int attribute, void *addr) \
	FUNCTION(cuPointerGetAttributes, , unsigned int count, const int *attributes, void **values, void *addr) \
	FUNCTION(cuMemGetHandleForAddressRange, , void *handle, void *addr, size_t size, int type, uint64_t flags)
// clang-format on

#define CUDA_DECLARE(name, suffix, ...) int name##suffix(__VA_ARGS__);
CUDA_FUNCTIONS(CUDA_DECLARE)
int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);

#endif
