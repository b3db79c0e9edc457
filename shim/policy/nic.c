#include "nic.h"

#include <errno.h>
#include <string.h>

#include "mrtrace/guest.h"
#include "rewrite.h"
#include "shim/base/heap.h"
#include "shim/base/lock.h"
#include "shim/binding/libraries.h"
#include "shim/verbs_abi.h"

static struct mrt_nic *nics;

static struct mrt_nic *find_or_add(const struct ibv_device *device)
{
	struct mrt_nic *nic = nics;

	while (nic && strncmp(nic->name, device->name, sizeof(nic->name)) != 0)
		nic = nic->next;
	if (!nic && (nic = mrt_alloc(sizeof(*nic)))) {
		memcpy(nic->name, device->name, sizeof(nic->name));
		nic->next = nics;
		nics = nic;
	}
	return nic;
}

static unsigned int transport_of(enum ibv_qp_type type)
{
	switch (type) {
	case IBV_QPT_UC:
		return 1U << MRT_TRANSPORT_UC;
	case IBV_QPT_UD:
		return 1U << MRT_TRANSPORT_UD;
	case IBV_QPT_XRC_SEND:
	case IBV_QPT_XRC_RECV:
		return 1U << MRT_TRANSPORT_XRC;
	default:
		return 0;
	}
}

static unsigned int use_of(const struct mrt_request *request)
{
	switch (request->call.begin.call) {
	case MRT_CALL_IBV_CREATE_QP:
	case MRT_CALL_IBV_CREATE_QP_EX: /* its struct starts as the older one does */
		return transport_of(((const struct ibv_qp_init_attr *)request->extra)->qp_type);
	case MRT_CALL_IBV_CREATE_SRQ:
	case MRT_CALL_IBV_CREATE_SRQ_EX:
		return MRT_USES_SRQ;
	case MRT_CALL_MLX5DV_DEVX_UMEM_REG: /* a DevX queue lies in such memory */
	case MRT_CALL_MLX5DV_DEVX_UMEM_REG_EX:
		return MRT_USES_DEVX;
	default:
		return 0;
	}
}

const struct mrt_nic *mrt_nic_observe(const struct mrt_request *request)
{
	unsigned int use = use_of(request);
	struct mrt_nic *nic =
		use && request->context ? find_or_add(request->context->device) : NULL;

	return nic && !(atomic_fetch_or(&nic->uses, use) & use) ? nic : NULL;
}

struct mrt_nic *mrt_nic_of(const struct ibv_device *device)
{
	if (!device || !mrt_rewrite_has_rules() || !mrt_lock_is_usable())
		return NULL;
	mrt_lock();

	struct mrt_nic *nic = find_or_add(device);

	mrt_unlock();
	return nic;
}

void mrt_nic_count_context(const struct ibv_context *context, int change)
{
	MRT_AS_GUEST;
	struct mrt_nic *nic = context ? mrt_nic_of(context->device) : NULL;

	if (nic)
		nic->open_contexts += change;
}

struct mrt_nic *mrt_nic_with_caps(struct ibv_context *context)
{
	struct mrt_nic *nic = context ? mrt_nic_of(context->device) : NULL;
	struct mrt_device_caps caps;

	if (!nic || nic->has_caps)
		return nic;
	if (!mrt_device_caps(context, &caps))
		return NULL;
	mrt_lock();
	if (!nic->has_caps)
		nic->caps = caps;
	nic->has_caps = true;
	mrt_unlock();
	return nic;
}

/* The real function, if libibverbs is loaded. */
#define VERB(name) ((__typeof__(name) *)find_verb(#name))

static void *find_verb(const char *name)
{
	mrt_lock();

	void *function = mrt_libraries_find(name, NULL).first;

	mrt_unlock();
	return function;
}

/* Only a kernel and a driver that have dma-buf get as far as to look at the descriptor. */
static bool probe_dmabuf(struct ibv_device *device)
{
	struct ibv_context *context = VERB(ibv_open_device)(device);
	struct ibv_pd *pd = context ? VERB(ibv_alloc_pd)(context) : NULL;
	bool works = pd && !VERB(ibv_reg_dmabuf_mr)(pd, 0, 0, 0, -1, 0) && errno == EBADF;

	if (pd)
		VERB(ibv_dealloc_pd)(pd);
	if (context)
		VERB(ibv_close_device)(context);
	return works;
}

static bool is_any_open(void)
{
	bool is_open = false;

	mrt_lock();
	for (const struct mrt_nic *nic = nics; nic; nic = nic->next)
		is_open |= nic->open_contexts > 0;
	mrt_unlock();
	return is_open;
}

bool mrt_nics_have_dmabuf(void)
{
	struct ibv_device **devices =
		VERB(ibv_reg_dmabuf_mr) ? VERB(ibv_get_device_list)(NULL) : NULL;
	bool only_open = is_any_open();
	bool all_have = devices && devices[0];

	for (size_t i = 0; all_have && devices[i]; i++) {
		struct mrt_nic *nic = mrt_nic_of(devices[i]);

		if (nic && (nic->has_dmabuf || (only_open && nic->open_contexts <= 0)))
			continue;
		all_have = nic && probe_dmabuf(devices[i]);
		if (all_have)
			nic->has_dmabuf = true;
	}
	if (devices)
		VERB(ibv_free_device_list)(devices);
	return all_have;
}
