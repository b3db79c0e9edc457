/*
 * What must outlast a dropped segment: live regions, calls in flight and tallies. It grows with
 * those and with distinct stacks, never with the number of calls. Needs the lock.
 */
#ifndef SHIM_RECORD_LEDGER_H
#define SHIM_RECORD_LEDGER_H

#include "mrtrace/signs.h"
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
	bool is_abandoned;	  /* in flight, but its thread has begun another */
};

struct mrt_tally {
	struct mrt_tally_event event;
	struct mrt_entry *example;   /* or NULL */
	struct mrt_entry *companion; /* of the example, or NULL */
	struct mrt_tally *next;	     /* of its stack */
	struct mrt_tally *older;     /* of the ledger */
};

struct mrt_rule_tally {
	struct mrt_rule_tally_event event;
	struct mrt_rule_tally *next;
};

/* A tally whose example failed, and may yet be made up for. */
struct mrt_waiting {
	struct mrt_tally *tally;
	uint32_t thread;
	uint32_t patience;
};

struct mrt_ledger {
	struct mrt_map regions;	   /* entries by handle */
	struct mrt_tally *tallies; /* the newest */
	struct mrt_rule_tally *rule_tallies;
	struct mrt_entry *in_flight;
	uint64_t calls;
	uint64_t live_bytes;
	uint64_t peak_bytes;
	uint64_t first_use; /* when `peak_bytes` left 0 */
	uint32_t number;
	uint32_t waiting_count;
	struct mrt_waiting waiting[MRT_MOST_WAITING]; /* oldest first */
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

/* Copies the end and the rewrites of `call`, but not its evidence. */
void mrt_entry_keep_result(struct mrt_entry *entry, const struct mrt_call *call);
void mrt_entry_discard(struct mrt_entry *entry);

/* The tally in a list that is like `empty`, added if there is none; NULL without memory. */
struct mrt_tally *mrt_tally_in(struct mrt_tally **list, const struct mrt_tally_event *empty);

#endif
