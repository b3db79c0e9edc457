/* Restates the ledger, so that a reader can start here. Needs the lock. */
#ifndef SHIM_RECORD_CHECKPOINT_H
#define SHIM_RECORD_CHECKPOINT_H

#include <stdbool.h>

/* True before the first event, once a segment is full, and when an output has missed events. */
bool mrt_checkpoint_is_due(void);

/* Begins a segment. */
void mrt_checkpoint(void);

/* Ends the trace of a process that is exiting, if it has one. */
void mrt_checkpoint_exit(void);

#endif
