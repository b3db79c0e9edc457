/* One call, whole: the shim fills it in and writes it as events, the analyzer puts it together. */
#ifndef MRTRACE_CALL_H
#define MRTRACE_CALL_H

#include <stdbool.h>
#include <stddef.h>

#include "mrtrace/events.h"

struct mrt_call {
	uint64_t began;
	uint64_t ended; /* 0 while in flight */
	uint32_t thread;
	bool has_arguments;
	bool has_gpu;
	uint8_t rewrite_count;
	struct mrt_begin_event begin;
	struct mrt_arguments_event arguments; /* a release has its handle in `target` */
	struct mrt_gpu_event gpu;
	struct mrt_end_event end;
	const struct mrt_rewrite_event *rewrites;
	const struct mrt_evidence_event *evidence; /* or NULL */
};

static inline enum mrt_kind mrt_call_kind(const struct mrt_call *call)
{
	return mrt_calls[call->begin.call].kind;
}

static inline uint64_t mrt_call_iova(const struct mrt_call *call)
{
	return call->has_arguments ? call->arguments.iova : call->begin.addr;
}

static inline bool mrt_memory_is_gpu(enum mrt_memory memory)
{
	return memory >= MRT_MEMORY_CUDA && memory <= MRT_MEMORY_CUDA_MANAGED;
}

/* The bytes that a call stands for. A key for the whole address space, or for none, has none. */
static inline uint64_t mrt_call_bytes(const struct mrt_call *call)
{
	return call->begin.length == UINT64_MAX ? 0 : call->begin.length;
}

/* Gives a release the facts of the region that it ends. */
static inline void mrt_call_inherit(struct mrt_call *release, const struct mrt_call *region)
{
	struct mrt_begin_event own = release->begin;

	release->begin = region->begin;
	release->begin.call = own.call;
	release->begin.stack = own.stack;
	release->begin.marks = own.marks | (region->begin.marks & MRT_MARK_PROBE);
	release->end.path = region->end.path;
	release->end.lkey = region->end.lkey;
	release->end.rkey = region->end.rkey;
}

/* Applies a successful ibv_rereg_mr, whose begin has the region's new range, to that region. */
static inline void mrt_call_reregister(struct mrt_call *region, const struct mrt_call *change)
{
	region->begin.pd = change->begin.pd;
	region->begin.memory = change->begin.memory;
	region->begin.access = change->begin.access;
	region->begin.addr = change->begin.addr;
	region->begin.length = change->begin.length;
	region->arguments.iova = change->arguments.iova;
	region->has_gpu = change->has_gpu;
	region->gpu = change->gpu;
	region->end.lkey = change->end.lkey;
	region->end.rkey = change->end.rkey;
}

#endif
