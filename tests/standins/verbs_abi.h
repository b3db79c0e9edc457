/*
 * The verbs that Debian 12's headers lack. They are declared apart from the shim's own, so that a
 * mistake in either shows, and under other C names, so that newer headers do not clash.
 */
#ifndef STANDINS_VERBS_ABI_H
#define STANDINS_VERBS_ABI_H

#include <infiniband/mlx5dv.h>
#include <infiniband/verbs.h>
#include <stdbool.h>

#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

enum { MR_IOVA = 1, MR_ADDR = 2, MR_FD = 4, MR_FD_OFFSET = 8, MR_DMAH = 16, MR_BUF = 32 };
enum { MLX5_DATA_DIRECT = 1 };

struct verbs_buf;
struct verbs_mr_attr {
	size_t length;
	int access;
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
	void *dmah;
	struct verbs_buf *buf;
};

struct ibv_mr *verbs_reg_mr_ex(struct ibv_pd *pd,
			       struct verbs_mr_attr *attr) __asm__("ibv_reg_mr_ex");
void *verbs_alloc_buf(struct ibv_pd *pd, size_t size,
		      struct verbs_buf **buf) __asm__("ibv_alloc_buf");
void verbs_free_buf(struct verbs_buf *buf) __asm__("ibv_free_buf");
struct ibv_mr *verbs_reg_buf_mr(struct ibv_pd *pd, struct verbs_buf *buf, void *addr, size_t length,
				int access) __asm__("ibv_reg_buf_mr");
struct ibv_mr *mlx5_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				  int fd, int access,
				  int mlx5_access) __asm__("mlx5dv_reg_dmabuf_mr");
int mlx5_data_direct_path(struct ibv_context *context, char *path,
			  size_t size) __asm__("mlx5dv_get_data_direct_sysfs_path");

/* Mellanox OFED 4 */
#define EXP_CONTEXT (UINT64_C(1) << 62)
#define EXP_ACCESS_ALLOCATE (UINT64_C(1) << 37)
#define EXP_ACCESS_ON_DEMAND (UINT64_C(1) << 46)
#define EXP_DEVICE_ODP (UINT64_C(1) << 39)
enum { EXP_ATTR_CAP_FLAGS = 1 << 3, EXP_ATTR_ODP = 1 << 10, EXP_ATTR_RESERVED = 1 << 23 };

struct exp_reg_mr_in {
	struct ibv_pd *pd;
	void *addr;
	size_t length;
	uint64_t exp_access;
	uint32_t comp_mask;
	uint32_t create_flags;
};

struct exp_device_attr {
	char standard[228]; /* struct ibv_device_attr, less its padding */
	uint32_t comp_mask;
	uint64_t calc_and_clock[7];
	uint64_t exp_device_cap_flags;
	uint64_t dc_atomics_and_umr[6];
	uint64_t general_odp_caps;
	uint32_t rc_odp_caps, uc_odp_caps, ud_odp_caps, dc_odp_caps, xrc_odp_caps, raw_odp_caps;
};

/* The end of the table that lies just below the extended context. */
struct exp_table {
	struct ibv_mr *(*drv_exp_reg_mr)(struct exp_reg_mr_in *in);
	struct ibv_mr *(*lib_exp_reg_mr)(struct exp_reg_mr_in *in);
	void *others[23];
	int (*drv_exp_query_device)(struct ibv_context *context, struct exp_device_attr *attr);
	int (*lib_exp_query_device)(struct ibv_context *context, struct exp_device_attr *attr);
	void *create_qp[2];
	size_t sz;
};
_Static_assert(sizeof(struct exp_table) - offsetof(struct exp_table, lib_exp_reg_mr) == 232, "ABI");

static inline struct exp_table *exp_table_of(struct ibv_context *context)
{
	struct verbs_context *extended = verbs_get_ctx(context);

	if (!extended || !(extended->_ABI_placeholder3 & EXP_CONTEXT))
		return NULL;
	return (struct exp_table *)((char *)(context + 1) - extended->sz) - 1;
}

#endif
