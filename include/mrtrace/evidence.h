/* What the shim finds out about a call that failed or was slow, while it can still be seen. */
#ifndef MRTRACE_EVIDENCE_H
#define MRTRACE_EVIDENCE_H

// clang-format off
/* A field counts only if `seen` has the group named beside it. A limit of UINT64_MAX is none. */
#define MRT_FIELDS_evidence(FIELD) \
	FIELD(U8, cause)          /* what the cause rule made of the rest; 0 if the call succeeded */ \
	FIELD(X32, seen)          /* enum mrt_seen */ \
	FIELD(X32, facts)         /* enum mrt_fact */ \
	FIELD(X32, traits)        /* enum mrt_trait, at the time of the call */ \
	FIELD(U32, page_size) \
	FIELD(U64, memlock_soft)  /* MEMLOCK */ \
	FIELD(U64, memlock_hard) \
	FIELD(U64, pinned)        /* VmPin */ \
	FIELD(U64, files_soft)    /* FILES */ \
	FIELD(U64, files_hard) \
	FIELD(U32, open_files) \
	FIELD(U32, open_dmabufs) \
	FIELD(X64, fault)         /* RANGE: the first byte that has the fault named in `facts` */ \
	FIELD(U64, backing_page)  /* PAGES: the largest page size of the range's mappings */ \
	FIELD(U64, small_bytes)   /* of the range, at least so many are not in huge pages */ \
	FIELD(U32, mappings)      /* MAP_COUNT */ \
	FIELD(U32, max_mappings) \
	FIELD(U64, max_mr_size)   /* DEVICE */ \
	FIELD(U32, max_mr) \
	FIELD(U64, live_regions)  /* of this process, on this device */ \
	FIELD(U64, bar1_size)     /* BAR1 */ \
	FIELD(U64, bar1_used)     /* by this process's live regions, at least */ \
	FIELD(U64, object_size)   /* OBJECT: of the dma-buf, or of the pin that is being mapped */
// clang-format on

/* What could be examined. What could not is neither blamed nor ruled out. */
enum mrt_seen {
	MRT_SEEN_MEMLOCK = 1 << 0,
	MRT_SEEN_FILES = 1 << 1,
	MRT_SEEN_RANGE = 1 << 2,
	MRT_SEEN_PAGES = 1 << 3,
	MRT_SEEN_MAP_COUNT = 1 << 4,
	MRT_SEEN_DEVICE = 1 << 5,
	MRT_SEEN_BAR1 = 1 << 6,
	MRT_SEEN_OBJECT = 1 << 7,
	MRT_SEEN_GPU = 1 << 8,
	MRT_SEEN_FORK = 1 << 9,
};

enum mrt_fact {
	/* RANGE: the first fault that stops the kernel from pinning it as asked. */
	MRT_FACT_UNMAPPED = 1 << 0,
	MRT_FACT_NO_ACCESS = 1 << 1,
	MRT_FACT_READ_ONLY = 1 << 2,
	MRT_FACT_DISK_FILE = 1 << 3, /* shared, writable, and written back to a disk */
	MRT_FACT_DAX_FILE = 1 << 4,
	MRT_FACT_DEVICE_MAPPING = 1 << 5, /* VmFlags has io or pf */
	MRT_FACT_PAST_FILE_END = 1 << 6,
	MRT_FACT_TMPFS_FULL = 1 << 7,
	/* PAGES */
	MRT_FACT_THP_DISABLED = 1 << 8,
	/* FORK */
	MRT_FACT_FORK_PROTECTION = 1 << 9, /* libibverbs marks each region MADV_DONTFORK */
	MRT_FACT_HUGEPAGES_SAFE = 1 << 10, /* RDMAV_HUGEPAGES_SAFE is set */
	/* DEVICE */
	MRT_FACT_NO_ODP = 1 << 11,
	MRT_FACT_NO_ATOMICS = 1 << 12,
	/* GPU */
	MRT_FACT_GPU_NO_RDMA = 1 << 13,
	MRT_FACT_GPU_NO_DMABUF = 1 << 14,
	MRT_FACT_VMM_UNFLAGGED = 1 << 15, /* created without gpuDirectRDMACapable */
	MRT_FACT_GPU_OVERRUN = 1 << 16,	  /* the range runs past its GPU allocation */
	/* OBJECT */
	MRT_FACT_CLOSED_FD = 1 << 17,
	MRT_FACT_NOT_DMABUF = 1 << 18,
	/* So many calls have failed that the costly groups were left out, to spare the job. */
	MRT_FACT_HURRIED = 1 << 19,
	/* GPU: pool memory that is not at the start of its mapping. */
	MRT_FACT_INSIDE_POOL_CHUNK = 1 << 20,
	/* RANGE: hugetlb pages that the kernel did not supply, and whether it has any free. */
	MRT_FACT_HUGE_PAGES_MISSING = 1 << 21,
	MRT_FACT_HUGE_PAGES_FREE = 1 << 22,
	/* The device has refused a dma-buf probe, or the verbs library lacks the call. */
	MRT_FACT_NIC_NO_DMABUF = 1 << 23,
	/* RANGE: it maps a file that may be too short for it. */
	MRT_FACT_FILE_SIZE_UNKNOWN = 1 << 24,
};

#endif
