/*
 * Closing a device ends the regions that are left on it. They are recorded as released only if the
 * process registers again. Otherwise they are what it left at exit.
 */
#ifndef SHIM_CLOSING_H
#define SHIM_CLOSING_H

#include <stdbool.h>
#include <stdint.h>

/* Whether there are regions to record. Needs the lock. */
extern bool mrt_closing_is_pending;

/* Called without the lock, before the context is closed. */
void mrt_closing_note(const void *context);

/* Needs the lock. */
void mrt_closing_record(uint32_t thread);

#endif
