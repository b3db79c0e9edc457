/* What this process does with each RDMA device, as far as a rewrite depends on it. */
#ifndef SHIM_POLICY_NIC_H
#define SHIM_POLICY_NIC_H

#include <stdatomic.h>

#include "device_caps.h"

struct ibv_device;
struct mrt_request;

/* The bits below these are the transports of its queue pairs. */
enum {
	MRT_USES_SRQ = 1 << MRT_TRANSPORT_COUNT,
	MRT_USES_DEVX = MRT_USES_SRQ << 1,
};

struct mrt_nic {
	struct mrt_nic *next;
	char name[64];
	atomic_int open_contexts;
	atomic_uint uses;
	atomic_uint forced_odp; /* the access flags of the regions that a rule has made on demand */
	atomic_bool has_dmabuf; /* it has been seen to */
	atomic_bool has_caps;
	struct mrt_device_caps caps;
};

/* Learns what kinds of queue the program uses; the device if that is news. Needs the lock. */
const struct mrt_nic *mrt_nic_observe(const struct mrt_request *request);

/* The rest are called without the lock. */

/* The device's record, which is never freed; NULL if there is no policy, or no memory. */
struct mrt_nic *mrt_nic_of(const struct ibv_device *device);

/* Counts a context that the program has opened (1) or is closing (-1). It may be NULL. */
void mrt_nic_count_context(const struct ibv_context *context, int change);

/* The same as mrt_nic_of with its `caps` filled in, inside a traced call; NULL also if the device
 * does not say. */
struct mrt_nic *mrt_nic_with_caps(struct ibv_context *context);

/* Whether each device that the program has open supports dma-buf; with none open, each there is. */
bool mrt_nics_have_dmabuf(void);

#endif
