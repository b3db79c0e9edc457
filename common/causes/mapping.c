/* Causes that lie in how host memory is mapped. */
#include "check.h"

/* The kernel counts a region's pages in 32 bits. */
static bool is_absurd(const struct failure *f)
{
	return f->length / page_size(f) > UINT32_MAX || f->addr + f->length < f->addr;
}

static enum verdict unmapped(const struct failure *f)
{
	uint64_t fault = f->evidence->fault;
	bool reserved = shows(f, MRT_FACT_NO_ACCESS);

	if (!reserved && !shows(f, MRT_FACT_UNMAPPED))
		return RULED_OUT;
	if (!f->addr)
		return BECAUSE(f, "the address is NULL");
	if (f->addr == UINT64_MAX)
		return BECAUSE(f, "the address is MAP_FAILED");
	if (fault > f->addr)
		return BECAUSE(f, "only the first %s of the range is %s, up to %#" PRIx64,
			       SIZE(fault - f->addr), reserved ? "accessible" : "mapped", fault);
	if (!reserved)
		return BECAUSE(f, "nothing is mapped at %#" PRIx64, fault);
	return BECAUSE(f, "%#" PRIx64 " is reserved but not accessible (PROT_NONE)%s", fault,
		       f->evidence->traits & MRT_TRAIT_CUDA_ACTIVE
			       ? ", and CUDA has no memory there, as after cudaFree"
			       : "");
}

/* A hole is refused as too much to pin, or by fork protection, before any page is looked at. */
static enum verdict unmapped_in_disguise(const struct failure *f)
{
	bool is_refused =
		f->error == ENOMEM ? mrt_exceeds_memlock(f) || is_absurd(f) : is_absurd(f);

	if (shows(f, MRT_FACT_UNMAPPED))
		is_refused |= f->error == ENOMEM && shows(f, MRT_FACT_FORK_PROTECTION);
	else if (!shows(f, MRT_FACT_NO_ACCESS))
		return UNDECIDED;
	return is_refused ? unmapped(f) : UNDECIDED;
}

static enum verdict read_only(const struct failure *f)
{
	if (!shows(f, MRT_FACT_READ_ONLY))
		return RULED_OUT;
	if (!(f->access & MRT_ACCESS_WRITES)) {
		FIX(f, "Map it MAP_PRIVATE, or copy the data");
		return BECAUSE(f,
			       "%#" PRIx64 " is a shared read-only mapping, which Linux before 6.2 "
			       "does not pin even for reading",
			       f->evidence->fault);
	}
	return BECAUSE(f, "it asks for write access, and the memory at %#" PRIx64 " is read-only",
		       f->evidence->fault);
}

static enum verdict file_backed(const struct failure *f)
{
	uint32_t traits = f->evidence->traits;
	uint64_t fault = f->evidence->fault;

	if (shows(f, MRT_FACT_DEVICE_MAPPING)) {
		FIX(f,
		    "Register a dma-buf of that device's memory; after gdr_map, the GPU address");
		return BECAUSE(f, "%#" PRIx64 " maps a device's memory, which has no pages to pin",
			       fault);
	}
	if (shows(f, MRT_FACT_PAST_FILE_END)) {
		FIX(f, "Extend the file with ftruncate before registering, or register less");
		return BECAUSE(f, "the mapping goes past the end of its file at %#" PRIx64, fault);
	}
	if (shows(f, MRT_FACT_TMPFS_FULL)) {
		FIX(f, "Give it more room: %s",
		    traits & MRT_TRAIT_KUBERNETES
			    ? "mount an emptyDir with medium: Memory at /dev/shm"
		    : traits & MRT_TRAIT_CONTAINER ? "docker run --shm-size=SIZE, or --ipc=host"
						   : "mount -o remount,size=SIZE /dev/shm");
		return BECAUSE(
			f, "%#" PRIx64 " maps a file on a tmpfs, such as /dev/shm, that is full",
			fault);
	}
	if (!shows(f, MRT_FACT_DISK_FILE))
		return shows(f, MRT_FACT_FILE_SIZE_UNKNOWN) ? UNDECIDED : RULED_OUT;
	return BECAUSE(f,
		       "%#" PRIx64
		       " is a shared mapping of a file on disk, which Linux 6.5 and later "
		       "do not pin for writing",
		       fault);
}

/* The kernel counts huge pages against a cgroup's limit only when they are first touched. */
static enum verdict no_huge_pages(const struct failure *f)
{
	bool has_free = shows(f, MRT_FACT_HUGE_PAGES_FREE);

	if (!shows(f, MRT_FACT_HUGE_PAGES_MISSING))
		return UNDECIDED;
	FIX(f, "%s. Or use no huge pages; for UCX's own buffers: UCX_ALLOC=thp,md,mmap,heap",
	    f->evidence->traits & MRT_TRAIT_KUBERNETES
		    ? "Give the pod enough of them in resources.limits, as in hugepages-2Mi: 1Gi"
	    : has_free ? "Raise hugetlb.*.max in the job's cgroup, and check its NUMA binding"
		       : "As root on the host, raise the sysctl vm.nr_hugepages");
	return BECAUSE(f, "%#" PRIx64 " needs huge pages that the kernel would not supply%s",
		       f->evidence->fault, has_free ? ", though the host has some free" : "");
}

static enum verdict dax(const struct failure *f)
{
	if (!shows(f, MRT_FACT_DAX_FILE))
		return RULED_OUT;
	return BECAUSE(f, "%#" PRIx64 " maps a file on a DAX file system, which cannot be pinned",
		       f->evidence->fault);
}

/* madvise cannot split a huge page, and libibverbs rounds to small ones unless it is told. */
static enum verdict split_huge_page(const struct failure *f)
{
	uint64_t huge = f->evidence->backing_page;
	uint64_t page = page_size(f);

	if (!shows(f, MRT_FACT_FORK_PROTECTION) || shows(f, MRT_FACT_HUGEPAGES_SAFE) ||
	    huge <= page ||
	    (f->addr % huge < page && (f->addr + f->length + page - 1) % huge < page))
		return RULED_OUT;
	return BECAUSE(f, "fork protection is on, and cannot cover part of a %s huge page",
		       SIZE(huge));
}

// clang-format off
const struct check mrt_mapping_checks[] = {
	{ MRT_CAUSE_UNMAPPED_RANGE, HOST_PIN, { EFAULT }, MRT_SEEN_RANGE, unmapped,
	  .fix = CHECK_THE_RANGE },
	{ MRT_CAUSE_UNMAPPED_RANGE, HOST_PIN, { ENOMEM, EINVAL }, MRT_SEEN_RANGE, unmapped_in_disguise,
	  .fix = CHECK_THE_RANGE, .consults = MRT_SEEN_FORK | MRT_SEEN_MEMLOCK },
	{ MRT_CAUSE_READ_ONLY_MAPPING, HOST_PIN, { EFAULT }, MRT_SEEN_RANGE, read_only,
	  .fix = "Copy the data to writable memory, or ask for no write access: a send buffer needs none" },
	{ MRT_CAUSE_FILE_BACKED_MAPPING, HOST_PIN, { EFAULT }, MRT_SEEN_RANGE, file_backed,
	  .fix = "Keep the file in /dev/shm, a memfd or hugetlbfs; or map it MAP_PRIVATE" },
	{ MRT_CAUSE_NO_HUGE_PAGES, HOST_PIN, { EFAULT }, MRT_SEEN_RANGE, .run = no_huge_pages },
	{ MRT_CAUSE_FILE_BACKED_MAPPING, HOST_PIN, { EOPNOTSUPP }, MRT_SEEN_RANGE, dax,
	  .fix = "Use a devdax device, or register with IBV_ACCESS_ON_DEMAND", .policy = "odp:mem=host" },
	{ MRT_CAUSE_FORK_HAZARD, HOST_PIN, { EINVAL }, MRT_SEEN_FORK | MRT_SEEN_PAGES, split_huge_page,
	  .fix = "Set RDMAV_HUGEPAGES_SAFE=1, or register whole huge pages" },
	{ 0 },
};
// clang-format on
