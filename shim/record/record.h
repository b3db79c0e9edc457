/* Writes calls as events, after whatever they refer to. Needs the lock. */
#ifndef SHIM_RECORD_RECORD_H
#define SHIM_RECORD_RECORD_H

#include "ledger.h"
#include "shim/stack/stack.h"

/* Counts checkpoints. A thing whose `stated` differs has not been written since the last. */
extern uint32_t mrt_generation;

/* These write what this generation still lacks. */
void mrt_record_process(void);
void mrt_record_site(uint32_t stack, uint8_t device);
void mrt_record_region(struct mrt_entry *region);

void mrt_record_recall(enum mrt_recall role, const struct mrt_call *call);

/* Stamps the call's start and writes it. Returns its entry in the ledger, or NULL. */
struct mrt_entry *mrt_record_begin(struct mrt_call *call, struct mrt_stack *stack,
				   struct mrt_entry *region);

/* Writes and counts the result of a call whose `ended` is set. */
void mrt_record_end(struct mrt_entry *entry, struct mrt_call *call, struct mrt_stack *stack);

#endif
