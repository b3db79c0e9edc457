/*
 * The event schema. The structs, the file encoding, the CTF metadata, the LTTng tracepoints and
 * both readers derive from these lists. docs/trace-format.md says how events follow each other.
 */
#ifndef MRTRACE_EVENTS_H
#define MRTRACE_EVENTS_H

#include <stdint.h>

#include "mrtrace/calls.h"
#include "mrtrace/evidence.h"
#include "mrtrace/values.h"

enum {
	MRT_FORMAT_VERSION = 1,
	MRT_MAX_FRAMES = 256, /* deeper stacks keep their innermost frames */
	MRT_MAX_TEXT = 4096,  /* bytes of a text field, with its NUL; longer text is cut */
	MRT_MAX_DEVICES = 255,
};

/* A frame is a return address: a module and an offset from its base, or module 0 and an address. */
#define MRT_FRAME(module, offset) ((uint64_t)(module) << 48 | (offset))
#define MRT_FRAME_MODULE(frame) ((uint16_t)((frame) >> 48))
#define MRT_FRAME_OFFSET(frame) ((frame) & ((UINT64_C(1) << 48) - 1))

struct mrt_frames {
	const void *items; /* `count` uint64_t, innermost first; not aligned in a decoded event */
	uint16_t count;
};

/* Field types. X prints in hex; CALL, MEMORY, PATH and PROPERTY print as names. */
#define MRT_TYPE_U8 uint8_t
#define MRT_TYPE_U16 uint16_t
#define MRT_TYPE_U32 uint32_t
#define MRT_TYPE_U64 uint64_t
#define MRT_TYPE_I32 int32_t
#define MRT_TYPE_I64 int64_t
#define MRT_TYPE_X32 uint32_t
#define MRT_TYPE_X64 uint64_t
#define MRT_TYPE_CALL uint8_t
#define MRT_TYPE_MEMORY uint8_t
#define MRT_TYPE_PATH uint8_t
#define MRT_TYPE_PROPERTY uint8_t
#define MRT_TYPE_TEXT const char *
#define MRT_TYPE_FRAMES struct mrt_frames

// clang-format off
/* EVENT(id, name). An event's position is its number in a trace: only append. */
#define MRT_EVENTS(EVENT) \
	EVENT(CHECKPOINT, checkpoint) \
	EVENT(PROCESS,    process) \
	EVENT(PROPERTY,   property) \
	EVENT(DEVICE,     device) \
	EVENT(MODULE,     module) \
	EVENT(SYMBOL,     symbol) \
	EVENT(STACK,      stack) \
	EVENT(BEGIN,      begin) \
	EVENT(ARGUMENTS,  arguments) \
	EVENT(GPU,        gpu) \
	EVENT(REWRITE,    rewrite) \
	EVENT(EVIDENCE,   evidence) \
	EVENT(END,        end) \
	EVENT(RELEASE,    release) \
	EVENT(RELEASED,   released) \
	EVENT(TALLY,      tally) \
	EVENT(RULE_TALLY, rule_tally) \
	EVENT(RECALL,     recall) \
	EVENT(EXIT,       exit) \
	EVENT(STOPPED,    stopped)

/*
 * Opens every segment, and a late LTTng session. A reader that has seen `calls` calls begin has
 * missed nothing and skips the tallies and recalls that follow; any other starts from them.
 */
#define MRT_FIELDS_checkpoint(FIELD) \
	FIELD(U16, format) \
	FIELD(U64, calls) \
	FIELD(U64, peak_bytes)

/* Follows a checkpoint, and comes again when a trait changes. A limit of UINT64_MAX is none. */
#define MRT_FIELDS_process(FIELD) \
	FIELD(X64, id)          /* random; tells apart equal pids, and the images of one pid */ \
	FIELD(U32, pid) \
	FIELD(U32, parent) \
	FIELD(I32, rank)        /* or MRT_NO_RANK */ \
	FIELD(U32, ranks)       /* the job's size, or 0 */ \
	FIELD(U64, started)     /* when the shim was loaded, or the process forked */ \
	FIELD(U64, start_ticks) /* field 22 of /proc/PID/stat: with the boot id, is it still running? */ \
	FIELD(U64, memlock_soft) \
	FIELD(U64, memlock_hard) \
	FIELD(U64, files_soft) \
	FIELD(U64, files_hard) \
	FIELD(U32, page_size) \
	FIELD(X32, traits)      /* enum mrt_trait */

#define MRT_FIELDS_property(FIELD) \
	FIELD(PROPERTY, key) \
	FIELD(TEXT, value)

/* Devices, modules and stacks count from 1, and are stated in each segment before their first use. */
#define MRT_FIELDS_device(FIELD) \
	FIELD(U8, id) \
	FIELD(TEXT, name)

#define MRT_FIELDS_module(FIELD) \
	FIELD(U16, id) \
	FIELD(X64, base)      /* the load bias: a frame's offset is an address in the ELF file */ \
	FIELD(TEXT, build_id) /* hex, or empty */ \
	FIELD(TEXT, path)

/* The exported function that holds a frame, for readers without the binary. */
#define MRT_FIELDS_symbol(FIELD) \
	FIELD(X64, frame) \
	FIELD(TEXT, name)

#define MRT_FIELDS_stack(FIELD) \
	FIELD(U32, id) \
	FIELD(FRAMES, frames)

/*
 * A call, as the program asked for it. Its thread then adds arguments, gpu, rewrite and evidence
 * where they apply, and end. The first two are written before the real call is made.
 */
#define MRT_FIELDS_begin(FIELD) \
	FIELD(CALL, call) \
	FIELD(U8, marks)   /* enum mrt_mark */ \
	FIELD(MEMORY, memory) \
	FIELD(U8, device)  /* or 0 */ \
	FIELD(U32, stack)  /* or 0 */ \
	FIELD(U32, pd)     /* the kernel's handle of the protection domain */ \
	FIELD(X32, access) /* enum mrt_access */ \
	FIELD(X64, addr)   /* for a dma-buf, the exported address plus the offset, or else the iova */ \
	FIELD(U64, length)

/* Left out when the iova is the address and the call has nothing else. */
#define MRT_FIELDS_arguments(FIELD) \
	FIELD(X64, iova) \
	FIELD(U64, offset) \
	FIELD(X64, flags)  /* the call's own: mlx5 access, exp_access, rereg or pin flags, advice */ \
	FIELD(X64, target) /* the handle of the region that the call changes or maps */ \
	FIELD(I32, fd)     /* or -1 */

/* The CUDA driver's answer. After a release event: what is at the region's address by then. */
#define MRT_FIELDS_gpu(FIELD) \
	FIELD(I32, ordinal) \
	FIELD(U8, rdma_capable) \
	FIELD(U64, buffer_id) /* 0 once the memory is freed */ \
	FIELD(X64, base) \
	FIELD(U64, size)

/* One for each rule that matched, in the policy's order. */
#define MRT_FIELDS_rewrite(FIELD) \
	FIELD(U8, rule)        /* from 0 */ \
	FIELD(U8, action) \
	FIELD(U8, outcome) \
	FIELD(U8, reason) \
	FIELD(CALL, performed) /* the call made, or tried, in the program's place */ \
	FIELD(U16, error)      /* of the attempt that failed, or of the call that was rescued */ \
	FIELD(X32, access)     /* passed to `performed` */

#define MRT_FIELDS_end(FIELD) \
	FIELD(U16, error)  /* 0, an errno value, a CUresult, or MRT_ERROR_UNSET */ \
	FIELD(PATH, path)  /* the one taken, after any rewrite; or tried, if the call failed */ \
	FIELD(X64, handle) /* the region, mapping or descriptor; for ibv_rereg_mr, its return value */ \
	FIELD(X32, lkey) \
	FIELD(X32, rkey)

/* The short begin and end of MRT_KIND_RELEASE calls: the region tells the rest. */
#define MRT_FIELDS_release(FIELD) \
	FIELD(CALL, call) \
	FIELD(U8, marks) \
	FIELD(U32, stack) \
	FIELD(X64, handle)

#define MRT_FIELDS_released(FIELD) \
	FIELD(U16, error)

/* The calls so far that agree in the first eight fields. See mrtrace/tally.h. */
#define MRT_FIELDS_tally(FIELD) \
	FIELD(U32, stack) /* 0 for the sites that a checkpoint had no room for */ \
	FIELD(U16, error) \
	FIELD(CALL, call) \
	FIELD(U8, marks) \
	FIELD(MEMORY, memory) \
	FIELD(U8, device) \
	FIELD(PATH, path) \
	FIELD(U8, cause) \
	FIELD(U64, count) \
	FIELD(U64, bytes) \
	FIELD(U64, total_ns) \
	FIELD(U64, longest_ns) \
	FIELD(I64, live)  /* what these calls added to the live regions; releases take away */ \
	FIELD(I64, live_bytes)

#define MRT_FIELDS_rule_tally(FIELD) \
	FIELD(U8, rule) \
	FIELD(U8, action) \
	FIELD(U8, outcome) \
	FIELD(U8, reason) \
	FIELD(U64, count)

/*
 * Restates an earlier call, which the tallies already count unless it is in flight. Its events
 * follow with thread 0, up to the next event of another thread or kind. `role` is an enum
 * mrt_recall. A region that a checkpoint had no room for is recalled before its next use.
 */
#define MRT_FIELDS_recall(FIELD) \
	FIELD(U8, role) \
	FIELD(U32, caller) /* its thread */ \
	FIELD(U64, began) \
	FIELD(U64, ended)

/* The process ran its exit handlers. Calls from later destructors may follow. */
#define MRT_FIELDS_exit(FIELD) \
	FIELD(U64, calls)

/* The file could not grow, and the process went on. A later checkpoint may take up the count. */
#define MRT_FIELDS_stopped(FIELD) \
	FIELD(U16, error)
// clang-format on

enum mrt_recall {
	MRT_RECALL_REGION,    /* a live region, with the range and access that it has now */
	MRT_RECALL_EXAMPLE,   /* the first call of a tally that failed, has evidence or a sign */
	MRT_RECALL_IN_FLIGHT, /* has no end yet: that comes later, from its own thread */
	/* Of the example before it: the call that made up for a failure; a stale release's region.
	 */
	MRT_RECALL_COMPANION,
	MRT_RECALL_FIRST_USE, /* when the first region was made; no events follow */
};

#define MRT_EVENT_ID(id, name) MRT_EVENT_##id,
enum mrt_event_id { MRT_EVENTS(MRT_EVENT_ID) MRT_EVENT_COUNT };

#define MRT_STRUCT_FIELD(type, name) MRT_TYPE_##type name;
#define MRT_STRUCT(id, name) \
	struct mrt_##name##_event { \
		MRT_FIELDS_##name(MRT_STRUCT_FIELD) \
	};
MRT_EVENTS(MRT_STRUCT)

/* Times are nanoseconds since 1970 and never go back within a process. */
struct mrt_header {
	uint64_t time;
	uint32_t thread;
};

#define MRT_UNION_MEMBER(id, name) struct mrt_##name##_event name;
struct mrt_event {
	enum mrt_event_id id;
	struct mrt_header header;
	union {
		MRT_EVENTS(MRT_UNION_MEMBER)
	};
};

#endif
