/* The part of the CUDA driver's ABI that mrtrace uses, so that the build needs no toolkit. */
#ifndef MRTRACE_CUDA_ABI_H
#define MRTRACE_CUDA_ABI_H

#include <stddef.h>
#include <stdint.h>

#define MRT_CUDA_LIBRARY "libcuda.so.1"

enum mrt_cuda_result {
	MRT_CUDA_SUCCESS = 0,
	MRT_CUDA_ERROR_INVALID_VALUE = 1,
	MRT_CUDA_ERROR_OUT_OF_MEMORY = 2,
	MRT_CUDA_ERROR_NOT_INITIALIZED = 3,
	MRT_CUDA_ERROR_INVALID_CONTEXT = 201,
	MRT_CUDA_ERROR_OPERATING_SYSTEM = 304,
	MRT_CUDA_ERROR_NOT_SUPPORTED = 801,
};

enum mrt_cuda_pointer_attribute {
	MRT_CUDA_POINTER_CONTEXT = 1,
	MRT_CUDA_POINTER_MEMORY_TYPE = 2,
	MRT_CUDA_POINTER_BUFFER_ID = 7,
	MRT_CUDA_POINTER_IS_MANAGED = 8,
	MRT_CUDA_POINTER_DEVICE_ORDINAL = 9,
	MRT_CUDA_POINTER_RANGE_START = 11,
	MRT_CUDA_POINTER_RANGE_SIZE = 12,
	MRT_CUDA_POINTER_RDMA_CAPABLE = 15,
	MRT_CUDA_POINTER_MEMPOOL = 17,
	MRT_CUDA_POINTER_MAPPING_SIZE = 18,
	MRT_CUDA_POINTER_MAPPING_BASE = 19,
};

enum mrt_cuda_device_attribute {
	MRT_CUDA_DEVICE_GPUDIRECT_WITH_VMM = 110,
	MRT_CUDA_DEVICE_GPUDIRECT = 116,
	MRT_CUDA_DEVICE_DMABUF = 124,
};

enum { MRT_CUDA_MEMORY_HOST = 1, MRT_CUDA_MEMORY_DEVICE = 2 };
enum { MRT_CUDA_HANDLE_DMABUF = 1 };

/* CUmemAllocationProp. */
struct mrt_cuda_allocation_properties {
	uint64_t type_and_location[3];
	uint8_t compression;
	uint8_t rdma_capable;
	uint8_t reserved[6];
};

// clang-format off
/* FUNCTION(member, symbol, parameters). All return a CUresult. */
#define MRT_CUDA_FUNCTIONS(FUNCTION) \
	FUNCTION(pointer_attributes, cuPointerGetAttributes, \
		 (unsigned int count, const int *attributes, void **values, uint64_t pointer)) \
	FUNCTION(export_range, cuMemGetHandleForAddressRange, \
		 (void *handle, uint64_t start, size_t size, int type, unsigned long long flags)) \
	FUNCTION(address_range, cuMemGetAddressRange_v2, \
		 (uint64_t *base, size_t *size, uint64_t pointer)) \
	FUNCTION(allocation_retain, cuMemRetainAllocationHandle, (uint64_t *handle, uint64_t pointer)) \
	FUNCTION(allocation_properties, cuMemGetAllocationPropertiesFromHandle, \
		 (struct mrt_cuda_allocation_properties *properties, uint64_t handle)) \
	FUNCTION(allocation_release, cuMemRelease, (uint64_t handle)) \
	FUNCTION(device_count, cuDeviceGetCount, (int *count)) \
	FUNCTION(device_get, cuDeviceGet, (int *device, int ordinal)) \
	FUNCTION(device_attribute, cuDeviceGetAttribute, (int *value, int attribute, int device)) \
	FUNCTION(device_bus_id, cuDeviceGetPCIBusId, (char *text, int size, int device)) \
	FUNCTION(context_current, cuCtxGetCurrent, (void **context)) \
	FUNCTION(context_push, cuCtxPushCurrent_v2, (void *context)) \
	FUNCTION(context_pop, cuCtxPopCurrent_v2, (void **context)) \
	FUNCTION(primary_state, cuDevicePrimaryCtxGetState, \
		 (int device, unsigned int *flags, int *active)) \
	FUNCTION(primary_retain, cuDevicePrimaryCtxRetain, (void **context, int device)) \
	FUNCTION(primary_release, cuDevicePrimaryCtxRelease_v2, (int device))
// clang-format on

/* A member is NULL if the driver lacks the function. */
struct mrt_cuda_driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define MRT_CUDA_MEMBER(member, symbol, parameters) int(*member) parameters;
	MRT_CUDA_FUNCTIONS(MRT_CUDA_MEMBER)
};

/* Fills in the driver's functions from its dlopen handle. */
static inline void mrt_cuda_driver_load(struct mrt_cuda_driver *driver, void *library,
					void *(*lookup)(void *library, const char *symbol))
{
#define MRT_CUDA_LOAD(member, symbol, parameters) driver->member = lookup(library, #symbol);
	MRT_CUDA_FUNCTIONS(MRT_CUDA_LOAD)
}

#endif
