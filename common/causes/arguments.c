/* Causes that lie in the call itself. */
#include "check.h"

enum {
	REMOTE_CHANGE = MRT_ACCESS_REMOTE_WRITE | MRT_ACCESS_REMOTE_ATOMIC,
	/* Bits 20 to 29 are optional: whoever does not know one ignores it. */
	OPTIONAL_ACCESS = 0x3ff00000,
	KNOWN_ACCESS = (2 * MRT_ACCESS_FLUSH_PERSISTENT - 1) | OPTIONAL_ACCESS,
	DMABUF_ACCESS =
		MRT_ACCESS_LOCAL_WRITE | MRT_ACCESS_REMOTE_READ | REMOTE_CHANGE | OPTIONAL_ACCESS,
};

static enum verdict injected(const struct failure *f)
{
	if (!(f->call->begin.marks & MRT_MARK_INJECTED))
		return UNDECIDED;
	return BECAUSE(f, "the policy injected this failure; the library was not called");
}

static enum verdict zero_length(const struct failure *f)
{
	return f->length ? RULED_OUT : BECAUSE(f, "the length is 0");
}

static enum verdict invalid_access(const struct failure *f)
{
	uint32_t stray =
		f->access & ~(uint32_t)(f->subject == DMABUF ? DMABUF_ACCESS : KNOWN_ACCESS);

	if (f->access & REMOTE_CHANGE && !(f->access & MRT_ACCESS_LOCAL_WRITE))
		return BECAUSE(f, "it asks for %s without LOCAL_WRITE",
			       f->access & MRT_ACCESS_REMOTE_WRITE ? "REMOTE_WRITE"
								   : "REMOTE_ATOMIC");
	if (!stray)
		return RULED_OUT;
	FIX(f, "Take 0x%x out of the access flags", stray);
	return BECAUSE(f, "access bits 0x%x are not valid for this call", stray);
}

static enum verdict no_odp(const struct failure *f)
{
	if (!shows(f, MRT_FACT_NO_ODP))
		return RULED_OUT;
	return BECAUSE(f, "it asks for ON_DEMAND, and the device has no on-demand paging");
}

static enum verdict no_atomics(const struct failure *f)
{
	if (!(f->access & MRT_ACCESS_REMOTE_ATOMIC) || !shows(f, MRT_FACT_NO_ATOMICS))
		return UNDECIDED;
	return BECAUSE(f, "it asks for REMOTE_ATOMIC, and the device has no atomic operations");
}

static enum verdict bad_descriptor(const struct failure *f)
{
	int fd = f->call->arguments.fd;

	if (shows(f, MRT_FACT_CLOSED_FD))
		return BECAUSE(f, "descriptor %d is not open", fd);
	if (shows(f, MRT_FACT_NOT_DMABUF))
		return BECAUSE(f, "descriptor %d is no dma-buf", fd);
	return UNDECIDED;
}

static enum verdict outside_dmabuf(const struct failure *f)
{
	uint64_t offset = f->call->arguments.offset;
	uint64_t size = f->evidence->object_size;
	uint64_t iova = mrt_call_iova(f->call);
	bool has_iova = f->call->begin.call != MRT_CALL_MLX5DV_DEVX_UMEM_REG_EX;

	if (size && (offset > size || f->length > size - offset))
		return BECAUSE(f,
			       "offset %" PRIu64 " + length %" PRIu64
			       " runs past the end of the dma-buf, which has %" PRIu64 " bytes",
			       offset, f->length, size);
	if (has_iova && (iova ^ offset) % page_size(f))
		return BECAUSE(f, "iova %#" PRIx64 " and offset %#" PRIx64 " differ within a page",
			       iova, offset);
	return size ? RULED_OUT : UNDECIDED;
}

static enum verdict misaligned_iova(const struct failure *f)
{
	uint64_t iova = mrt_call_iova(f->call);
	enum mrt_call_id call = f->call->begin.call;

	if ((call != MRT_CALL_IBV_REG_MR_IOVA && call != MRT_CALL_IBV_REG_MR_IOVA2 &&
	     call != MRT_CALL_IBV_REG_MR_EX) ||
	    !((iova ^ f->addr) % page_size(f)))
		return UNDECIDED;
	return BECAUSE(f, "iova %#" PRIx64 " and address %#" PRIx64 " differ within a page", iova,
		       f->addr);
}

static enum verdict no_dmabuf_verb(const struct failure *f)
{
	if (f->call->begin.call == MRT_CALL_MLX5DV_REG_DMABUF_MR &&
	    f->call->arguments.flags & MRT_MLX5_DATA_DIRECT) {
		FIX(f, "Register without Data Direct: NCCL_IB_DATA_DIRECT=0, UCX_IB_DIRECT_NIC=n");
		return BECAUSE(f, "this device or its driver has no Data Direct for dma-bufs");
	}
	return BECAUSE(f, f->error == EOPNOTSUPP ? "the device's driver cannot register dma-bufs"
						 : "the kernel cannot register dma-bufs");
}

static enum verdict changes_dmabuf(const struct failure *f)
{
	enum mrt_path path = f->call->end.path;

	if (mrt_call_kind(f->call) != MRT_KIND_REREGISTER ||
	    (path != MRT_PATH_DMABUF && path != MRT_PATH_DATA_DIRECT))
		return UNDECIDED;
	return BECAUSE(f, "the region is a dma-buf, which cannot be re-registered");
}

static enum verdict unsupported(const struct failure *f)
{
	if (mrt_call_kind(f->call) == MRT_KIND_REREGISTER)
		FIX(f, "Deregister the region and register it again");
	else if (f->subject & VERBS_PIN)
		return UNDECIDED;
	return BECAUSE(f, "the device's driver does not offer this operation");
}

static enum verdict in_use(const struct failure *f)
{
	return BECAUSE(f, "a memory window or another object still refers to the region");
}

// clang-format off
const struct check mrt_argument_checks[] = {
	{ MRT_CAUSE_INJECTED_FAILURE, ANY_BUT_EXPORT | EXPORT, { 0 }, 0, injected,
	  .fix = "Take the rule out of MRTRACE_POLICY when the test is over" },
	{ MRT_CAUSE_ZERO_LENGTH, VERBS_REGION | GDR_PIN, { EINVAL }, 0, zero_length,
	  .fix = "Skip empty buffers: only some devices accept them" },
	{ MRT_CAUSE_ZERO_LENGTH, EXPORT, { MRT_CUDA_ERROR_INVALID_VALUE }, 0, zero_length,
	  .fix = "Skip empty buffers" },
	{ MRT_CAUSE_BAD_IOVA, VERBS_PIN | ON_DEMAND, { EINVAL }, 0, misaligned_iova,
	  .fix = "Give the iova the same offset in its page as the address has" },
	{ MRT_CAUSE_BAD_ACCESS_FLAGS, VERBS_REGION, { EINVAL }, 0, invalid_access,
	  .fix = "Add IBV_ACCESS_LOCAL_WRITE to the access flags" },
	{ MRT_CAUSE_BAD_ACCESS_FLAGS, ON_DEMAND, { EOPNOTSUPP, EINVAL }, MRT_SEEN_DEVICE, no_odp,
	  .fix = "Register without IBV_ACCESS_ON_DEMAND", .policy = "pin" },
	{ MRT_CAUSE_BAD_ACCESS_FLAGS, VERBS_REGION, { EOPNOTSUPP }, MRT_SEEN_DEVICE, no_atomics,
	  .fix = "Register without IBV_ACCESS_REMOTE_ATOMIC" },
	{ MRT_CAUSE_DMABUF_RANGE, DMABUF, { EINVAL }, 0, outside_dmabuf,
	  .fix = "Export the buffer rounded out to whole pages, and pass its offset in that export",
	  .policy = "rescue", .consults = MRT_SEEN_OBJECT },
	{ MRT_CAUSE_DMABUF_RANGE, DMABUF, { EBADF, EINVAL }, MRT_SEEN_OBJECT, bad_descriptor,
	  .fix = "Check that the export succeeded, and close its descriptor only after registering" },
	{ MRT_CAUSE_DMABUF_UNUSABLE, DMABUF, { EOPNOTSUPP, EPROTONOSUPPORT }, 0, no_dmabuf_verb,
	  .fix = "dma-buf needs Linux 5.12, rdma-core 34 and a NIC driver that has it. Or load "
		 "nvidia-peermem and set NCCL_DMABUF_ENABLE=0 or UCX_CUDA_COPY_DMABUF=no",
	  .policy = "no-dmabuf" },
	{ MRT_CAUSE_UNSUPPORTED_CALL, OTHER, { EINVAL }, 0, changes_dmabuf,
	  .fix = "Deregister it and register it again. If a dmabuf or rescue rule made it a dma-buf, "
		 "narrow that rule" },
	{ MRT_CAUSE_UNSUPPORTED_CALL, VERBS_PIN | QUEUE | OTHER, { EOPNOTSUPP, ENOSYS, EPROTONOSUPPORT },
	  0, unsupported, .fix = "Do without it on this device, or update its driver and rdma-core" },
	{ MRT_CAUSE_REGION_IN_USE, RELEASE, { EBUSY }, 0, in_use,
	  .fix = "Destroy the windows and keys that are bound to it first" },
	{ 0 },
};
// clang-format on
