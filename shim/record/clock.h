/* Time for the trace, in nanoseconds since 1970. */
#ifndef SHIM_RECORD_CLOCK_H
#define SHIM_RECORD_CLOCK_H

#include <stdint.h>

/* The system's wall clock, which may be set back. */
uint64_t mrt_clock_wall(void);

/* For durations only: it does not count from 1970. */
uint64_t mrt_clock_monotonic(void);

/* The wall clock as it stood at first use, plus the monotonic time since. Needs the lock. */
uint64_t mrt_clock_now(void);

#endif
