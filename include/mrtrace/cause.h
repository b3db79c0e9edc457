/*
 * Why a call failed, and what to do about it. The rule is a pure function of a call and its
 * evidence, so the line on stderr, the report and the `rescue` action always agree.
 */
#ifndef MRTRACE_CAUSE_H
#define MRTRACE_CAUSE_H

#include "mrtrace/call.h"

enum mrt_severity {
	MRT_SEVERITY_INFO,
	MRT_SEVERITY_WARNING,
	MRT_SEVERITY_ERROR,
	MRT_SEVERITY_COUNT
};

/*
 * CAUSE(id, name, severity, title). The severity is the usual one: a finding may have another.
 * A cause's position is its number in a trace: only append.
 */
// clang-format off
#define MRT_CAUSES(CAUSE) \
	CAUSE(NONE,                "none",                INFO,    "no failure") \
	CAUSE(MEMLOCK_LIMIT,       "memlock-limit",       ERROR,   "the locked-memory limit") \
	CAUSE(NO_PEERMEM,          "no-peermem",          ERROR,   "a missing peer-memory module") \
	CAUSE(STALE_REGISTRATION,  "stale-registration",  WARNING, "GPU memory freed while registered") \
	CAUSE(HOST_STAGING,        "host-staging",        WARNING, "GPU traffic staged through the host") \
	CAUSE(NOT_RDMA_CAPABLE,    "not-rdma-capable",    ERROR,   "GPU memory that is not RDMA-capable") \
	CAUSE(DMABUF_RANGE,        "dmabuf-range",        ERROR,   "a bad dma-buf range") \
	CAUSE(NIC_LIMIT,           "nic-limit",           ERROR,   "the device's stated limits") \
	CAUSE(SLOW_REGISTRATION,   "slow-registration",   WARNING, "slow registration") \
	CAUSE(LEAK,                "leak",                WARNING, "leaked registrations") \
	CAUSE(ACS_IOMMU,           "acs-iommu",           WARNING, "ACS or an IOMMU between GPU and NIC") \
	CAUSE(SMALL_PAGES,         "small-pages",         INFO,    "a large region in small pages") \
	CAUSE(CHURN,               "churn",               WARNING, "a range registered again and again") \
	CAUSE(FORK_HAZARD,         "fork-hazard",         WARNING, "fork protection") \
	CAUSE(BAR1_EXHAUSTED,      "bar1-exhausted",      ERROR,   "a full BAR1 aperture") \
	CAUSE(DMABUF_UNUSABLE,     "dmabuf-unusable",     ERROR,   "missing dma-buf support") \
	CAUSE(NO_GPUDIRECT,        "no-gpudirect",        ERROR,   "a GPU without GPUDirect RDMA") \
	CAUSE(READ_ONLY_MAPPING,   "read-only-mapping",   ERROR,   "read-only memory") \
	CAUSE(MAP_COUNT_LIMIT,     "map-count-limit",     ERROR,   "vm.max_map_count") \
	CAUSE(FD_LIMIT,            "fd-limit",            ERROR,   "the limit on open files") \
	CAUSE(BAD_ACCESS_FLAGS,    "bad-access-flags",    ERROR,   "bad access flags") \
	CAUSE(GDR_ALIGNMENT,       "gdr-alignment",       ERROR,   "GDRCopy's alignment") \
	CAUSE(FILE_BACKED_MAPPING, "file-backed-mapping", ERROR,   "a file or device mapping") \
	CAUSE(UNMAPPED_RANGE,      "unmapped-range",      ERROR,   "unmapped memory") \
	CAUSE(ZERO_LENGTH,         "zero-length",         ERROR,   "a length of zero") \
	CAUSE(HUNG_CALL,           "hung-call",           ERROR,   "a call that never returned") \
	CAUSE(MANAGED_MEMORY,      "managed-memory",      ERROR,   "CUDA managed memory") \
	CAUSE(UNKNOWN_FAILURE,     "unknown-failure",     ERROR,   "no known cause") \
	CAUSE(FALLBACK,            "fallback",            INFO,    "a failure that was recovered from") \
	CAUSE(INJECTED_FAILURE,    "injected-failure",    INFO,    "a failure made by the policy") \
	CAUSE(BAD_POLICY,          "bad-policy",          ERROR,   "a policy that could not be read") \
	CAUSE(UNMATCHED_RULE,      "unmatched-rule",      INFO,    "a rule that never matched") \
	CAUSE(ODD_RANK,            "odd-rank",            INFO,    "a rank or host unlike the rest") \
	CAUSE(NO_CUDA_CONTEXT,     "no-cuda-context",     ERROR,   "a thread without a CUDA context") \
	CAUSE(REGION_IN_USE,       "region-in-use",       ERROR,   "a region that is still in use") \
	CAUSE(UNSUPPORTED_CALL,    "unsupported-call",    ERROR,   "a call that the driver lacks") \
	CAUSE(UNEXAMINED,          "unexamined",          INFO,    "a repeat that was not examined") \
	CAUSE(BAD_IOVA,            "bad-iova",            ERROR,   "a misaligned iova") \
	CAUSE(NO_HUGE_PAGES,       "no-huge-pages",       ERROR,   "a lack of huge pages")
// clang-format on

#define MRT_CAUSE_ID(id, ...) MRT_CAUSE_##id,
enum mrt_cause { MRT_CAUSES(MRT_CAUSE_ID) MRT_CAUSE_COUNT };

struct mrt_cause_info {
	const char *name;
	const char *title;
	enum mrt_severity severity;
};

extern const struct mrt_cause_info mrt_causes[MRT_CAUSE_COUNT];
extern const char *const mrt_severity_names[MRT_SEVERITY_COUNT];

/* The cause with this name, in any case, or MRT_CAUSE_NONE. */
enum mrt_cause mrt_cause_by_name(const char *name);

/* The groups of evidence (enum mrt_seen) that could tell why this call failed. */
uint32_t mrt_evidence_wanted(const struct mrt_call *call);

/* The cause of an ended call: NONE unless it failed and is no probe. Evidence may be NULL. */
enum mrt_cause mrt_cause_pick(const struct mrt_call *call);

/* The access flags for which the kernel pins memory for writing. */
#define MRT_ACCESS_WRITES \
	(MRT_ACCESS_LOCAL_WRITE | MRT_ACCESS_REMOTE_WRITE | MRT_ACCESS_REMOTE_ATOMIC | \
	 MRT_ACCESS_MW_BIND)

enum { MRT_MAX_SENTENCE = 400 };

/* A cause in words, with the process's own numbers. It holds no text from a trace. */
struct mrt_diagnosis {
	enum mrt_cause cause;
	char what[120];		    /* "ibv_reg_mr(64 MiB) failed with ENOMEM" */
	char why[MRT_MAX_SENTENCE]; /* a clause that follows it and a colon */
	char fix[MRT_MAX_SENTENCE]; /* sentences; the last, often a command, has no full stop */
	const char *policy;	    /* rules that would work around it, or NULL */
	uint64_t ruled_out; /* a bit for each cause that could give this error and did not */
};

/* "ibv_reg_mr(64 MiB)", "ibv_create_cq(500 entries)". */
struct mrt_call_word {
	char text[64];
};
struct mrt_call_word mrt_call_word(const struct mrt_call *call);

/* Picks the cause as mrt_cause_pick does, and words it. */
void mrt_cause_diagnose(const struct mrt_call *call, struct mrt_diagnosis *diagnosis);

/* Whether libraries make this call to find out if it works, and carry on if it does not. */
bool mrt_failure_is_routine(const struct mrt_call *call, enum mrt_cause cause);

/* Whether some libraries try another way after this call has failed. */
bool mrt_failure_may_recover(const struct mrt_call *call);

/* How a process with these traits and this hard limit comes to pin `needed` bytes. */
const char *mrt_memlock_fix(uint32_t traits, uint64_t hard_limit, uint64_t needed);

/* The fix for a cause of failure where it does not depend on the call, or NULL. */
const char *mrt_cause_fix(enum mrt_cause cause);

#endif
