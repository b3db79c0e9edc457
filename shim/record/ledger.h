/*
 * What must outlast a dropped segment: live regions, calls in flight and tallies. It grows with
 * those and with distinct stacks, never with the number of calls. Needs the lock.
 */
#ifndef SHIM_RECORD_LEDGER_H
#define SHIM_RECORD_LEDGER_H

#include "mrtrace/call.h"
#include "shim/base/map.h"
#include "shim/stack/stack.h"

/* A call on the shim's heap. A thread that is cancelled or thrown out leaves one in flight. */
struct mrt_entry {
	struct mrt_call call;
	struct mrt_entry *next; /* in flight */
	struct mrt_entry **link;
	struct mrt_entry *region; /* that a release in flight has taken out of the live ones */
	const void *context;	  /* of the device that holds the region */
	uint32_t stated;	  /* the generation in which it was last written */
};

struct mrt_tally {
	struct mrt_tally_event event;
	struct mrt_entry *example; /* or NULL */
	struct mrt_tally *next;	   /* of its stack */
	struct mrt_tally *older;   /* of the ledger */
};

struct mrt_rule_tally {
	struct mrt_rule_tally_event event;
	struct mrt_rule_tally *next;
};

struct mrt_ledger {
	struct mrt_map regions;	   /* entries by handle */
	struct mrt_tally *tallies; /* the newest */
	struct mrt_rule_tally *rule_tallies;
	struct mrt_entry *in_flight;
	uint64_t calls;
	uint64_t live_bytes;
	uint64_t peak_bytes;
	uint32_t number;
};

extern struct mrt_ledger mrt_ledger;

/* Starts an empty ledger: the parent's regions are not the child's. */
void mrt_ledger_forked(void);

static inline struct mrt_entry *mrt_ledger_region(uint64_t handle)
{
	return mrt_map_get(&mrt_ledger.regions, handle);
}

void mrt_ledger_each(void (*visit)(const struct mrt_call *region, void *context), void *context);

/* Notes a call's start, and returns its entry; NULL without memory. `region` is its target. */
struct mrt_entry *mrt_ledger_begin(const struct mrt_call *call, struct mrt_entry *region);

/* Counts a call that has ended and been written in generation `stated`. `entry` may be NULL. */
void mrt_ledger_end(struct mrt_entry *entry, const struct mrt_call *call, struct mrt_stack *stack,
		    uint32_t stated);

/* The tally in a list that is like `empty`, added if there is none; NULL without memory. */
struct mrt_tally *mrt_tally_in(struct mrt_tally **list, const struct mrt_tally_event *empty);

#endif
