/* Causes that lie in GPU memory or in the GPU's driver. */
#include "check.h"
#include "mrtrace/obstacles.h"

enum { GPU_PAGE = 64 << 10 };

static bool has_peermem(const struct failure *f)
{
	return f->evidence->traits & MRT_TRAIT_PEERMEM;
}

/* A dma-buf reaches any memory that exports, whatever the driver says of pinning it. */
static void offer_dmabuf(const struct failure *f)
{
	if (f->subject == GPU_PIN && !shows(f, MRT_FACT_GPU_NO_DMABUF) &&
	    !shows(f, MRT_FACT_NIC_NO_DMABUF) && !mrt_dmabuf_obstacle(f->call, page_size(f)) &&
	    !mrt_action_was_no_help(f->call, MRT_ACTION_DMABUF) &&
	    !mrt_action_was_no_help(f->call, MRT_ACTION_RESCUE))
		f->diagnosis->policy = "dmabuf:mem=cuda";
}

static enum verdict managed(const struct failure *f)
{
	if (f->call->begin.memory != MRT_MEMORY_CUDA_MANAGED)
		return f->call->has_gpu ? RULED_OUT : UNDECIDED;
	return BECAUSE(f, "this is CUDA managed memory, which moves and so cannot be %s",
		       f->subject == EXPORT ? "exported" : "pinned");
}

static enum verdict no_gpudirect(const struct failure *f)
{
	if (!shows(f, MRT_FACT_GPU_NO_RDMA))
		return RULED_OUT;
	return BECAUSE(f, "the driver says that GPU %d has no GPUDirect RDMA",
		       f->call->gpu.ordinal);
}

/* For the causes that loading the module would not cure. */
static const char *and_no_peermem(const struct failure *f)
{
	return f->subject == GPU_PIN && !has_peermem(f)
		       ? ", and nvidia-peermem is not loaded either"
		       : "";
}

static enum verdict not_capable(const struct failure *f)
{
	const char *also = and_no_peermem(f);

	if (f->call->gpu.rdma_capable)
		return RULED_OUT;
	offer_dmabuf(f);
	if (f->call->begin.memory == MRT_MEMORY_CUDA_POOL) {
		FIX(f,
		    "Allocate it with cudaMalloc or ncclMemAlloc, not cudaMallocAsync; in PyTorch, "
		    "take backend:cudaMallocAsync out of PYTORCH_CUDA_ALLOC_CONF");
		return BECAUSE(f,
			       "the driver says that this stream-ordered pool memory is not "
			       "RDMA-capable%s",
			       also);
	}
	if (shows(f, MRT_FACT_VMM_UNFLAGGED)) {
		FIX(f,
		    "Set allocFlags.gpuDirectRDMACapable = 1 in cuMemCreate, or use ncclMemAlloc; in "
		    "PyTorch, take expandable_segments:True out of PYTORCH_CUDA_ALLOC_CONF");
		return BECAUSE(f, "this VMM memory was created without gpuDirectRDMACapable%s",
			       also);
	}
	return BECAUSE(f, "the driver did not place this allocation in RDMA-capable memory%s",
		       also);
}

static enum verdict no_peermem(const struct failure *f)
{
	bool contained = f->evidence->traits & (MRT_TRAIT_CONTAINER | MRT_TRAIT_KUBERNETES);

	if (has_peermem(f))
		return RULED_OUT;
	offer_dmabuf(f);
	FIX(f, "As root on the %s: modprobe nvidia-peermem%s%s",
	    contained ? "host, outside the container" : "host",
	    f->evidence->traits & MRT_TRAIT_KUBERNETES ? "; GPU Operator: driver.rdma.enabled=true"
						       : "",
	    f->diagnosis->policy ? ". Or register with ibv_reg_dmabuf_mr, which needs no module"
				 : "");
	return BECAUSE(f, "this is GPU memory, and nvidia-peermem is not loaded");
}

static enum verdict overrun(const struct failure *f)
{
	const struct mrt_gpu_event *gpu = &f->call->gpu;

	if (!shows(f, MRT_FACT_GPU_OVERRUN))
		return RULED_OUT;
	if (f->call->begin.memory == MRT_MEMORY_CUDA_VMM)
		return BECAUSE(f, "the range ends at %#" PRIx64 ", where no GPU memory is mapped%s",
			       f->addr + f->length, and_no_peermem(f));
	return BECAUSE(f, "the range ends %s past its GPU allocation of %s%s",
		       SIZE(f->addr + f->length - gpu->base - gpu->size), SIZE(gpu->size),
		       and_no_peermem(f));
}

static enum verdict not_on_gpu(const struct failure *f)
{
	if (f->call->begin.memory != MRT_MEMORY_HOST ||
	    !(f->evidence->traits & MRT_TRAIT_CUDA_ACTIVE))
		return UNDECIDED;
	return BECAUSE(f, "the driver has no GPU memory at %#" PRIx64 ": it is %s", f->addr,
		       f->call->begin.marks & MRT_MARK_CUDA_HOST ? "host memory"
								 : "freed, or host memory");
}

static enum verdict no_export(const struct failure *f)
{
	if (shows(f, MRT_FACT_GPU_NO_DMABUF))
		return BECAUSE(f, "the driver says that GPU %d cannot export dma-bufs",
			       f->call->gpu.ordinal);
	if (f->error != MRT_CUDA_ERROR_NOT_SUPPORTED ||
	    !(f->call->arguments.flags & MRT_CUDA_EXPORT_PCIE))
		return RULED_OUT;
	FIX(f, "Export without CU_MEM_RANGE_FLAG_DMA_BUF_MAPPING_TYPE_PCIE");
	f->diagnosis->policy = "no-data-direct";
	return BECAUSE(f, "GPU %d exports dma-bufs, but not with a forced PCIe mapping",
		       f->call->gpu.ordinal);
}

static enum verdict unaligned_export(const struct failure *f)
{
	if (f->addr % page_size(f))
		return BECAUSE(f, "address %#" PRIx64 " is not at the start of a page", f->addr);
	if (f->length % page_size(f))
		return BECAUSE(f, "%" PRIu64 " bytes are no whole number of pages", f->length);
	return UNDECIDED;
}

static enum verdict inside_pool_chunk(const struct failure *f)
{
	if (!shows(f, MRT_FACT_INSIDE_POOL_CHUNK))
		return UNDECIDED;
	return BECAUSE(f, "this is stream-ordered pool memory, which the driver exports only from "
			  "the start of the mapping that holds it");
}

static enum verdict no_context(const struct failure *f)
{
	return BECAUSE(f, "the calling thread has no current CUDA context");
}

/* gdrdrv rounds a pin outwards, as only some versions do, but maps none that starts mid-page. */
static enum verdict unaligned_gdr(const struct failure *f)
{
	uint64_t pinned = (f->evidence->object_size + GPU_PAGE - 1) / GPU_PAGE * GPU_PAGE;

	/* This flag has an EINVAL of its own. */
	if (f->subject == GDR_PIN && f->call->arguments.flags & MRT_GDR_FORCE_PCIE)
		return UNDECIDED;
	if (f->addr % GPU_PAGE)
		return BECAUSE(f,
			       "the pinned address %#" PRIx64
			       " is not aligned to the GPU's 64 KiB page",
			       f->addr);
	if (f->subject == GDR_PIN && f->length % GPU_PAGE)
		return BECAUSE(f, "%" PRIu64 " bytes are no whole number of 64 KiB GPU pages",
			       f->length);
	if (f->subject == GDR_MAP && pinned && f->length > pinned)
		return BECAUSE(f, "it maps more than the %s that the pin covers", SIZE(pinned));
	return RULED_OUT;
}

#define USE_CUDA_MALLOC "Allocate buffers that the network reads or writes with cudaMalloc"

// clang-format off
const struct check mrt_gpu_checks[] = {
	{ MRT_CAUSE_MANAGED_MEMORY, GPU_PIN | GDR_PIN, { EFAULT, EINVAL }, 0, managed,
	  .fix = USE_CUDA_MALLOC ". On a NIC with ODP: UCX_REG_NONBLOCK_MEM_TYPES=cuda-managed" },
	{ MRT_CAUSE_NO_GPUDIRECT, GPU_PIN | GDR_PIN, { EFAULT, EINVAL }, MRT_SEEN_GPU, no_gpudirect,
	  .fix = "Stage through host memory: NCCL_NET_GDR_LEVEL=0, UCX_IB_GPU_DIRECT_RDMA=no",
	  .policy = "no-gpudirect; no-gdrcopy" },
	{ MRT_CAUSE_NOT_RDMA_CAPABLE, GPU_PIN | GDR_PIN, { EFAULT, EINVAL }, MRT_SEEN_GPU, not_capable,
	  .fix = "Allocate it with cuMemCreate and allocFlags.gpuDirectRDMACapable = 1, or with "
		 "ncclMemAlloc" },
	{ MRT_CAUSE_UNMAPPED_RANGE, GPU_PIN | GDR_PIN, { EFAULT, EINVAL }, MRT_SEEN_GPU, overrun,
	  .fix = CHECK_THE_RANGE },
	{ MRT_CAUSE_NO_PEERMEM, GPU_PIN, { EFAULT }, MRT_SEEN_GPU, no_peermem,
	  .fix = "As root on the host: modprobe nvidia-peermem. If that says \"Invalid argument\", "
		 "reinstall the GPU driver after OFED" },
	{ MRT_CAUSE_UNMAPPED_RANGE, GDR_PIN, { EFAULT, EINVAL }, 0, not_on_gpu,
	  .fix = CHECK_THE_RANGE },
	{ MRT_CAUSE_GDR_ALIGNMENT, GDR_PIN | GDR_MAP, { EINVAL }, 0, unaligned_gdr,
	  .fix = "Round the address down and the length up to 64 KiB, for the pin and the map alike",
	  .policy = "no-gdrcopy", .consults = MRT_SEEN_OBJECT },

	{ MRT_CAUSE_NO_CUDA_CONTEXT, EXPORT, { MRT_CUDA_ERROR_INVALID_CONTEXT }, 0, no_context,
	  .fix = "Call cudaSetDevice or cuCtxSetCurrent in that thread first" },
	{ MRT_CAUSE_MANAGED_MEMORY, EXPORT, { MRT_CUDA_ERROR_INVALID_VALUE, MRT_CUDA_ERROR_NOT_SUPPORTED }, 0, managed,
	  .fix = USE_CUDA_MALLOC },
	{ MRT_CAUSE_DMABUF_UNUSABLE, EXPORT, { 0 }, MRT_SEEN_GPU, no_export,
	  .fix = "Install NVIDIA's open kernel module. Or load nvidia-peermem and set "
		 "NCCL_DMABUF_ENABLE=0 or UCX_CUDA_COPY_DMABUF=no", .policy = "no-dmabuf" },
	{ MRT_CAUSE_DMABUF_RANGE, EXPORT, { MRT_CUDA_ERROR_INVALID_VALUE }, 0, not_on_gpu,
	  .fix = "Export only live GPU memory; register host memory with ibv_reg_mr" },
	{ MRT_CAUSE_DMABUF_RANGE, EXPORT, { MRT_CUDA_ERROR_INVALID_VALUE }, 0, unaligned_export,
	  .fix = "Export the buffer rounded out to whole pages, and register it with its offset" },
	{ MRT_CAUSE_DMABUF_RANGE, EXPORT, { MRT_CUDA_ERROR_INVALID_VALUE }, MRT_SEEN_GPU, overrun,
	  .fix = "Export no more than is allocated and mapped" },
	{ MRT_CAUSE_DMABUF_RANGE, EXPORT, { MRT_CUDA_ERROR_INVALID_VALUE }, MRT_SEEN_GPU, inside_pool_chunk,
	  .fix = "Export from CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, or use cudaMalloc" },
	{ 0 },
};
// clang-format on
