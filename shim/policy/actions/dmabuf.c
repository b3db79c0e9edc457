/* dmabuf: a plain registration of GPU memory is exported and registered as dma-buf. */
#include <sys/param.h>
#include <unistd.h>

#include "action.h"
#include "mrtrace/obstacles.h"
#include "shim/cuda.h"
#include "shim/policy/nic.h"
#include "shim/process/process.h"

static uint64_t page_mask(void)
{
	return mrt_process.event.page_size - 1;
}

static bool gpu_has_dmabuf(int ordinal)
{
	const struct mrt_cuda_driver *cuda = mrt_cuda();
	int supported = 0;
	int device;

	/* A driver that can export is newer than every other function that this file calls. */
	return cuda && cuda->export_range && !cuda->device_get(&device, ordinal) &&
	       !cuda->device_attribute(&supported, MRT_CUDA_DEVICE_DMABUF, device) && supported;
}

/* A library that is told of peermem offers every GPU pointer, and dies on one refusal. */
static enum mrt_reason check_promise(void)
{
	const struct mrt_cuda_driver *cuda = mrt_cuda();
	int gpus = 0;

	if (mrt_process.event.traits & MRT_TRAIT_PEERMEM)
		return MRT_REASON_PEERMEM_LOADED;
	if (!cuda || !cuda->export_range || cuda->device_count(&gpus) || !gpus)
		return MRT_REASON_NO_CUDA;
	while (gpus--)
		if (!gpu_has_dmabuf(gpus))
			return MRT_REASON_GPU_NO_DMABUF;
	return mrt_nics_have_dmabuf() ? MRT_REASON_NONE : MRT_REASON_NOT_PROVEN;
}

static enum mrt_reason change(struct mrt_request *copy, const struct mrt_plan *plan)
{
	(void)plan;
	if (copy->call.begin.call == MRT_CALL_ACCESS)
		return check_promise();

	enum mrt_reason obstacle = mrt_dmabuf_obstacle(&copy->call, mrt_process.event.page_size);

	if (obstacle)
		return obstacle;
	if (!mrt_is_simple_registration(copy))
		return MRT_REASON_OTHER_CALL;
	if (!gpu_has_dmabuf(copy->call.gpu.ordinal))
		return MRT_REASON_GPU_NO_DMABUF;
	return mrt_request_retarget(copy, MRT_CALL_IBV_REG_DMABUF_MR) ? MRT_REASON_NONE
								      : MRT_REASON_NO_FUNCTION;
}

static uint64_t page_end(uint64_t address)
{
	return (address + page_mask()) & ~page_mask();
}

/* Rounds outwards to host pages, as the driver demands, and leaves the start in `*start`. */
static int export_pages(int *fd, uint64_t *start, uint64_t end, uint64_t flags)
{
	*start &= ~page_mask();
	if (page_end(end) <= *start)
		return MRT_CUDA_ERROR_INVALID_VALUE;
	return mrt_cuda()->export_range(fd, *start, page_end(end) - *start, MRT_CUDA_HANDLE_DMABUF,
					flags);
}

/* The piece of physical memory behind an address, which several allocations may share. */
static struct mrt_range mapping_at(uint64_t address, const struct mrt_gpu_event *allocation)
{
	static const int attributes[] = { MRT_CUDA_POINTER_MAPPING_BASE,
					  MRT_CUDA_POINTER_MAPPING_SIZE };
	uint64_t base = 0;
	uint64_t size = 0;

	if (mrt_cuda()->pointer_attributes(2, attributes, (void *[]){ &base, &size }, address) ||
	    !size)
		return (struct mrt_range){ allocation->base,
					   allocation->base + allocation->size - 1 };
	return (struct mrt_range){ base, base + size - 1 };
}

/*
 * As measured on driver 580: a pool exports only from the start of a mapping, and a range that
 * leaves its allocation can crash the driver. Any memory may be refused when its first page is
 * shared with a freed allocation. Whole mappings are always taken, but use more of BAR1.
 */
static int export_range(int *fd, uint64_t *start, const struct mrt_begin_event *range,
			const struct mrt_pointer *pointer, uint64_t flags)
{
	const struct mrt_gpu_event *allocation = &pointer->gpu;
	uint64_t limit = allocation->base + allocation->size;
	uint64_t end = range->addr + range->length;
	bool is_inside = end > range->addr && end <= page_end(limit);
	bool is_pool = pointer->memory == MRT_MEMORY_CUDA_POOL;
	uint64_t mapping_start = mapping_at(range->addr, allocation).first;

	if (is_pool && !is_inside)
		return MRT_CUDA_ERROR_INVALID_VALUE;
	*start = is_pool ? mapping_start : range->addr;

	int result = export_pages(fd, start, end, flags);

	if (result != MRT_CUDA_ERROR_INVALID_VALUE || !is_inside)
		return result;
	*start = mapping_start;
	return export_pages(fd, start, mapping_at(MIN(end, limit) - 1, allocation).last + 1, flags);
}

/*
 * An export needs a current context, and the calling thread may have none or another GPU's. VMM and
 * pool memory belong to no context; the GPU's primary one serves, but is never created for this.
 */
static int export_in_context(int *fd, uint64_t *start, const struct mrt_begin_event *range,
			     uint64_t flags)
{
	MRT_AS_GUEST;
	const struct mrt_cuda_driver *cuda = mrt_cuda();
	struct mrt_pointer pointer = mrt_cuda_describe(range->addr);
	void *context = pointer.context;
	unsigned int primary_flags;
	int is_active = 0;
	int device;

	bool is_retained = !context && !cuda->device_get(&device, pointer.gpu.ordinal) &&
			   !cuda->primary_state(device, &primary_flags, &is_active) && is_active &&
			   !cuda->primary_retain(&context, device);
	bool is_pushed = context && !cuda->context_push(context);
	int result = export_range(fd, start, range, &pointer, flags);

	if (is_pushed)
		cuda->context_pop(&context);
	if (is_retained)
		cuda->primary_release(device);
	return result;
}

static void close_unnoticed(int fd)
{
	MRT_AS_GUEST;

	close(fd);
}

enum mrt_reason mrt_perform_exported(struct mrt_request *copy, uint64_t export_flags)
{
	struct mrt_call *call = &copy->call;
	uint64_t start;
	int fd = -1;
	int result = export_in_context(&fd, &start, &call->begin, export_flags);

	if (result) {
		call->end.error = (uint16_t)result;
		return MRT_REASON_EXPORT;
	}
	call->arguments.fd = fd;
	call->arguments.offset = call->begin.addr - start;
	copy->perform(copy);
	/* The kernel keeps its own reference for the region. */
	close_unnoticed(fd);
	return call->end.error == EOPNOTSUPP || call->end.error == EPROTONOSUPPORT
		       ? MRT_REASON_NIC_NO_DMABUF
		       : MRT_REASON_NONE;
}

static enum mrt_reason perform(struct mrt_request *copy)
{
	if (copy->call.begin.call != MRT_CALL_ACCESS)
		return mrt_perform_exported(copy, 0);
	mrt_request_returned_code(copy, 0);
	return MRT_REASON_SAID_PEERMEM;
}

const struct mrt_action_steps mrt_action_DMABUF = { .change = change, .perform = perform };
