/* Causes that lie in a limit of the process, the GPU or the NIC. */
#include "check.h"
#include "mrtrace/obstacles.h"

enum {
	/* The GPU's driver keeps part of BAR1: 256 MiB of it holds about 220 MiB. */
	BAR1_RESERVE = 36 << 20,
	/* A failed madvise takes back the mappings that it split off. */
	MAP_COUNT_SLACK = 4,
};

static uint64_t add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

const char *mrt_memlock_fix(uint32_t traits, uint64_t hard_limit, uint64_t needed)
{
	bool slurm = traits & MRT_TRAIT_SLURM;

	if (hard_limit == UINT64_MAX)
		return slurm ? "The hard limit allows more; in the job script, before srun: "
			       "ulimit -l unlimited"
			     : "The hard limit allows more: ulimit -l unlimited";
	if (hard_limit >= needed)
		return slurm ? "The hard limit allows more; in the job script, before srun: "
			       "ulimit -l $(ulimit -Hl)"
			     : "The hard limit allows more: ulimit -l $(ulimit -Hl)";
	if (traits & MRT_TRAIT_KUBERNETES)
		return "The hard limit is too low as well, and pods inherit it: set "
		       "LimitMEMLOCK=infinity in the node's containerd or CRI-O unit. Or run as root "
		       "with IPC_LOCK in securityContext.capabilities.add";
	/* Slurm's containers inherit the limits of slurmd, so it comes before them. */
	if (slurm)
		return "The hard limit is too low as well: an administrator must set "
		       "LimitMEMLOCK=infinity in slurmd's unit and "
		       "PropagateResourceLimitsExcept=MEMLOCK in slurm.conf";
	if (traits & MRT_TRAIT_CONTAINER)
		return "The hard limit is too low as well: start the container with "
		       "docker run --ulimit memlock=-1";
	return "The hard limit is too low as well: as root, add \"* - memlock unlimited\" to "
	       "/etc/security/limits.conf and log in again; for a systemd service, set "
	       "LimitMEMLOCK=infinity";
}

/*
 * What the kernel charges for a call. A provider rounds a queue up to a power of two and adds a
 * doorbell page; only it knows the size of an entry, so this takes the usual ones.
 */
static uint64_t charge(const struct failure *f)
{
	uint64_t page = page_size(f);

	if (f->subject != QUEUE)
		return add(add(f->addr % page, f->length), page - 1) / page * page;

	enum mrt_call_id call = f->call->begin.call;
	bool pair = call == MRT_CALL_IBV_CREATE_QP || call == MRT_CALL_IBV_CREATE_QP_EX;
	uint64_t entries = 1;

	while (entries <= (uint32_t)f->call->arguments.flags)
		entries *= 2;
	return entries * (pair ? 256 : 64) + 2 * page;
}

bool mrt_exceeds_memlock(const struct failure *f)
{
	const struct mrt_evidence_event *e = f->evidence;

	return e->seen & MRT_SEEN_MEMLOCK && !(e->traits & MRT_TRAIT_IPC_LOCK) &&
	       add(e->pinned, charge(f)) > e->memlock_soft;
}

static bool can_be_rescued(const struct failure *f, uint64_t needed)
{
	bool has_odp = f->evidence->seen & MRT_SEEN_DEVICE && !shows(f, MRT_FACT_NO_ODP);

	return !mrt_action_was_no_help(f->call, MRT_ACTION_RESCUE) &&
	       (f->evidence->memlock_hard >= needed || (has_odp && !mrt_odp_obstacle(f->call)));
}

static enum verdict memlock(const struct failure *f)
{
	const struct mrt_evidence_event *e = f->evidence;
	uint64_t needed = add(e->pinned, charge(f));

	/* The kernel answers EPERM exactly when the limit is 0. */
	if (!mrt_exceeds_memlock(f) || (f->error == EPERM && e->memlock_soft))
		return f->subject == QUEUE && e->memlock_soft != UINT64_MAX ? UNDECIDED : RULED_OUT;
	FIX(f, "%s", mrt_memlock_fix(e->traits, e->memlock_hard, needed));
	if (can_be_rescued(f, needed))
		f->diagnosis->policy =
			f->subject == QUEUE ? "rescue; rescue:call=ibv_create_*" : "rescue";
	return BECAUSE(f, "the locked-memory limit is %s and %s is pinned%s", SIZE(e->memlock_soft),
		       e->pinned ? SIZE(e->pinned) : "nothing",
		       e->traits & MRT_TRAIT_USER_NAMESPACE
			       ? " (in a user namespace, CAP_IPC_LOCK does not lift it)"
			       : "");
}

static enum verdict map_count(const struct failure *f)
{
	const struct mrt_evidence_event *e = f->evidence;
	bool protects = shows(f, MRT_FACT_FORK_PROTECTION);

	if ((uint64_t)e->mappings + MAP_COUNT_SLACK < e->max_mappings)
		return RULED_OUT;
	FIX(f, "As root on the host: sysctl -w vm.max_map_count=%" PRIu64 "%s",
	    e->max_mappings < 1 << 19 ? UINT64_C(1) << 20 : 2 * (uint64_t)e->max_mappings,
	    protects ? ". If the job never forks, unset RDMAV_FORK_SAFE and set UCX_IB_FORK_INIT=no"
		     : "");
	return BECAUSE(f, "the process has %u mappings and vm.max_map_count is %u%s", e->mappings,
		       e->max_mappings,
		       protects ? "; fork protection adds two for each region" : "");
}

static enum verdict fd_limit(const struct failure *f)
{
	const struct mrt_evidence_event *e = f->evidence;
	char dmabufs[48] = "";

	if (e->open_files < e->files_soft)
		return RULED_OUT;
	if (e->open_dmabufs)
		snprintf(dmabufs, sizeof(dmabufs), ", %u of them by dma-bufs", e->open_dmabufs);
	FIX(f, "Close each dma-buf's descriptor once it is registered. Or raise the limit: %s",
	    e->files_hard > e->files_soft ? "ulimit -n $(ulimit -Hn)"
	    : e->traits & MRT_TRAIT_KUBERNETES
		    ? "LimitNOFILE in the node's containerd or CRI-O unit"
	    : e->traits & MRT_TRAIT_SLURM     ? "LimitNOFILE in slurmd's unit"
	    : e->traits & MRT_TRAIT_CONTAINER ? "docker run --ulimit nofile=1048576"
					      : "nofile in /etc/security/limits.conf");
	return BECAUSE(f, "all %" PRIu64 " file descriptors that the process may have are taken%s",
		       e->files_soft, dmabufs);
}

/* Other processes share the aperture unseen, so room in it rules nothing out. */
static enum verdict bar1(const struct failure *f)
{
	const struct mrt_evidence_event *e = f->evidence;

	if (add(add(e->bar1_used, f->length), BAR1_RESERVE) <= e->bar1_size)
		return UNDECIDED;
	return BECAUSE(f,
		       "the BAR1 aperture of GPU %d is %s, of which the driver keeps about 36 MiB "
		       "and this process already uses %s",
		       f->call->gpu.ordinal, SIZE(e->bar1_size),
		       e->bar1_used ? SIZE(e->bar1_used) : "nothing");
}

static enum verdict nic_limit(const struct failure *f)
{
	const struct mrt_evidence_event *e = f->evidence;

	if (e->max_mr_size && f->length != UINT64_MAX && f->length > e->max_mr_size) {
		FIX(f, "Register the buffer in pieces of at most %s", SIZE(e->max_mr_size));
		return BECAUSE(f, "the device's largest region (max_mr_size) is %s",
			       SIZE(e->max_mr_size));
	}
	if (!e->max_mr || e->live_regions < e->max_mr)
		return RULED_OUT;
	return BECAUSE(
		f, "the process has %" PRIu64 " regions on the device, which allows %u (max_mr)",
		e->live_regions, e->max_mr);
}

// clang-format off
const struct check mrt_limit_checks[] = {
	{ MRT_CAUSE_MEMLOCK_LIMIT, VERBS_PIN | QUEUE, { ENOMEM, EPERM }, MRT_SEEN_MEMLOCK,
	  .run = memlock, .consults = MRT_SEEN_DEVICE },
	{ MRT_CAUSE_MAP_COUNT_LIMIT, HOST_PIN | QUEUE | GDR_MAP, { ENOMEM, EAGAIN }, MRT_SEEN_MAP_COUNT,
	  .run = map_count, .consults = MRT_SEEN_FORK },
	{ MRT_CAUSE_FD_LIMIT, EXPORT, { 0 }, MRT_SEEN_FILES, .run = fd_limit },
	{ MRT_CAUSE_FD_LIMIT, ANY_BUT_EXPORT, { EMFILE }, MRT_SEEN_FILES, .run = fd_limit },
	{ MRT_CAUSE_BAR1_EXHAUSTED, GPU_PIN | GDR_PIN | DMABUF, { EFAULT, ENOMEM }, MRT_SEEN_BAR1, bar1,
	  .fix = "Register less GPU memory at a time (UCX_CUDA_COPY_REG_WHOLE_ALLOC=off), or turn on "
		 "Resizable BAR in the firmware", .consults = MRT_SEEN_GPU },
	{ MRT_CAUSE_NIC_LIMIT, VERBS_REGION, { ENOMEM, EINVAL, EIO, EAGAIN, ENOSPC }, MRT_SEEN_DEVICE,
	  nic_limit, .fix = "Register fewer, larger buffers, or cap the cache: UCX_RCACHE_MAX_REGIONS, "
			    "FI_MR_CACHE_MAX_COUNT" },
	{ 0 },
};
// clang-format on
