/* The enumerations and flags that events carry. Numbers are part of the format: only append. */
#ifndef MRTRACE_VALUES_H
#define MRTRACE_VALUES_H

// clang-format off
/* MEMORY(id, name). Host memory that CUDA has pinned is HOST, with MRT_MARK_CUDA_HOST. */
#define MRT_MEMORIES(MEMORY) \
	MEMORY(UNKNOWN,      "unknown") \
	MEMORY(HOST,         "host") \
	MEMORY(NIC,          "nic") \
	MEMORY(CUDA,         "cuda") \
	MEMORY(CUDA_VMM,     "cuda-vmm") \
	MEMORY(CUDA_POOL,    "cuda-pool") \
	MEMORY(CUDA_MANAGED, "cuda-managed")

/* PATH(id, name, title): how the device reaches a region. NONE regions hold no memory. */
#define MRT_PATHS(PATH) \
	PATH(NONE,        "none",        "no memory") \
	PATH(PINNED,      "host-pinned", "host pinned") \
	PATH(ODP,         "odp",         "ODP") \
	PATH(DMABUF,      "dmabuf",      "dma-buf") \
	PATH(PEERMEM,     "peermem",     "peer memory") \
	PATH(DATA_DIRECT, "data-direct", "Data Direct") \
	PATH(GDRCOPY,     "gdrcopy",     "GDRCopy") \
	PATH(NIC,         "nic-memory",  "NIC memory")

/* ACCESS(name, bit): as in enum ibv_access_flags. ibv_exp_reg_mr's bits are moved to these. */
#define MRT_ACCESS_FLAGS(ACCESS) \
	ACCESS(LOCAL_WRITE,      0) \
	ACCESS(REMOTE_WRITE,     1) \
	ACCESS(REMOTE_READ,      2) \
	ACCESS(REMOTE_ATOMIC,    3) \
	ACCESS(MW_BIND,          4) \
	ACCESS(ZERO_BASED,       5) \
	ACCESS(ON_DEMAND,        6) \
	ACCESS(HUGETLB,          7) \
	ACCESS(FLUSH_GLOBAL,     8) \
	ACCESS(FLUSH_PERSISTENT, 9) \
	ACCESS(RELAXED_ORDERING, 20)

/* PROPERTY(id, name): the text facts of a process. Those marked "each" come more than once. */
#define MRT_PROPERTIES(PROPERTY) \
	PROPERTY(HOST,         "host") \
	PROPERTY(BOOT_ID,      "boot_id") \
	PROPERTY(KERNEL,       "kernel") \
	PROPERTY(COMMAND,      "command") \
	PROPERTY(LAUNCHER,     "launcher") \
	PROPERTY(JOB,          "job") \
	PROPERTY(RUN,          "run") \
	PROPERTY(VERSION,      "mrtrace") \
	PROPERTY(SETTING,      "setting")      /* each: NAME=value */ \
	PROPERTY(LIBRARY,      "library")      /* each: name=version, the version may be empty */ \
	PROPERTY(RULE,         "rule")         /* each: a rule's text, in the policy's order */ \
	PROPERTY(POLICY_ERROR, "policy_error")
// clang-format on

#define MRT_MEMORY_ID(id, ...) MRT_MEMORY_##id,
enum mrt_memory { MRT_MEMORIES(MRT_MEMORY_ID) MRT_MEMORY_COUNT };

#define MRT_PATH_ID(id, ...) MRT_PATH_##id,
enum mrt_path { MRT_PATHS(MRT_PATH_ID) MRT_PATH_COUNT };

#define MRT_ACCESS_BIT(name, bit) MRT_ACCESS_##name = 1 << (bit),
enum mrt_access { MRT_ACCESS_FLAGS(MRT_ACCESS_BIT) };

#define MRT_PROPERTY_ID(id, ...) MRT_PROPERTY_##id,
enum mrt_property { MRT_PROPERTIES(MRT_PROPERTY_ID) MRT_PROPERTY_COUNT };

/* What is known of a call before it is made. */
enum mrt_mark {
	MRT_MARK_PROBE = 1 << 0,     /* a capability probe, or the release of what one returned */
	MRT_MARK_INJECTED = 1 << 1,  /* a rule answers in the library's place */
	MRT_MARK_DELAYED = 1 << 2,   /* a rule adds to its duration */
	MRT_MARK_CUDA_HOST = 1 << 3, /* host memory that CUDA allocated or registered */
	MRT_MARK_DMABUF = 1 << 4,    /* the program passed a descriptor, not a pointer */
};

/* Where a process runs and what it may do. */
enum mrt_trait {
	MRT_TRAIT_DRY_RUN = 1 << 0,
	MRT_TRAIT_IPC_LOCK = 1 << 1, /* has CAP_IPC_LOCK, outside any user namespace */
	MRT_TRAIT_USER_NAMESPACE = 1 << 2,
	MRT_TRAIT_PEERMEM = 1 << 3, /* a GPU peer-memory module is really loaded */
	MRT_TRAIT_GDRDRV = 1 << 4,
	MRT_TRAIT_SLURM = 1 << 5,
	MRT_TRAIT_CONTAINER = 1 << 6,
	MRT_TRAIT_KUBERNETES = 1 << 7,
	MRT_TRAIT_FORKED = 1 << 8,	/* forked, without exec */
	MRT_TRAIT_CUDA_ACTIVE = 1 << 9, /* had initialised the CUDA driver at one of its calls */
};

/* Bits of the `flags` argument of the calls that have one; the libraries define them. */
enum {
	MRT_MLX5_DATA_DIRECT = 1,
	MRT_GDR_FORCE_PCIE = 1,
	MRT_CUDA_EXPORT_PCIE = 1,
	MRT_REREG_TRANSLATION = 1,
	MRT_REREG_PD = 2,
	MRT_REREG_ACCESS = 4,
};

enum {
	MRT_NO_RANK = -1,
	MRT_ERROR_UNSET = 0xffff, /* the call failed and left errno 0 */
};

#endif
