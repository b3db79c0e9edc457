#include "describe.h"

#include "cuda.h"
#include "devices.h"
#include "mrtrace/inlining.h"
#include "shim/process/process.h"
#include "verbs_abi.h"

enum { UCX_ACCESS = 0xf };

static struct mrt_map probed_for_odp; /* protection domains */

static void set_memory(struct mrt_call *call, const struct mrt_pointer *pointer)
{
	call->begin.memory = (uint8_t)pointer->memory;
	call->has_gpu = mrt_memory_is_gpu(pointer->memory);
	call->gpu = pointer->gpu;
	if (pointer->is_cuda_host)
		call->begin.marks |= MRT_MARK_CUDA_HOST;
}

/* Most callers pass the pointer as the iova, which has to do for an export that was not seen. */
static MRT_APART void describe_dmabuf(struct mrt_call *call)
{
	struct mrt_export range;
	bool is_known = mrt_export_find(call->arguments.fd, &range);

	call->begin.addr = is_known ? range.start + call->arguments.offset : call->arguments.iova;
	if (call->arguments.fd < 0)
		return;

	struct mrt_pointer pointer = mrt_cuda_describe(is_known ? range.start : call->begin.addr);

	if (mrt_memory_is_gpu(pointer.memory) || pointer.is_cuda_host)
		set_memory(call, &pointer);
}

void mrt_describe_memory(struct mrt_request *request)
{
	struct mrt_call *call = &request->call;

	if (call->begin.marks & MRT_MARK_DMABUF) {
		describe_dmabuf(call);
	} else if (call->begin.memory == MRT_MEMORY_HOST && mrt_cuda()) {
		struct mrt_pointer pointer = mrt_cuda_describe(call->begin.addr);

		set_memory(call, &pointer);
	}
}

void mrt_describe_released(struct mrt_call *release)
{
	release->has_gpu = mrt_cuda_describe_again(release->begin.addr, &release->gpu);
}

/* UCX asks with the very call that it later uses in earnest: only its first on a PD is a probe. */
static MRT_SELDOM bool is_odp_probe(const struct mrt_request *request)
{
	const uint32_t access = request->call.begin.access & ~(uint32_t)MRT_ACCESS_RELAXED_ORDERING;
	uint64_t pd = (uintptr_t)request->pd;

	return !request->call.begin.addr && access == (UCX_ACCESS | MRT_ACCESS_ON_DEMAND) &&
	       !mrt_map_get(&probed_for_odp, pd) && mrt_map_put(&probed_for_odp, pd, request->pd);
}

void mrt_describe_new_pd(const struct ibv_pd *pd)
{
	mrt_map_remove(&probed_for_odp, (uintptr_t)pd);
}

static bool is_probe(const struct mrt_request *request)
{
	const struct mrt_call *call = &request->call;

	if (!(call->begin.marks & MRT_MARK_DMABUF))
		return call->begin.length == UINT64_MAX && is_odp_probe(request);
	if (call->begin.call == MRT_CALL_MLX5DV_DEVX_UMEM_REG_EX)
		return call->begin.length == 1;
	/* A program that passes on the -1 of a failed export names a buffer as well. */
	return call->arguments.fd == -1 && !call->arguments.iova &&
	       call->begin.length <= mrt_process.event.page_size;
}

static void take_memory(struct mrt_call *call, const struct mrt_call *region)
{
	call->begin.memory = region->begin.memory;
	call->begin.addr = region->begin.addr;
	call->arguments.iova = mrt_call_iova(region);
	call->has_gpu = region->has_gpu;
	call->gpu = region->gpu;
}

static void take_from_region(struct mrt_call *call, const struct mrt_call *region)
{
	enum mrt_kind kind = mrt_call_kind(call);

	call->end.path = region->end.path;
	if (kind == MRT_KIND_RELEASE) {
		mrt_call_inherit(call, region);
		if (region->has_gpu)
			call->gpu = region->gpu;
	} else if (kind != MRT_KIND_REREGISTER ||
		   !(call->arguments.flags & MRT_REREG_TRANSLATION)) {
		take_memory(call, region);
	}
	if (kind == MRT_KIND_REREGISTER && !(call->arguments.flags & MRT_REREG_ACCESS))
		call->begin.access = region->begin.access;
}

struct mrt_entry *mrt_describe_call(struct mrt_request *request)
{
	struct mrt_call *call = &request->call;
	const struct mrt_arguments_event *arguments = &call->arguments;
	struct mrt_entry *region = arguments->target ? mrt_ledger_region(arguments->target) : NULL;

	call->begin.device = mrt_device_of(request->context);
	if (region)
		take_from_region(call, &region->call);
	else if (mrt_call_kind(call) == MRT_KIND_REGISTER && is_probe(request))
		call->begin.marks |= MRT_MARK_PROBE;
	call->has_arguments = arguments->iova != call->begin.addr || arguments->flags ||
			      arguments->target || call->begin.marks & MRT_MARK_DMABUF;
	call->end.path = (uint8_t)mrt_request_path(request);
	if (mrt_cuda_is_active() && !(mrt_process.event.traits & MRT_TRAIT_CUDA_ACTIVE))
		mrt_process.event.traits |= MRT_TRAIT_CUDA_ACTIVE;
	return region;
}
