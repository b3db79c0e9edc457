/*
 * odp and pin. An on-demand registration succeeds where transfers will later fail, so everything
 * that they depend on is checked first.
 */
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "action.h"
#include "mrtrace/obstacles.h"
#include "shim/base/warn.h"
#include "shim/policy/nic.h"
#include "shim/process/process.h"
#include "shim/verbs_abi.h"

enum { EAGAIN_TRIES = 8 };

static bool is_pageable_call(const struct mrt_request *request)
{
	return request->call.begin.call == MRT_CALL_IBV_EXP_REG_MR ||
	       (mrt_is_simple_registration(request) &&
		!(request->call.begin.marks & MRT_MARK_DMABUF));
}

/* A shared futex makes the kernel look the page up as a page fault of the NIC would. */
static bool has_ordinary_page(uint64_t address)
{
	const struct timespec no_wait = { 0 };

	return syscall(SYS_futex, address & ~UINT64_C(3), FUTEX_WAIT, 0x9e3779b9, &no_wait) == 0 ||
	       errno != EFAULT;
}

/* False for holes and for device mappings, which is what another vendor's GPU memory is. */
static bool is_ordinary_memory(const struct mrt_begin_event *range)
{
	uint64_t start = range->addr & ~(uint64_t)(mrt_process.event.page_size - 1);
	uint64_t last = range->addr + range->length - 1;

	return last >= range->addr && syscall(SYS_msync, start, last + 1 - start, MS_ASYNC) == 0 &&
	       has_ordinary_page(range->addr) && has_ordinary_page(last);
}

static bool ucx_setting_spares_queue_pairs(void)
{
	const char *devx = getenv("UCX_IB_MLX5_DEVX");
	const char *objects = getenv("UCX_IB_MLX5_DEVX_OBJECTS");

	if (devx && (!strcasecmp(devx, "n") || !strcasecmp(devx, "no") ||
		     !strcasecmp(devx, "off") || !strcmp(devx, "0")))
		return true;
	return objects && !strcasestr(objects, "rcqp") && !strcasestr(objects, "dci") &&
	       !strcasestr(objects, "auto");
}

/* UCX's DevX is on by default wherever there is mlx5, but for Mellanox OFED 4's own verbs. */
static bool may_use_devx(const struct mrt_request *request, const struct mrt_nic *nic, bool is_ucx)
{
	if (is_ucx && ucx_setting_spares_queue_pairs())
		return false;
	return nic->uses & MRT_USES_DEVX ||
	       (is_ucx && !strncmp(nic->name, "mlx5", 4) && !mrt_context_is_exp(request->context));
}

/* The operations that a region with this access may take part in, over one transport. */
static uint32_t operations(enum mrt_transport transport, uint32_t access, const struct mrt_nic *nic)
{
	bool is_reliable = transport != MRT_TRANSPORT_UD && transport != MRT_TRANSPORT_UC;
	bool only_srq = transport == MRT_TRANSPORT_DC || transport == MRT_TRANSPORT_XRC;
	uint32_t needed = IBV_ODP_SUPPORT_SEND;

	if (access & MRT_ACCESS_LOCAL_WRITE && !only_srq)
		needed |= IBV_ODP_SUPPORT_RECV;
	if (access & MRT_ACCESS_LOCAL_WRITE && is_reliable && nic->uses & MRT_USES_SRQ)
		needed |= IBV_ODP_SUPPORT_SRQ_RECV;
	if (transport != MRT_TRANSPORT_UD)
		needed |= IBV_ODP_SUPPORT_WRITE;
	if (is_reliable)
		needed |= IBV_ODP_SUPPORT_READ;
	if (access & MRT_ACCESS_REMOTE_ATOMIC && is_reliable && nic->caps.has_atomics)
		needed |= IBV_ODP_SUPPORT_ATOMIC;
	return needed;
}

/* Queue pairs often come after the memory, so RC is assumed, and for UCX what it would assume. */
static bool transports_have_odp(const struct mrt_nic *nic, uint32_t access, bool is_ucx)
{
	uint32_t in_use = nic->uses | 1U << MRT_TRANSPORT_RC;

	if (is_ucx && !(nic->caps.odp[MRT_TRANSPORT_UD] & IBV_ODP_SUPPORT_SEND))
		return false;
	if (is_ucx && nic->caps.has_dc)
		in_use |= 1U << MRT_TRANSPORT_DC;
	for (enum mrt_transport transport = 0; transport < MRT_TRANSPORT_COUNT; transport++)
		if (in_use >> transport & 1 &&
		    operations(transport, access, nic) & ~nic->caps.odp[transport])
			return false;
	return true;
}

void mrt_odp_reconsider(const struct mrt_nic *nic)
{
	if (nic->forced_odp && (!transports_have_odp(nic, nic->forced_odp, false) ||
				(nic->uses & MRT_USES_DEVX && !ucx_setting_spares_queue_pairs())))
		MRT_WARN_ONCE(
			"%s has a new kind of queue that cannot use the memory that a rule has "
			"registered on demand; if transfers fail, take that rule out",
			nic->name);
}

static enum mrt_reason check_device(const struct mrt_request *request, uint32_t clients)
{
	const struct mrt_nic *nic = mrt_nic_with_caps(request->context);
	bool is_ucx = clients & MRT_CLIENT_UCX;

	if (!nic || !nic->caps.has_odp)
		return MRT_REASON_NO_ODP;
	if (clients & MRT_CLIENT_UNKNOWN)
		return MRT_REASON_NO_STACK;
	if (may_use_devx(request, nic, is_ucx))
		return MRT_REASON_UCX_DEVX;
	return transports_have_odp(nic, request->call.begin.access, is_ucx)
		       ? MRT_REASON_NONE
		       : MRT_REASON_ODP_TRANSPORT;
}

static enum mrt_reason set_on_demand(struct mrt_request *copy, const struct mrt_plan *plan)
{
	struct mrt_begin_event *begin = &copy->call.begin;
	bool is_exp_call = begin->call == MRT_CALL_IBV_EXP_REG_MR;
	enum mrt_reason reason = mrt_odp_obstacle(&copy->call);

	if (reason)
		return reason;
	if (!is_pageable_call(copy))
		return MRT_REASON_OTHER_CALL;
	if (is_exp_call && copy->call.arguments.flags & ~MRT_EXP_STANDARD_ACCESS)
		return MRT_REASON_ODP_ACCESS;
	reason = check_device(copy, plan->clients);
	if (reason)
		return reason;
	if (!is_ordinary_memory(begin))
		return MRT_REASON_NOT_PAGEABLE;
	/* Mellanox OFED 4 has the flag only in ibv_exp_reg_mr, which takes no iova. */
	if (!is_exp_call && mrt_context_is_exp(copy->context) &&
	    (mrt_call_iova(&copy->call) != begin->addr ||
	     !mrt_request_retarget(copy, MRT_CALL_IBV_EXP_REG_MR)))
		return MRT_REASON_NO_FUNCTION;
	begin->access |= MRT_ACCESS_ON_DEMAND;
	return MRT_REASON_NONE;
}

/* The kernel says EAGAIN when the range changes under it; a program that pins never expects that.
 */
static enum mrt_reason perform_on_demand(struct mrt_request *copy)
{
	struct mrt_nic *nic = mrt_nic_of(copy->context->device);
	int tries = EAGAIN_TRIES;

	do
		copy->perform(copy);
	while (copy->call.end.error == EAGAIN && --tries);
	if (nic && !copy->call.end.error)
		nic->forced_odp |= copy->call.begin.access;
	return MRT_REASON_NONE;
}

static enum mrt_reason clear_on_demand(struct mrt_request *copy, const struct mrt_plan *plan)
{
	struct mrt_begin_event *begin = &copy->call.begin;

	(void)plan;
	if (!(begin->access & MRT_ACCESS_ON_DEMAND))
		return MRT_REASON_ALREADY;
	if (begin->length == UINT64_MAX)
		return MRT_REASON_IMPLICIT;
	if (begin->memory != MRT_MEMORY_HOST)
		return MRT_REASON_NOT_HOST;
	if (!is_pageable_call(copy))
		return MRT_REASON_OTHER_CALL;
	/* HUGETLB is a promise about on-demand faults, and valid only with them. */
	begin->access &= ~(uint32_t)(MRT_ACCESS_ON_DEMAND | MRT_ACCESS_HUGETLB);
	return MRT_REASON_NONE;
}

const struct mrt_action_steps mrt_action_ODP = { .change = set_on_demand,
						 .perform = perform_on_demand };
const struct mrt_action_steps mrt_action_PIN = { .change = clear_on_demand };
