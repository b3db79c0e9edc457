/*
 * What a call shows by itself, or beside one other. The detectors look for these signs, and the
 * shim keeps an example of each, so that its finding outlasts a dropped segment.
 */
#ifndef MRTRACE_SIGNS_H
#define MRTRACE_SIGNS_H

#include "mrtrace/call.h"

/* So many failures of a process wait to be made up for, each for so many attempts of its thread. */
enum { MRT_MOST_WAITING = 8, MRT_PATIENCE = 8 };

static inline bool mrt_call_made_region(const struct mrt_call *call)
{
	return mrt_call_kind(call) == MRT_KIND_REGISTER && !call->end.error &&
	       !(call->begin.marks & MRT_MARK_PROBE);
}

/* A step towards a region. A release is none: a cache may make any number of those for room. */
static inline bool mrt_is_attempt(enum mrt_call_id call, unsigned int marks)
{
	enum mrt_kind kind = mrt_calls[call].kind;

	return (kind == MRT_KIND_REGISTER || kind == MRT_KIND_EXPORT) && !(marks & MRT_MARK_PROBE);
}

/* An export is rounded out to pages, and what replaces it need not be. */
static inline bool mrt_call_covers(const struct mrt_call *success, const struct mrt_call *failure,
				   uint64_t page)
{
	uint64_t slack = mrt_call_kind(failure) == MRT_KIND_EXPORT && page ? page - 1 : 0;
	uint64_t start = failure->begin.addr;
	uint64_t end = start + failure->begin.length;

	if (!start && failure->begin.marks & MRT_MARK_DMABUF)
		return success->begin.length == failure->begin.length;
	return start < end && success->begin.addr <= start + slack &&
	       success->begin.addr + success->begin.length + slack >= end;
}

/*
 * Whether an attempt that worked makes up for one that failed. Libraries give one buffer to each
 * NIC and to GDRCopy in turn: none stands in for another.
 */
static inline bool mrt_call_replaces(const struct mrt_call *success, const struct mrt_call *failure,
				     uint64_t page)
{
	if (!mrt_call_covers(success, failure, page))
		return false;
	if (mrt_call_kind(failure) == MRT_KIND_EXPORT)
		return success->end.path != MRT_PATH_GDRCOPY;
	return mrt_call_made_region(success) && success->begin.device == failure->begin.device;
}

/* Whether the GPU allocation of `region` was gone by the time that this call released it. */
static inline bool mrt_call_is_stale_release(const struct mrt_call *call,
					     const struct mrt_call *region)
{
	return call->has_gpu && call->gpu.buffer_id != region->gpu.buffer_id && region->has_gpu &&
	       region->gpu.buffer_id && mrt_call_kind(call) == MRT_KIND_RELEASE &&
	       !call->end.error && mrt_call_made_region(region);
}

/* Any iova is legal, but one in the same allocation can only be meant as the buffer's address. */
static inline bool mrt_call_is_misplaced(const struct mrt_call *call)
{
	return call->has_gpu && call->begin.marks & MRT_MARK_DMABUF && mrt_call_made_region(call) &&
	       mrt_call_iova(call) != call->begin.addr &&
	       mrt_call_iova(call) - call->gpu.base < call->gpu.size;
}

#endif
