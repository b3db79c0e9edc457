/* What the CUDA driver says of the GPU and of the memory, and how much of BAR1 is taken. */
#include <ctype.h>
#include <stdio.h>

#include "evidence.h"
#include "mrtrace/bar1.h"
#include "mrtrace/tally.h"
#include "shim/base/heap.h"
#include "shim/base/lock.h"
#include "shim/binding/binding.h"
#include "shim/cuda.h"
#include "shim/record/ledger.h"

enum { GPU_PAGE = 64 << 10 };

/* A driver that does not know the attribute denies nothing. */
static bool denies(const struct mrt_cuda_driver *cuda, int device, int attribute)
{
	int value = 1;

	return cuda->device_attribute(&value, attribute, device) == MRT_CUDA_SUCCESS && !value;
}

static bool is_unflagged(const struct mrt_cuda_driver *cuda, uint64_t address)
{
	struct mrt_cuda_allocation_properties properties = { 0 };
	uint64_t handle;

	if (!cuda->allocation_retain || !cuda->allocation_properties || !cuda->allocation_release ||
	    cuda->allocation_retain(&handle, address) != MRT_CUDA_SUCCESS)
		return false;

	int result = cuda->allocation_properties(&properties, handle);

	cuda->allocation_release(handle);
	return result == MRT_CUDA_SUCCESS && !properties.rdma_capable;
}

static bool is_inside_mapping(const struct mrt_cuda_driver *cuda, uint64_t address)
{
	const int attribute = MRT_CUDA_POINTER_MAPPING_BASE;
	uint64_t base = 0;
	void *value = &base;

	return cuda->pointer_attributes(1, &attribute, &value, address) == MRT_CUDA_SUCCESS &&
	       base && base != address;
}

/* The range that the driver gives for VMM is the reservation, mapped or not. */
static bool overruns(const struct mrt_call *call, uint64_t host_page)
{
	uint64_t page = mrt_call_kind(call) == MRT_KIND_EXPORT ? host_page : GPU_PAGE;
	uint64_t last = call->begin.addr + call->begin.length - 1;

	if (!call->begin.length)
		return false;
	if (last < call->begin.addr)
		return true;
	if (call->begin.memory == MRT_MEMORY_CUDA_VMM)
		return !mrt_memory_is_gpu(mrt_cuda_describe(last).memory);
	return call->gpu.size && last / page > (call->gpu.base + call->gpu.size - 1) / page;
}

static bool has_refused_dmabuf(uint8_t device)
{
	bool has_refused = false;

	mrt_lock();
	for (const struct mrt_tally *tally = mrt_ledger.tallies; tally; tally = tally->older)
		has_refused |= tally->event.device == device &&
			       mrt_tally_is_refused_dmabuf_probe(&tally->event);
	mrt_unlock();
	return has_refused;
}

void mrt_examine_gpu(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	const struct mrt_cuda_driver *cuda = mrt_cuda();
	const struct mrt_call *call = &request->call;
	int device;

	if (!call->has_gpu || !cuda ||
	    cuda->device_get(&device, call->gpu.ordinal) != MRT_CUDA_SUCCESS)
		return;
	if (denies(cuda, device, MRT_CUDA_DEVICE_GPUDIRECT))
		evidence->facts |= MRT_FACT_GPU_NO_RDMA;
	if (!cuda->export_range || denies(cuda, device, MRT_CUDA_DEVICE_DMABUF))
		evidence->facts |= MRT_FACT_GPU_NO_DMABUF;
	if (call->begin.memory == MRT_MEMORY_CUDA_VMM && !call->gpu.rdma_capable &&
	    is_unflagged(cuda, call->begin.addr))
		evidence->facts |= MRT_FACT_VMM_UNFLAGGED;
	if (call->begin.memory == MRT_MEMORY_CUDA_POOL && is_inside_mapping(cuda, call->begin.addr))
		evidence->facts |= MRT_FACT_INSIDE_POOL_CHUNK;
	if (has_refused_dmabuf(call->begin.device) ||
	    (request->pd && !mrt_binding_beside(MRT_CALL_IBV_REG_DMABUF_MR, request->real)))
		evidence->facts |= MRT_FACT_NIC_NO_DMABUF;
	if (overruns(call, evidence->page_size))
		evidence->facts |= MRT_FACT_GPU_OVERRUN;
	evidence->seen |= MRT_SEEN_GPU;
}

static uint64_t bar1_size(const struct mrt_cuda_driver *cuda, int ordinal)
{
	char bus_id[32] = "";
	char path[80];
	int device;

	if (cuda->device_get(&device, ordinal) != MRT_CUDA_SUCCESS ||
	    cuda->device_bus_id(bus_id, sizeof(bus_id), device) != MRT_CUDA_SUCCESS)
		return 0;
	for (char *c = bus_id; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/resource", bus_id);
	return mrt_bar1_size(path);
}

struct span {
	uint64_t start;
	uint64_t end;
};

struct spans {
	int ordinal;
	struct span *items; /* NULL while they are counted */
	size_t count;
};

static void add_span(const struct mrt_call *region, void *context)
{
	struct spans *spans = context;

	if (!region->has_gpu || region->gpu.ordinal != spans->ordinal ||
	    region->end.path == MRT_PATH_ODP)
		return;
	if (spans->items)
		spans->items[spans->count] =
			(struct span){ region->begin.addr,
				       region->begin.addr + mrt_call_bytes(region) };
	spans->count++;
}

/* A Shell sort, since qsort calls malloc. */
static void sort_spans(struct span *items, size_t count)
{
	for (size_t gap = count; gap > 1;) {
		gap = gap / 3 + 1 < gap ? gap / 3 + 1 : 1;
		for (size_t i = gap; i < count; i++) {
			struct span moved = items[i];
			size_t to = i;

			for (; to >= gap && items[to - gap].start > moved.start; to -= gap)
				items[to] = items[to - gap];
			items[to] = moved;
		}
	}
}

/* Memory that several NICs have registered is in the aperture once. */
static uint64_t bytes_in_use_with(const struct mrt_call *call)
{
	struct spans spans = { .ordinal = call->gpu.ordinal };
	uint64_t covered = 0;
	uint64_t bytes = 0;

	mrt_lock();
	mrt_ledger_each(add_span, &spans);

	size_t size = (spans.count + 1) * sizeof(*spans.items);

	spans.items = mrt_alloc(size);
	spans.count = 0;
	if (spans.items) {
		mrt_ledger_each(add_span, &spans);
		add_span(call, &spans);
		sort_spans(spans.items, spans.count);
	}
	for (const struct span *span = spans.items; spans.count--; span++) {
		if (span->end > covered) {
			bytes += span->end - (span->start > covered ? span->start : covered);
			covered = span->end;
		}
	}
	mrt_free(spans.items, size);
	mrt_unlock();
	return bytes;
}

void mrt_examine_bar1(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	const struct mrt_call *call = &request->call;

	if (!(evidence->seen & MRT_SEEN_GPU))
		return;
	evidence->bar1_size = bar1_size(mrt_cuda(), call->gpu.ordinal);
	if (!evidence->bar1_size)
		return;

	uint64_t bytes = bytes_in_use_with(call);

	evidence->bar1_used = bytes > call->begin.length ? bytes - call->begin.length : 0;
	evidence->seen |= MRT_SEEN_BAR1;
}
