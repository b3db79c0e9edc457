/* What an RDMA device says it can do. */
#ifndef SHIM_POLICY_DEVICE_CAPS_H
#define SHIM_POLICY_DEVICE_CAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ibv_context;

enum mrt_transport {
	MRT_TRANSPORT_RC,
	MRT_TRANSPORT_UC,
	MRT_TRANSPORT_UD,
	MRT_TRANSPORT_DC,
	MRT_TRANSPORT_XRC,
	MRT_TRANSPORT_COUNT
};

struct mrt_device_caps {
	uint64_t max_mr_size;
	uint32_t max_mr;
	bool has_atomics;
	bool has_odp;
	bool has_implicit_odp;
	bool has_dc;
	uint32_t odp[MRT_TRANSPORT_COUNT]; /* enum ibv_odp_transport_cap_bits */
};

/*
 * Asks the device; false if it does not say. Call it inside a traced call and without the lock:
 * there the question passes through the shim, so that no rule changes the answer.
 */
bool mrt_device_caps(struct ibv_context *context, struct mrt_device_caps *caps);

/* The start of Mellanox OFED 4's struct ibv_exp_device_attr. */
struct mrt_exp_device_attr {
	uint8_t as_ibv_device_attr[228];
	uint32_t comp_mask; /* the later fields that the caller wants, and then those that it got */
	uint64_t calc_and_clock[7];
	uint64_t cap_flags;
	uint32_t other_limits[12];
	uint64_t odp_general;
	uint32_t odp[MRT_TRANSPORT_COUNT + 1]; /* in the order of enum mrt_transport, then raw */
};

_Static_assert(offsetof(struct mrt_exp_device_attr, odp_general) == 344, "as in verbs_exp.h");

enum { MRT_EXP_QUERY_DEVICE_SLOT = 32, MRT_EXP_HAS_CAP_FLAGS = 1 << 3, MRT_EXP_HAS_ODP = 1 << 10 };
#define MRT_EXP_DEVICE_DC (UINT64_C(1) << 32)
#define MRT_EXP_DEVICE_ODP (UINT64_C(1) << 39)

#endif
