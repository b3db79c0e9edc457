/* Forks that put a registration at risk. */
#ifndef SHIM_FORK_H
#define SHIM_FORK_H

#include <stdatomic.h>

/* enum ibv_fork_status, and a value for the libraries before v35, which cannot be asked. */
enum mrt_fork_status { MRT_FORK_DISABLED, MRT_FORK_ENABLED, MRT_FORK_UNNEEDED, MRT_FORK_UNKNOWN };

extern atomic_bool mrt_fork_is_settled;

/* All are called without the lock. */

/* Asks the library, which allocates. A fork handler must not: the allocator's may have locked it.
 */
enum mrt_fork_status mrt_fork_status(void);

/* Asks on behalf of later forks. Once memory has been pinned, ibv_fork_init comes too late. */
void mrt_fork_settle(void);

/* A fork handler: records the fork if host memory is pinned and the kernel would share it. */
void mrt_fork_note(void);

#endif
