/*
 * How calls are counted. The shim keeps tallies so that totals outlast a dropped segment, and the
 * analyzer keeps them with the same code: every total is a sum over tallies.
 */
#ifndef MRTRACE_TALLY_H
#define MRTRACE_TALLY_H

#include <errno.h>

#include "mrtrace/call.h"

/* An empty tally of the calls like this one, which has ended. */
static inline struct mrt_tally_event mrt_tally_for(const struct mrt_call *call)
{
	return (struct mrt_tally_event){
		.stack = call->begin.stack,
		.error = call->end.error,
		.call = call->begin.call,
		.marks = call->begin.marks,
		.memory = call->begin.memory,
		.device = call->begin.device,
		.path = call->end.path,
		.cause = call->evidence ? call->evidence->cause : 0,
	};
}

/* Without &&, of which gcc makes one wide load that waits for the fields to be stored. */
static inline bool mrt_tally_alike(const struct mrt_tally_event *a, const struct mrt_tally_event *b)
{
	return a->stack == b->stack &&
	       !((a->error ^ b->error) | (a->call ^ b->call) | (a->marks ^ b->marks) |
		 (a->memory ^ b->memory) | (a->device ^ b->device) | (a->path ^ b->path) |
		 (a->cause ^ b->cause));
}

/*
 * Counts an ended call and returns what it adds to the live bytes. `region` is the live region
 * that the call releases or changes, as it was before; NULL if there is none or it is unknown.
 */
static inline int64_t mrt_tally_count(struct mrt_tally_event *tally, const struct mrt_call *call,
				      const struct mrt_call *region)
{
	uint64_t duration = call->ended - call->began;
	enum mrt_kind kind = mrt_call_kind(call);
	uint64_t growth = 0;

	tally->count++;
	tally->bytes += mrt_call_bytes(call);
	tally->total_ns += duration;
	if (duration > tally->longest_ns)
		tally->longest_ns = duration;
	if (call->end.error || call->begin.marks & MRT_MARK_PROBE)
		return 0;

	if (kind == MRT_KIND_REGISTER) {
		tally->live++;
		growth = mrt_call_bytes(call);
	} else if (region && kind == MRT_KIND_RELEASE) {
		tally->live--;
		growth = -mrt_call_bytes(region);
	} else if (region && kind == MRT_KIND_REREGISTER) {
		growth = mrt_call_bytes(call) - mrt_call_bytes(region);
	}
	tally->live_bytes = (int64_t)((uint64_t)tally->live_bytes + growth);
	return (int64_t)growth;
}

/* Refused by the NIC or the kernel, not by a rule. */
static inline bool mrt_tally_is_refused_dmabuf_probe(const struct mrt_tally_event *tally)
{
	return tally->call == MRT_CALL_IBV_REG_DMABUF_MR && tally->marks & MRT_MARK_PROBE &&
	       !(tally->marks & MRT_MARK_INJECTED) &&
	       (tally->error == EOPNOTSUPP || tally->error == EPROTONOSUPPORT);
}

/* Sums wrap instead of overflowing: a damaged trace may hold any number. */
static inline void mrt_tally_merge(struct mrt_tally_event *sum, const struct mrt_tally_event *part)
{
	sum->count += part->count;
	sum->bytes += part->bytes;
	sum->total_ns += part->total_ns;
	sum->live = (int64_t)((uint64_t)sum->live + (uint64_t)part->live);
	sum->live_bytes = (int64_t)((uint64_t)sum->live_bytes + (uint64_t)part->live_bytes);
	if (part->longest_ns > sum->longest_ns)
		sum->longest_ns = part->longest_ns;
}

#endif
