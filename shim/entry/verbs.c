/* The registration calls that libibverbs exports. */
#include "verbs.h"

struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct mrt_mr_init_attr *attr);
struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, void *buf, void *addr, size_t length, int access);

static void perform_reg_mr(struct mrt_request *request)
{
	__typeof__(ibv_reg_mr) *real = request->real;
	const struct mrt_begin_event *asked = &request->call.begin;

	mrt_request_returned_mr(
		request, real(request->pd, (void *)asked->addr, asked->length, (int)asked->access));
}

MRT_EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	MRT_REQUEST(IBV_REG_MR, perform_reg_mr);

	mrt_request_pd(&request, pd);
	mrt_request_range(&request, (uintptr_t)addr, length, (uint32_t)access);
	return mrt_pipeline(&request);
}

void mrt_perform_reg_mr_iova(struct mrt_request *request)
{
	__typeof__(ibv_reg_mr_iova2) *real = request->real;
	const struct mrt_begin_event *asked = &request->call.begin;

	mrt_request_returned_mr(request, real(request->pd, (void *)asked->addr, asked->length,
					      request->call.arguments.iova, asked->access));
}

static void *register_at(struct mrt_request *request, struct ibv_pd *pd, void *addr, size_t length,
			 uint64_t iova, uint32_t access)
{
	mrt_request_pd(request, pd);
	mrt_request_range(request, (uintptr_t)addr, length, access);
	request->call.arguments.iova = iova;
	return mrt_pipeline(request);
}

MRT_EXPORT struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length,
					  uint64_t iova, int access)
{
	MRT_REQUEST(IBV_REG_MR_IOVA, mrt_perform_reg_mr_iova);

	return register_at(&request, pd, addr, length, iova, (uint32_t)access);
}

MRT_EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length,
					   uint64_t iova, unsigned int access)
{
	MRT_REQUEST(IBV_REG_MR_IOVA2, mrt_perform_reg_mr_iova);

	return register_at(&request, pd, addr, length, iova, access);
}

void mrt_perform_reg_dmabuf_mr(struct mrt_request *request)
{
	__typeof__(ibv_reg_dmabuf_mr) *real = request->real;
	const struct mrt_call *call = &request->call;

	mrt_request_returned_mr(request, real(request->pd, call->arguments.offset,
					      call->begin.length, call->arguments.iova,
					      call->arguments.fd, (int)call->begin.access));
}

MRT_EXPORT struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					    uint64_t iova, int fd, int access)
{
	MRT_REQUEST(IBV_REG_DMABUF_MR, mrt_perform_reg_dmabuf_mr);

	mrt_request_pd(&request, pd);
	mrt_request_range(&request, iova, length, (uint32_t)access);
	mrt_request_dmabuf(&request, fd, offset);
	return mrt_pipeline(&request);
}

/* The struct may be longer than any that we know, so a change is made in place and undone. */
static void perform_reg_mr_ex(struct mrt_request *request)
{
	__typeof__(ibv_reg_mr_ex) *real = request->real;
	struct mrt_mr_init_attr *attr = request->extra;
	int asked = attr->access;
	bool is_changed = asked != (int)request->call.begin.access;

	if (is_changed)
		attr->access = (int)request->call.begin.access;
	mrt_request_returned_mr(request, real(request->pd, attr));
	if (is_changed)
		attr->access = asked;
}

MRT_EXPORT struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct mrt_mr_init_attr *attr)
{
	MRT_REQUEST(IBV_REG_MR_EX, perform_reg_mr_ex);
	uint64_t has = attr->comp_mask;

	request.extra = attr;
	mrt_request_pd(&request, pd);
	mrt_request_range(&request, has & MRT_MR_HAS_ADDR ? (uintptr_t)attr->addr : 0, attr->length,
			  (uint32_t)attr->access);
	if (has & MRT_MR_HAS_IOVA)
		request.call.arguments.iova = attr->iova;
	if (has & MRT_MR_HAS_FD)
		mrt_request_dmabuf(&request, attr->fd,
				   has & MRT_MR_HAS_FD_OFFSET ? attr->fd_offset : 0);
	return mrt_pipeline(&request);
}

static void perform_reg_buf_mr(struct mrt_request *request)
{
	__typeof__(ibv_reg_buf_mr) *real = request->real;
	const struct mrt_begin_event *asked = &request->call.begin;

	mrt_request_returned_mr(request, real(request->pd, request->owner, (void *)asked->addr,
					      asked->length, (int)asked->access));
}

MRT_EXPORT struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, void *buf, void *addr, size_t length,
					 int access)
{
	MRT_REQUEST(IBV_REG_BUF_MR, perform_reg_buf_mr);

	request.owner = buf;
	return register_at(&request, pd, addr, length, (uintptr_t)addr, (uint32_t)access);
}

/* The library checks also the arguments that the flags do not name, so they go as they came. */
struct rereg_arguments {
	struct ibv_pd *pd;
	void *addr;
	size_t length;
	int access;
};

static void perform_rereg_mr(struct mrt_request *request)
{
	__typeof__(ibv_rereg_mr) *real = request->real;
	const struct rereg_arguments *given = request->extra;
	struct ibv_mr *mr = (struct ibv_mr *)request->call.arguments.target;
	int code = real(mr, (int)request->call.arguments.flags, given->pd, given->addr,
			given->length, given->access);

	/* With this error the change has been made. */
	mrt_request_returned_mr(request, !code || code == IBV_REREG_MR_ERR_DO_FORK_OLD ? mr : NULL);
	request->code = code;
	request->call.end.handle = (uint64_t)code;
}

MRT_EXPORT int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr,
			    size_t length, int access)
{
	MRT_REQUEST(IBV_REREG_MR, perform_rereg_mr);
	struct rereg_arguments given = { pd, addr, length, access };
	bool is_moved = flags & MRT_REREG_TRANSLATION;

	request.extra = &given;
	request.call.arguments.flags = (uint32_t)flags;
	request.call.arguments.target = (uintptr_t)mr;
	mrt_request_pd(&request, flags & MRT_REREG_PD ? pd : mr->pd);
	mrt_request_range(&request, (uintptr_t)(is_moved ? addr : mr->addr),
			  is_moved ? length : mr->length, (uint32_t)access);
	mrt_pipeline(&request);
	return request.code;
}

void mrt_perform_release(struct mrt_request *request)
{
	int (*real)(void *) = request->real;

	mrt_request_returned_code(request, real((void *)request->call.arguments.target));
}

MRT_EXPORT int ibv_dereg_mr(struct ibv_mr *mr)
{
	MRT_REQUEST(IBV_DEREG_MR, mrt_perform_release);

	request.call.arguments.target = (uintptr_t)mr;
	mrt_pipeline(&request);
	return request.code;
}

static void perform_import_mr(struct mrt_request *request)
{
	__typeof__(ibv_import_mr) *real = request->real;

	mrt_request_returned_mr(request,
				real(request->pd, (uint32_t)request->call.arguments.flags));
}

/* It has no range: the memory is pinned, and counted, where it was registered. */
MRT_EXPORT struct ibv_mr *ibv_import_mr(struct ibv_pd *pd, uint32_t mr_handle)
{
	MRT_REQUEST(IBV_IMPORT_MR, perform_import_mr);

	mrt_request_pd(&request, pd);
	request.call.arguments.flags = mr_handle;
	return mrt_pipeline(&request);
}

static void perform_unimport_mr(struct mrt_request *request)
{
	__typeof__(ibv_unimport_mr) *real = request->real;

	real((struct ibv_mr *)request->call.arguments.target);
	mrt_request_returned_code(request, 0);
}

MRT_EXPORT void ibv_unimport_mr(struct ibv_mr *mr)
{
	MRT_REQUEST(IBV_UNIMPORT_MR, perform_unimport_mr);

	request.call.arguments.target = (uintptr_t)mr;
	mrt_pipeline(&request);
}
