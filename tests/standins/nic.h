/* The kernel and the NIC behind the verbs stand-ins: what they accept, and what they refuse. */
#ifndef STANDINS_NIC_H
#define STANDINS_NIC_H

#include "support.h"
#include "verbs_abi.h"

#define NIC "STANDIN_NIC"

enum region_type { REGION_POINTER, REGION_DMABUF, REGION_EMPTY, REGION_IMPORTED };

struct nic_request {
	const char *call;
	enum region_type type;
	struct ibv_context *context;
	struct ibv_pd *pd;
	uint64_t addr; /* of a dma-buf, the offset */
	uint64_t length;
	uint64_t iova;
	unsigned int access;
	int fd;
	bool data_direct;
};

struct nic_region {
	struct ibv_mr mr;
	struct nic_request request;
	const char *path;
	uint64_t pinned, bar1;
};

/* Returns NULL and sets errno on a refusal. */
struct ibv_mr *nic_register(struct nic_request request);
int nic_release(const char *call, struct ibv_mr *mr);
/* 0 if `bytes` more may be pinned, else an errno value. */
int nic_check_memlock(uint64_t bytes);
struct ibv_odp_caps nic_odp_caps(void);
struct ibv_context *nic_open(struct ibv_device *device);

void queues_install(struct verbs_context *context);
void regions_install(struct verbs_context *context);
void ofed_install(struct verbs_context *context);
int device_query(struct ibv_context *context, struct ibv_device_attr *attr);

static inline void *fail_with(int error)
{
	errno = error;
	return NULL;
}

#endif
