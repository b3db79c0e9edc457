/* What a request is about, beyond its arguments. */
#ifndef SHIM_DESCRIBE_H
#define SHIM_DESCRIBE_H

#include "request.h"
#include "shim/record/ledger.h"

/* Asks the CUDA driver what the memory is. Called without the lock; may be repeated. */
void mrt_describe_memory(struct mrt_request *request);

/* Asks what has become of the GPU memory of a region that is released. Without the lock. */
void mrt_describe_released(struct mrt_call *release);

/* The rest need the lock. */

/* Adds the device, marks a probe, and takes what it needs from its region, which it returns. */
struct mrt_entry *mrt_describe_call(struct mrt_request *request);

/* Forgets what was known of another protection domain at this address. */
void mrt_describe_new_pd(const struct ibv_pd *pd);

#endif
