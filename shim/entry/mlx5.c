/* libmlx5's own registrations: Data Direct and DevX user memory. */
#include "verbs.h"

struct ibv_mr *mlx5dv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				    uint64_t iova, int fd, int access, int mlx5_access);
struct mrt_umem *mlx5dv_devx_umem_reg(struct ibv_context *context, void *addr, size_t size,
				      uint32_t access);
struct mrt_umem *mlx5dv_devx_umem_reg_ex(struct ibv_context *context, struct mrt_umem_in *in);
int mlx5dv_devx_umem_dereg(struct mrt_umem *umem);

static void perform_reg_dmabuf_mr(struct mrt_request *request)
{
	__typeof__(mlx5dv_reg_dmabuf_mr) *real = request->real;
	const struct mrt_arguments_event *arguments = &request->call.arguments;

	mrt_request_returned_mr(request,
				real(request->pd, arguments->offset, request->call.begin.length,
				     arguments->iova, arguments->fd,
				     (int)request->call.begin.access, (int)arguments->flags));
}

MRT_EXPORT struct ibv_mr *mlx5dv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					       uint64_t iova, int fd, int access, int mlx5_access)
{
	MRT_REQUEST(MLX5DV_REG_DMABUF_MR, perform_reg_dmabuf_mr);

	request.call.arguments.flags = (uint32_t)mlx5_access;
	mrt_request_pd(&request, pd);
	mrt_request_range(&request, iova, length, (uint32_t)access);
	mrt_request_dmabuf(&request, fd, offset);
	return mrt_pipeline(&request);
}

static void perform_umem_reg(struct mrt_request *request)
{
	__typeof__(mlx5dv_devx_umem_reg) *real = request->real;
	const struct mrt_begin_event *asked = &request->call.begin;

	mrt_request_returned(
		request, real(request->context, (void *)asked->addr, asked->length, asked->access));
}

MRT_EXPORT struct mrt_umem *mlx5dv_devx_umem_reg(struct ibv_context *context, void *addr,
						 size_t size, uint32_t access)
{
	MRT_REQUEST(MLX5DV_DEVX_UMEM_REG, perform_umem_reg);

	request.context = context;
	mrt_request_range(&request, (uintptr_t)addr, size, access);
	return mrt_pipeline(&request);
}

static void perform_umem_reg_ex(struct mrt_request *request)
{
	__typeof__(mlx5dv_devx_umem_reg_ex) *real = request->real;

	mrt_request_returned(request, real(request->context, request->extra));
}

MRT_EXPORT struct mrt_umem *mlx5dv_devx_umem_reg_ex(struct ibv_context *context,
						    struct mrt_umem_in *in)
{
	MRT_REQUEST(MLX5DV_DEVX_UMEM_REG_EX, perform_umem_reg_ex);
	bool is_dmabuf = in->comp_mask & MRT_UMEM_HAS_DMABUF;

	request.context = context;
	request.extra = in;
	mrt_request_range(&request, is_dmabuf ? 0 : (uintptr_t)in->addr, in->size, in->access);
	if (is_dmabuf)
		mrt_request_dmabuf(&request, in->dmabuf_fd, (uintptr_t)in->addr);
	return mrt_pipeline(&request);
}

MRT_EXPORT int mlx5dv_devx_umem_dereg(struct mrt_umem *umem)
{
	MRT_REQUEST(MLX5DV_DEVX_UMEM_DEREG, mrt_perform_release);

	request.call.arguments.target = (uintptr_t)umem;
	mrt_pipeline(&request);
	return request.code;
}
