/* What a rule can do, and how it can turn out. Positions are numbers in a trace: only append. */
#ifndef MRTRACE_ACTIONS_H
#define MRTRACE_ACTIONS_H

#include <stdbool.h>

enum mrt_action_class {
	MRT_CLASS_CHANGE,   /* makes a registration in another way */
	MRT_CLASS_FALLBACK, /* denies a feature where the program asks for it */
	MRT_CLASS_RESCUE,   /* acts once a call has failed */
	MRT_CLASS_INJECT,   /* applies to any call */
};

// clang-format off
/* ACTION(id, name, class, opposite or itself, what it does) */
#define MRT_ACTIONS(ACTION) \
	ACTION(DMABUF,           "dmabuf",           CHANGE,   PEERMEM, \
	       "register GPU memory as dma-buf, so that nvidia-peermem is not needed") \
	ACTION(PEERMEM,          "peermem",          CHANGE,   DMABUF, \
	       "register GPU memory through nvidia-peermem in place of dma-buf") \
	ACTION(ODP,              "odp",              CHANGE,   PIN, \
	       "register host memory on demand, so that it is not pinned") \
	ACTION(PIN,              "pin",              CHANGE,   ODP, \
	       "pin host memory that was to be registered on demand") \
	ACTION(RELAXED_ORDERING, "relaxed-ordering", CHANGE,   STRICT_ORDERING, \
	       "set PCIe relaxed ordering") \
	ACTION(STRICT_ORDERING,  "strict-ordering",  CHANGE,   RELAXED_ORDERING, \
	       "clear PCIe relaxed ordering") \
	ACTION(NO_DMABUF,        "no-dmabuf",        FALLBACK, NO_DMABUF, \
	       "tell the program that dma-buf is not supported") \
	ACTION(NO_GPUDIRECT,     "no-gpudirect",     FALLBACK, DMABUF, \
	       "tell the program that neither dma-buf nor nvidia-peermem is there") \
	ACTION(NO_GDRCOPY,       "no-gdrcopy",       FALLBACK, NO_GDRCOPY, \
	       "tell the program that GDRCopy cannot be opened") \
	ACTION(NO_DATA_DIRECT,   "no-data-direct",   FALLBACK, NO_DATA_DIRECT, \
	       "tell the program that the NIC has no Data Direct path") \
	ACTION(NO_ODP,           "no-odp",           FALLBACK, NO_ODP, \
	       "tell the program that the NIC has no on-demand paging") \
	ACTION(RESCUE,           "rescue",           RESCUE,   RESCUE, \
	       "when a call fails, try the safe alternatives for that failure") \
	ACTION(FAIL,             "fail",             INJECT,   FAIL, \
	       "fail the call without making it") \
	ACTION(DELAY,            "delay",            INJECT,   DELAY, \
	       "wait before making the call")

#define MRT_OUTCOMES(OUTCOME) \
	OUTCOME(APPLIED,  "applied") \
	OUTCOME(DECLINED, "declined") /* nothing was tried */ \
	OUTCOME(FAILED,   "failed")   /* tried; the program got the result of its own call */ \
	OUTCOME(DRY_RUN,  "dry-run")  /* would have been tried */

/*
 * REASON(id, name, routine, text). The text follows an outcome and a colon. A routine reason says
 * that the rule had nothing to do; the others are worth a user's attention.
 */
#define MRT_REASONS(REASON) \
	REASON(NONE,           "none",              true,  "") \
	REASON(ALREADY,        "already-so",        true,  "it is so already") \
	REASON(WORKED,         "call-worked",       true,  "the call worked") \
	REASON(NOT_GPU,        "not-gpu-memory",    true,  "it is not GPU memory") \
	REASON(NOT_HOST,       "not-host-memory",   true,  "it is not host memory") \
	REASON(OTHER_CALL,     "other-call",        false, "this kind of call cannot be changed that way") \
	REASON(OVERRULED,      "overruled",         false, "another rule asks for the opposite") \
	REASON(NOT_MADE,       "not-made",          true,  "another rule answered the call") \
	REASON(NO_FUNCTION,    "library-too-old",   false, "the verbs library lacks the call that this needs") \
	REASON(REFUSED,        "refused",           false, "the library refused the changed call") \
	REASON(MANAGED,        "managed-memory",    false, "CUDA cannot export managed memory as dma-buf") \
	REASON(DMABUF_ACCESS,  "dmabuf-access",     false, "a dma-buf region cannot have these access flags") \
	REASON(DMABUF_IOVA,    "dmabuf-iova",       false, "dma-buf needs the iova and the address to agree within a page") \
	REASON(GPU_NO_DMABUF,  "gpu-lacks-dmabuf",  false, "the CUDA driver does not support dma-buf on this GPU") \
	REASON(NIC_NO_DMABUF,  "nic-lacks-dmabuf",  false, "the NIC's driver or the kernel does not support dma-buf") \
	REASON(NO_CUDA,        "no-cuda",           false, "CUDA is not initialised or cannot export dma-buf, so the program is not told that nvidia-peermem is loaded") \
	REASON(EXPORT,         "export-failed",     false, "the CUDA driver would not export the range") \
	REASON(PARTIAL,        "partial-rule",      false, "the rule does not cover all GPU memory, so the program is not told that nvidia-peermem is loaded") \
	REASON(NOT_PROVEN,     "dmabuf-unproven",   false, "not every NIC is known to support dma-buf, so the program is not told that nvidia-peermem is loaded") \
	REASON(PEERMEM_LOADED, "peermem-loaded",    true,  "nvidia-peermem is really loaded") \
	REASON(NO_PEERMEM,     "no-peermem",        false, "nvidia-peermem is not loaded") \
	REASON(FOREIGN_FD,     "unknown-dmabuf",    false, "the descriptor is not known to stand for this process's GPU memory") \
	REASON(NOT_CAPABLE,    "not-rdma-capable",  false, "CUDA says that nvidia-peermem cannot pin this allocation") \
	REASON(DATA_DIRECT,    "data-direct",       false, "Data Direct works only with the program's own dma-buf") \
	REASON(NO_ODP,         "device-lacks-odp",  false, "the device does not support on-demand paging") \
	REASON(ODP_TRANSPORT,  "odp-transport",     false, "the device lacks on-demand paging for an operation that the job may use") \
	REASON(ODP_ACCESS,     "odp-access",        false, "an on-demand region cannot have these access flags") \
	REASON(NOT_PAGEABLE,   "not-pageable",      false, "the range is not all ordinary, mapped memory") \
	REASON(UCX_DEVX,       "ucx-devx",          false, "DevX queue pairs, which UCX uses by default, cannot take page faults; set UCX_IB_MLX5_DEVX_OBJECTS=dct,dcsrq or UCX_IB_MLX5_DEVX=no") \
	REASON(IMPLICIT,       "implicit-odp",      false, "a key for the whole address space cannot be pinned") \
	REASON(NCCL_ORDERING,  "nccl-ordering",     false, "NCCL keeps some regions strict on purpose; use NCCL_IB_PCI_RELAXED_ORDERING=1") \
	REASON(UCX_ORDERING,   "ucx-ordering",      false, "UCX keeps some regions strict on purpose; use UCX_IB_PCI_RELAXED_ORDERING=try (on, in releases without try)") \
	REASON(NVSHMEM_ORDERING, "nvshmem-ordering", false, "NVSHMEM keeps some regions strict on purpose; use NVSHMEM_IB_ENABLE_RELAXED_ORDERING=1") \
	REASON(LINKED_ORDERING, "linked-ordering",  false, "the caller seems to contain NCCL, UCX or NVSHMEM, which keep some regions strict on purpose; use that library's own setting") \
	REASON(MIXED_ORDERING, "mixed-ordering",    false, "the program relaxes other regions itself, so it keeps this one strict on purpose") \
	REASON(NO_STACK,       "caller-unknown",    false, "the calling library could not be identified") \
	REASON(NO_REMEDY,      "no-alternative",    false, "there is no safe alternative for this failure") \
	REASON(RAISED_MEMLOCK, "raised-memlock",    false, "by raising the soft memlock limit to the hard one") \
	REASON(AS_ODP,         "as-odp",            false, "by registering the memory on demand") \
	REASON(AS_DMABUF,      "as-dmabuf",         false, "by registering the memory as dma-buf") \
	REASON(EXPORTED_AGAIN, "exported-again",    false, "by exporting the range afresh") \
	REASON(SAID_PEERMEM,   "said-peermem",      false, "by telling the program that nvidia-peermem is loaded") \
	REASON(REREGISTER,     "rereg-dmabuf",      false, "the rule made this region a dma-buf, which ibv_rereg_mr cannot change")
// clang-format on

#define MRT_ACTION_ID(id, ...) MRT_ACTION_##id,
enum mrt_action { MRT_ACTIONS(MRT_ACTION_ID) MRT_ACTION_COUNT };

#define MRT_OUTCOME_ID(id, ...) MRT_OUTCOME_##id,
enum mrt_outcome { MRT_OUTCOMES(MRT_OUTCOME_ID) MRT_OUTCOME_COUNT };

#define MRT_REASON_ID(id, ...) MRT_REASON_##id,
enum mrt_reason { MRT_REASONS(MRT_REASON_ID) MRT_REASON_COUNT };

struct mrt_action_info {
	const char *name;
	const char *text;
	enum mrt_action_class class;
	enum mrt_action opposite;
};

struct mrt_reason_info {
	const char *name;
	const char *text;
	bool routine;
};

extern const struct mrt_action_info mrt_actions[MRT_ACTION_COUNT];
extern const char *const mrt_outcome_names[MRT_OUTCOME_COUNT];
extern const struct mrt_reason_info mrt_reasons[MRT_REASON_COUNT];

static inline bool mrt_actions_opposite(enum mrt_action a, enum mrt_action b)
{
	return a != b && (mrt_actions[a].opposite == b || mrt_actions[b].opposite == a);
}

#endif
