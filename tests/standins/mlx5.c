/* libmlx5: Data Direct and DevX user memory, on the verbs stand-in's NIC. */
#include <stdio.h>
#include <stdlib.h>

#include "nic.h"

struct umem {
	struct mlx5dv_devx_umem umem;
	struct ibv_mr *mr;
};

bool mlx5dv_is_supported(struct ibv_device *device)
{
	return true;
}

struct ibv_context *mlx5dv_open_device(struct ibv_device *device, struct mlx5dv_context_attr *attr)
{
	return nic_open(device);
}

int mlx5dv_query_device(struct ibv_context *context, struct mlx5dv_context *attr)
{
	attr->version = 0;
	attr->flags = 0;
	attr->comp_mask &= MLX5DV_CONTEXT_MASK_DC_ODP_CAPS;
	if (attr->comp_mask)
		attr->dc_odp_caps = nic_odp_caps().per_transport_caps.rc_odp_caps;
	return 0;
}

int mlx5_data_direct_path(struct ibv_context *context, char *path, size_t size)
{
	if (!option(NIC, "data-direct"))
		return ENODEV;
	snprintf(path, size, "/devices/pci0000:00/0000:00:00.0");
	return 0;
}

struct ibv_mr *mlx5_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				  int fd, int access, int mlx5_access)
{
	if (mlx5_access & ~MLX5_DATA_DIRECT)
		return fail_with(EOPNOTSUPP);
	return nic_register((struct nic_request){ .call = "mlx5dv_reg_dmabuf_mr",
						  .type = REGION_DMABUF,
						  .pd = pd,
						  .addr = offset,
						  .length = length,
						  .iova = iova,
						  .access = access,
						  .fd = fd,
						  .data_direct = mlx5_access });
}

static struct mlx5dv_devx_umem *register_umem(const char *call, struct ibv_context *context,
					      const struct mlx5dv_devx_umem_in *in)
{
	bool dmabuf = in->comp_mask & MLX5DV_UMEM_MASK_DMABUF;
	struct ibv_mr *mr =
		nic_register((struct nic_request){ .call = call,
						   .type = dmabuf ? REGION_DMABUF : REGION_POINTER,
						   .context = context,
						   .addr = (uintptr_t)in->addr,
						   .length = in->size,
						   .iova = (uintptr_t)in->addr,
						   .access = in->access,
						   .fd = dmabuf ? in->dmabuf_fd : -1 });
	struct umem *umem;

	if (!mr)
		return NULL;
	umem = malloc(sizeof(*umem));
	*umem = (struct umem){ { mr->handle }, mr };
	return &umem->umem;
}

struct mlx5dv_devx_umem *mlx5dv_devx_umem_reg(struct ibv_context *context, void *addr, size_t size,
					      uint32_t access)
{
	return register_umem(__func__, context,
			     &(struct mlx5dv_devx_umem_in){ addr, size, access });
}

struct mlx5dv_devx_umem *mlx5dv_devx_umem_reg_ex(struct ibv_context *context,
						 struct mlx5dv_devx_umem_in *in)
{
	return register_umem(__func__, context, in);
}

int mlx5dv_devx_umem_dereg(struct mlx5dv_devx_umem *umem)
{
	struct ibv_mr *mr = ((struct umem *)umem)->mr;

	free(umem);
	return nic_release(__func__, mr);
}
