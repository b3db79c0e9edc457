/* libibverbs' queues: enough to connect. They move no data. */
#include <stdlib.h>

#include "nic.h"

enum { ENTRY_SIZE = 64 };

/* All queue structs start with their context. The entries need room under the memlock limit. */
static void *create_queue(struct ibv_context *context, size_t size, uint64_t entries)
{
	int error = entries > option_number(NIC, "max_entries", UINT64_MAX)
			    ? EINVAL
			    : nic_check_memlock(entries * ENTRY_SIZE);
	struct ibv_context **queue;

	if (error)
		return fail_with(error);
	queue = calloc(1, size);
	*queue = context;
	return queue;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *user,
			     struct ibv_comp_channel *channel, int vector)
{
	return create_queue(context, sizeof(struct ibv_cq), entries);
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	return create_queue(context, sizeof(struct ibv_cq_ex), attr->cqe);
}

static struct ibv_qp *create_qp(struct ibv_context *context, const struct ibv_qp_cap *cap)
{
	static _Atomic uint32_t last_number;
	struct ibv_qp *qp = create_queue(context, sizeof(*qp), cap->max_send_wr + cap->max_recv_wr);

	if (qp)
		qp->qp_num = ++last_number;
	return qp;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	return create_qp(pd->context, &attr->cap);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	return create_qp(context, &attr->cap);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	return create_queue(pd->context, sizeof(struct ibv_srq), attr->attr.max_wr);
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	return create_queue(context, sizeof(struct ibv_srq), attr->attr.max_wr);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	if (mask & IBV_QP_STATE)
		qp->state = attr->qp_state;
	return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		 struct ibv_qp_init_attr *initial)
{
	*attr = (struct ibv_qp_attr){ .qp_state = qp->state };
	*initial = (struct ibv_qp_init_attr){ .qp_type = IBV_QPT_RC };
	return 0;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	free(cq);
	return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	free(qp);
	return 0;
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
	free(srq);
	return 0;
}

static int poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *completions)
{
	return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad)
{
	return 0;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad)
{
	*bad = request;
	return EOPNOTSUPP;
}

void queues_install(struct verbs_context *context)
{
	context->create_cq_ex = create_cq_ex;
	context->create_qp_ex = create_qp_ex;
	context->create_srq_ex = create_srq_ex;
	context->context.ops.poll_cq = poll_cq;
	context->context.ops.post_recv = post_recv;
	context->context.ops.post_send = post_send;
}
