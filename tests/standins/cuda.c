/* libcuda's devices, contexts and entry points. tests/gpu/driver.sh holds it to the real one. */
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

enum { MAX_GPUS = 8, MAX_DEPTH = 16 };

static _Atomic pid_t initialised_by;
static int contexts[MAX_GPUS] = { 0, 1, 2, 3, 4, 5, 6, 7 };
static _Atomic int retained[MAX_GPUS];
static __thread int *pushed[MAX_DEPTH + 1];
static __thread int depth;

bool driver_ready(void)
{
	return initialised_by == getpid();
}

int *driver_context(void)
{
	return pushed[depth];
}

static int check_device(int device)
{
	if (!driver_ready())
		return CUDA_NOT_INITIALIZED;
	return (uint64_t)device < option_number(GPU, "gpus", 1) ? 0 : CUDA_INVALID_DEVICE;
}

int cuInit(unsigned int flags)
{
	pid_t nobody = 0;

	options_check(GPU, "gpus no-dmabuf no-gpudirect pcie");
	if (!option_number(GPU, "gpus", 1))
		return CUDA_NO_DEVICE;
	atomic_compare_exchange_strong(&initialised_by, &nobody, getpid());
	return check_device(0);
}

int cuDriverGetVersion(int *version)
{
	*version = 13000;
	return 0;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status)
{
#define ENTRY(name, suffix, ...) { #name, name##suffix },
	static const struct {
		const char *name;
		void *function;
	} entries[] = { CUDA_FUNCTIONS(ENTRY) };

	*function = NULL;
	for (size_t i = 0; i < MRT_COUNT_OF(entries); i++)
		if (!strcmp(name, entries[i].name))
			*function = entries[i].function;
	if (*function == cuGetProcAddress_v2 && version < 12000)
		*function = cuGetProcAddress;
	if (status)
		*status = !*function;
	return 0;
}

int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags)
{
	cuGetProcAddress_v2(name, function, version, flags, NULL);
	return *function ? 0 : CUDA_NOT_FOUND;
}

int cuDeviceGetCount(int *count)
{
	*count = (int)option_number(GPU, "gpus", 1);
	return check_device(0);
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return check_device(ordinal);
}

int cuDeviceGetName(char *name, int size, int device)
{
	snprintf(name, size, "Stand-in GPU");
	return check_device(device);
}

int cuDeviceGetPCIBusId(char *id, int size, int device)
{
	snprintf(id, size, "FFFF:%02X:00.0", device);
	return check_device(device);
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
	enum { VMM = 102, VMM_GPUDIRECT = 110, POOLS = 115, GPUDIRECT = 116, DMABUF = 124 };

	if (attribute == GPUDIRECT || attribute == VMM_GPUDIRECT)
		*value = !option(GPU, "no-gpudirect");
	else if (attribute == DMABUF)
		*value = !option(GPU, "no-gpudirect") && !option(GPU, "no-dmabuf");
	else
		*value = attribute == VMM || attribute == POOLS;
	return check_device(device);
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
	int error = check_device(device);

	if (!error) {
		retained[device]++;
		*context = &contexts[device];
	}
	return error;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
	return check_device(device) ?: retained[device]-- > 0 ? 0 : CUDA_INVALID_CONTEXT;
}

int cuDevicePrimaryCtxGetState(int device, unsigned int *flags, int *active)
{
	int error = check_device(device);

	*flags = 0;
	*active = !error && retained[device] > 0;
	return error;
}

int cuCtxGetCurrent(void **context)
{
	*context = pushed[depth];
	return check_device(0);
}

int cuCtxPushCurrent_v2(void *context)
{
	if (!context || depth == MAX_DEPTH)
		return CUDA_INVALID_VALUE;
	pushed[++depth] = context;
	return check_device(0);
}

int cuCtxPopCurrent_v2(void **context)
{
	if (!depth)
		return CUDA_INVALID_CONTEXT;
	if (context)
		*context = pushed[depth];
	depth--;
	return check_device(0);
}

int cuCtxSetCurrent(void *context)
{
	cuCtxPopCurrent_v2(NULL);
	return context ? cuCtxPushCurrent_v2(context) : check_device(0);
}

int cuCtxGetDevice(int *device)
{
	if (!pushed[depth])
		return CUDA_INVALID_CONTEXT;
	*device = *pushed[depth];
	return check_device(0);
}

int cuStreamSynchronize(void *stream)
{
	return check_device(0);
}
