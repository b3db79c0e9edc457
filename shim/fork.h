/* Forks that put a registration at risk. */
#ifndef SHIM_FORK_H
#define SHIM_FORK_H

/* enum ibv_fork_status, and a value for the libraries before v35, which cannot be asked. */
enum mrt_fork_status { MRT_FORK_DISABLED, MRT_FORK_ENABLED, MRT_FORK_UNNEEDED, MRT_FORK_UNKNOWN };

/* Both are called without the lock. */

enum mrt_fork_status mrt_fork_status(void);

/* A fork handler: records the fork if host memory is pinned and the kernel would share it. */
void mrt_fork_note(void);

#endif
