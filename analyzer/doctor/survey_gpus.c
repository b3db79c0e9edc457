/* Trials of the CUDA driver and of GDRCopy. They run in a child. */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "doctor/survey.h"
#include "mrtrace/cuda_abi.h"

/* The driver aligns an allocation of this size to it, which suits every path. */
enum { ALLOCATION = 2 << 20, GPU_PAGE = 64 << 10 };

static struct mrt_cuda_driver cuda;

/* What only the tool calls: the shim never starts CUDA or allocates. */
static struct {
	int (*init)(unsigned int flags);
	int (*version)(int *version);
	int (*name)(char *name, int size, int device);
	int (*allocate)(uint64_t *address, size_t size);
} cuda_more;

/* GDRCopy's handle is a struct of one unsigned long, which is passed like one. */
static struct {
	void *(*open)(void);
	int (*pin)(void *gdr, unsigned long address, size_t size, uint64_t token, uint32_t space,
		   unsigned long *handle);
	int (*map)(void *gdr, unsigned long handle, void **mapping, size_t size);
	int (*close)(void *gdr);
} gdrapi;

static bool load_cuda(void)
{
	void *library = dlopen(MRT_CUDA_LIBRARY, RTLD_NOW);

	if (!library)
		return false;
	mrt_cuda_driver_load(&cuda, library, dlsym);
	cuda_more.init = dlsym(library, "cuInit");
	cuda_more.version = dlsym(library, "cuDriverGetVersion");
	cuda_more.name = dlsym(library, "cuDeviceGetName");
	cuda_more.allocate = dlsym(library, "cuMemAlloc_v2");
	return cuda_more.init != NULL;
}

static bool load_gdrapi(void)
{
	void *library = dlopen("libgdrapi.so.2", RTLD_NOW);

	if (!library)
		return false;
	gdrapi.open = dlsym(library, "gdr_open");
	gdrapi.pin = dlsym(library, "gdr_pin_buffer");
	gdrapi.map = dlsym(library, "gdr_map");
	gdrapi.close = dlsym(library, "gdr_close");
	return gdrapi.open != NULL;
}

static int try_gdrcopy(uint64_t address)
{
	void *gdr = gdrapi.open();
	unsigned long handle = 0;
	void *mapping;

	if (!gdr)
		return ENODEV;

	int error = gdrapi.pin(gdr, address, GPU_PAGE, 0, 0, &handle)
			    ?: gdrapi.map(gdr, handle, &mapping, GPU_PAGE);

	gdrapi.close(gdr);
	return error;
}

static bool claims(int device, int attribute)
{
	int value = 0;

	return cuda.device_attribute(&value, attribute, device) == MRT_CUDA_SUCCESS && value;
}

static void try_memory(struct survey *survey, unsigned int ordinal, uint64_t address)
{
	struct survey_gpu *gpu = &survey->gpus[ordinal];
	int fd = -1;

	if (gpu->claims_dmabuf && cuda.export_range) {
		trial_begin(survey, &gpu->export, "exporting memory of GPU %u", ordinal);
		trial_end(&gpu->export,
			  cuda.export_range(&fd, address, ALLOCATION, MRT_CUDA_HANDLE_DMABUF, 0));
	}
	survey_gpu_with_nics(survey, ordinal, address, GPU_PAGE, fd);
	if (fd >= 0)
		close(fd);
	if (survey->has_gdrapi) {
		trial_begin(survey, &gpu->gdrcopy, "mapping memory of GPU %u with GDRCopy",
			    ordinal);
		trial_end(&gpu->gdrcopy, try_gdrcopy(address));
	}
}

static void try_gpu(struct survey *survey, unsigned int ordinal, int device)
{
	struct survey_gpu *gpu = &survey->gpus[ordinal];
	uint64_t address = 0;
	void *context = NULL;

	trial_begin(survey, &gpu->allocation, "allocating memory on GPU %u", ordinal);

	int error = cuda.primary_retain(&context, device) ?: cuda.context_push(context)
							   ?: cuda_more.allocate(&address, ALLOCATION);

	if (trial_end(&gpu->allocation, error))
		try_memory(survey, ordinal, address);
	/* A context takes hundreds of megabytes that a running job may want. */
	if (context) {
		cuda.context_pop(&context);
		cuda.primary_release(device);
	}
}

void survey_gpus(struct survey *survey)
{
	int devices[SURVEY_MAX_GPUS] = { 0 };
	int count = 0;

	trial_begin(survey, &survey->cuda_loading, "loading the CUDA driver");
	survey->has_gdrapi = load_gdrapi();
	if (!trial_end(&survey->cuda_loading, load_cuda() ? 0 : ENOENT))
		return;

	trial_begin(survey, &survey->cuda_start, "starting CUDA");
	if (!trial_end(&survey->cuda_start, cuda_more.init(0) ?: cuda.device_count(&count)))
		return;
	cuda_more.version(&survey->cuda_version);
	count = MIN(count, SURVEY_MAX_GPUS);
	for (int i = 0; i < count; i++) {
		struct survey_gpu *gpu = &survey->gpus[survey->gpu_count++];

		cuda.device_get(&devices[i], i);
		cuda_more.name(gpu->name, sizeof(gpu->name), devices[i]);
		gpu->claims_gpudirect = claims(devices[i], MRT_CUDA_DEVICE_GPUDIRECT);
		gpu->claims_dmabuf = claims(devices[i], MRT_CUDA_DEVICE_DMABUF);
	}
	for (int i = 0; i < count; i++)
		try_gpu(survey, (unsigned int)i, devices[i]);
}
