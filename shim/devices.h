/* The RDMA devices that calls have named, numbered from 1. Needs the lock. */
#ifndef SHIM_DEVICES_H
#define SHIM_DEVICES_H

#include "mrtrace/events.h"

struct ibv_context;

struct mrt_device {
	uint32_t stated; /* the generation in which it was last written */
	char name[64];
};

/* Entry 0 is no device, and has an empty name. */
extern struct mrt_device mrt_devices[MRT_MAX_DEVICES + 1];

/* 0 for NULL, or if there are too many. */
uint8_t mrt_device_of(const struct ibv_context *context);

#endif
