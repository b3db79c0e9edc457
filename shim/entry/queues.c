/*
 * Queues pin memory too, and a low limit often strikes there first. Their number of entries is
 * kept in `arguments.flags`, and the caller's attributes in `extra`.
 */
#include "verbs.h"

struct cq_arguments {
	void *cq_context;
	struct ibv_comp_channel *channel;
	int comp_vector;
};

static void perform_create_cq(struct mrt_request *request)
{
	__typeof__(ibv_create_cq) *real = request->real;
	const struct cq_arguments *given = request->extra;

	mrt_request_returned(request, real(request->context, (int)request->call.arguments.flags,
					   given->cq_context, given->channel, given->comp_vector));
}

/* The rest take a protection domain or a context, and attributes. */
static void perform_create(struct mrt_request *request)
{
	void *(*real)(void *parent, void *attributes) = request->real;

	mrt_request_returned(request, real(request->owner, request->extra));
}

/* libfabric finds the largest inline size by trying it on queue pairs of one entry each way. */
static void perform_create_qp(struct mrt_request *request)
{
	const struct ibv_qp_cap cap = ((struct ibv_qp_init_attr *)request->extra)->cap;

	perform_create(request);
	if (request->call.end.error == EINVAL && cap.max_inline_data && cap.max_send_wr == 1 &&
	    cap.max_recv_wr <= 1)
		request->call.begin.marks |= MRT_MARK_PROBE;
}

static void *create(struct mrt_request *request, void *parent, void *attributes, uint64_t entries)
{
	if (!request->pd)
		request->context = parent;
	request->owner = parent;
	request->extra = attributes;
	request->call.arguments.flags = entries;
	return mrt_pipeline(request);
}

static uint64_t qp_entries(const struct ibv_qp_cap *cap)
{
	return (uint64_t)cap->max_send_wr + cap->max_recv_wr;
}

MRT_EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
					struct ibv_comp_channel *channel, int comp_vector)
{
	MRT_REQUEST(IBV_CREATE_CQ, perform_create_cq);
	struct cq_arguments given = { cq_context, channel, comp_vector };

	return create(&request, context, &given, (uint32_t)cqe);
}

MRT_EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	MRT_REQUEST(IBV_CREATE_QP, perform_create_qp);

	mrt_request_pd(&request, pd);
	return create(&request, pd, qp_init_attr, qp_entries(&qp_init_attr->cap));
}

MRT_EXPORT struct ibv_srq *ibv_create_srq(struct ibv_pd *pd,
					  struct ibv_srq_init_attr *srq_init_attr)
{
	MRT_REQUEST(IBV_CREATE_SRQ, perform_create);

	mrt_request_pd(&request, pd);
	return create(&request, pd, srq_init_attr, srq_init_attr->attr.max_wr);
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	MRT_REQUEST(IBV_CREATE_CQ_EX, perform_create);

	return create(&request, context, attr, attr->cqe);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	MRT_REQUEST(IBV_CREATE_QP_EX, perform_create);

	return create(&request, context, attr, qp_entries(&attr->cap));
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	MRT_REQUEST(IBV_CREATE_SRQ_EX, perform_create);

	return create(&request, context, attr, attr->attr.max_wr);
}

void mrt_patch_queue_verbs(struct ibv_context *context)
{
	if (mrt_context_is_exp(context))
		return;
	mrt_binding_patch(MRT_VERBS_SLOT(context, create_cq_ex), MRT_CALL_IBV_CREATE_CQ_EX,
			  create_cq_ex);
	mrt_binding_patch(MRT_VERBS_SLOT(context, create_qp_ex), MRT_CALL_IBV_CREATE_QP_EX,
			  create_qp_ex);
	mrt_binding_patch(MRT_VERBS_SLOT(context, create_srq_ex), MRT_CALL_IBV_CREATE_SRQ_EX,
			  create_srq_ex);
}
