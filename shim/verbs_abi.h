/*
 * The verbs, mlx5 and GDRCopy ABI. What is newer than rdma-core 44, or has no header on most
 * machines, is declared here under names of our own, so that any header will do for the build.
 */
#ifndef SHIM_VERBS_ABI_H
#define SHIM_VERBS_ABI_H

/* Headers from v59 on declare these with types that older ones lack. */
#define ibv_reg_mr_ex header_ibv_reg_mr_ex
#define ibv_reg_buf_mr header_ibv_reg_buf_mr
#include <infiniband/verbs.h>
#undef ibv_reg_mr_ex
#undef ibv_reg_buf_mr
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

#include <stdbool.h>

/* struct ibv_mr_init_attr. It may be longer; only the fields in `comp_mask` are valid. */
struct mrt_mr_init_attr {
	size_t length;
	int access;
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
};

enum { MRT_MR_HAS_IOVA = 1, MRT_MR_HAS_ADDR = 2, MRT_MR_HAS_FD = 4, MRT_MR_HAS_FD_OFFSET = 8 };

/* struct mlx5dv_devx_umem_in and struct mlx5dv_devx_umem. */
struct mrt_umem_in {
	void *addr; /* the offset, for a dma-buf */
	size_t size;
	uint32_t access;
	uint64_t pgsz_bitmap;
	uint64_t comp_mask;
	int dmabuf_fd;
};

enum { MRT_UMEM_HAS_DMABUF = 1 };

struct mrt_umem {
	uint32_t umem_id;
};

/* gdr_mh_t. */
struct mrt_gdr_handle {
	unsigned long value;
};

/* Mellanox OFED 4's struct ibv_exp_reg_mr_in. Later fields are valid only if in `comp_mask`. */
struct mrt_exp_reg_mr_in {
	struct ibv_pd *pd;
	void *addr;
	size_t length;
	uint64_t exp_access;
	uint32_t comp_mask;
	uint32_t create_flags;
};

#define MRT_EXP_STANDARD_ACCESS UINT64_C(0x1f)
#define MRT_EXP_ALLOCATE_MR (UINT64_C(1) << 37)
#define MRT_EXP_ON_DEMAND (UINT64_C(1) << 46)

/* Places in Mellanox OFED 4's table of experimental verbs, in bytes back from its end. */
enum { MRT_EXP_REG_MR_SLOT = 232 };

/* An extended context has its size in the word before it, and Mellanox OFED's mask before that. */
static inline bool mrt_context_is_exp(const struct ibv_context *context)
{
	return context->abi_compat == __VERBS_ABI_IS_EXTENDED &&
	       ((const uint64_t *)context)[-2] & UINT64_C(1) << 62;
}

/* The slot in the experimental table, or NULL if the context has no such table or slot. */
static inline void **mrt_exp_slot(struct ibv_context *context, size_t from_end)
{
	if (!mrt_context_is_exp(context))
		return NULL;

	uint8_t *end = (uint8_t *)(context + 1) - ((size_t *)context)[-1];

	return ((size_t *)end)[-1] >= from_end ? (void **)(end - from_end) : NULL;
}

#endif
