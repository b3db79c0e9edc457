/* The shim's part in the process's start, forks and exit, and in the loading of libraries. */
#ifndef SHIM_LIFECYCLE_H
#define SHIM_LIFECYCLE_H

#include <stdbool.h>

/* Forgets what depended on libraries that have come or gone. Needs the lock. */
void mrt_notice_libraries(void);

/* Does that too, and tells whether mrt_catch_up can be spared. Needs the lock. */
bool mrt_is_up_to_date(void);

/*
 * Sets the shim up for tracing, and looks at new libraries. Called without the lock, and as early
 * as RDMA is used: loading a library later might fill a range that the program has unmapped.
 */
void mrt_catch_up(void);

#endif
