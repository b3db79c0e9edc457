/* The calls that the shim wraps. A call's position is its number in a trace: only append. */
#ifndef MRTRACE_CALLS_H
#define MRTRACE_CALLS_H

#include <stdint.h>

enum mrt_kind {
	MRT_KIND_REGISTER,   /* creates a region: a registration or a GDRCopy pin */
	MRT_KIND_REREGISTER, /* changes a region in place */
	MRT_KIND_RELEASE,    /* ends a region */
	MRT_KIND_MAP,	     /* maps a pinned region into the CPU's address space */
	MRT_KIND_UNMAP,
	MRT_KIND_ADVISE,
	MRT_KIND_EXPORT,   /* turns GPU memory into a dma-buf descriptor */
	MRT_KIND_QUEUE,	   /* pins memory as a side effect; recorded only when it fails */
	MRT_KIND_QUESTION, /* asks what is supported; recorded only when a rule matches */
	MRT_KIND_FORK,	   /* recorded only when it puts a registration at risk */
	MRT_KIND_HOOK,	   /* tells the shim something; never recorded */
};

/* How a call tells its caller that it failed. */
enum mrt_convention {
	MRT_FAILS_WITH_NULL,	 /* NULL, and errno */
	MRT_FAILS_WITH_CODE,	 /* returns the errno value */
	MRT_FAILS_WITH_NEGATIVE, /* a negative number, and errno */
	MRT_FAILS_WITH_CUDA,	 /* returns a CUresult */
};

/*
 * CALL(id, function, kind, convention, binding)
 *
 * The binding is the real library's version node, UNVERSIONED, or INLINE for a function without a
 * symbol. The build makes the shim's version script from these rows.
 */
// clang-format off
#define MRT_CALLS(CALL) \
	CALL(IBV_REG_MR,                 ibv_reg_mr,                        REGISTER,   NULL,     IBVERBS_1.1) \
	CALL(IBV_REG_MR_IOVA,            ibv_reg_mr_iova,                   REGISTER,   NULL,     IBVERBS_1.7) \
	CALL(IBV_REG_MR_IOVA2,           ibv_reg_mr_iova2,                  REGISTER,   NULL,     IBVERBS_1.8) \
	CALL(IBV_REG_MR_EX,              ibv_reg_mr_ex,                     REGISTER,   NULL,     IBVERBS_1.15) \
	CALL(IBV_REG_BUF_MR,             ibv_reg_buf_mr,                    REGISTER,   NULL,     IBVERBS_1.17) \
	CALL(IBV_REG_DMABUF_MR,          ibv_reg_dmabuf_mr,                 REGISTER,   NULL,     IBVERBS_1.12) \
	CALL(IBV_REREG_MR,               ibv_rereg_mr,                      REREGISTER, NEGATIVE, IBVERBS_1.1) \
	CALL(IBV_DEREG_MR,               ibv_dereg_mr,                      RELEASE,    CODE,     IBVERBS_1.1) \
	CALL(IBV_IMPORT_MR,              ibv_import_mr,                     REGISTER,   NULL,     IBVERBS_1.10) \
	CALL(IBV_UNIMPORT_MR,            ibv_unimport_mr,                   RELEASE,    CODE,     IBVERBS_1.10) \
	CALL(IBV_ALLOC_NULL_MR,          ibv_alloc_null_mr,                 REGISTER,   NULL,     INLINE) \
	CALL(IBV_REG_DM_MR,              ibv_reg_dm_mr,                     REGISTER,   NULL,     INLINE) \
	CALL(IBV_ADVISE_MR,              ibv_advise_mr,                     ADVISE,     CODE,     INLINE) \
	CALL(IBV_EXP_REG_MR,             ibv_exp_reg_mr,                    REGISTER,   NULL,     INLINE) \
	CALL(MLX5DV_REG_DMABUF_MR,       mlx5dv_reg_dmabuf_mr,              REGISTER,   NULL,     MLX5_1.25) \
	CALL(MLX5DV_DEVX_UMEM_REG,       mlx5dv_devx_umem_reg,              REGISTER,   NULL,     MLX5_1.7) \
	CALL(MLX5DV_DEVX_UMEM_REG_EX,    mlx5dv_devx_umem_reg_ex,           REGISTER,   NULL,     MLX5_1.19) \
	CALL(MLX5DV_DEVX_UMEM_DEREG,     mlx5dv_devx_umem_dereg,            RELEASE,    CODE,     MLX5_1.7) \
	CALL(GDR_PIN_BUFFER,             gdr_pin_buffer,                    REGISTER,   CODE,     UNVERSIONED) \
	CALL(GDR_PIN_BUFFER_V2,          gdr_pin_buffer_v2,                 REGISTER,   CODE,     UNVERSIONED) \
	CALL(GDR_UNPIN_BUFFER,           gdr_unpin_buffer,                  RELEASE,    CODE,     UNVERSIONED) \
	CALL(GDR_MAP,                    gdr_map,                           MAP,        CODE,     UNVERSIONED) \
	CALL(GDR_MAP_V2,                 gdr_map_v2,                        MAP,        CODE,     UNVERSIONED) \
	CALL(GDR_UNMAP,                  gdr_unmap,                         UNMAP,      CODE,     UNVERSIONED) \
	CALL(CUDA_EXPORT,                cuMemGetHandleForAddressRange,     EXPORT,     CUDA,     UNVERSIONED) \
	CALL(IBV_CREATE_CQ,              ibv_create_cq,                     QUEUE,      NULL,     IBVERBS_1.1) \
	CALL(IBV_CREATE_QP,              ibv_create_qp,                     QUEUE,      NULL,     IBVERBS_1.1) \
	CALL(IBV_CREATE_SRQ,             ibv_create_srq,                    QUEUE,      NULL,     IBVERBS_1.1) \
	CALL(IBV_CREATE_CQ_EX,           ibv_create_cq_ex,                  QUEUE,      NULL,     INLINE) \
	CALL(IBV_CREATE_QP_EX,           ibv_create_qp_ex,                  QUEUE,      NULL,     INLINE) \
	CALL(IBV_CREATE_SRQ_EX,          ibv_create_srq_ex,                 QUEUE,      NULL,     INLINE) \
	CALL(FORK,                       fork,                              FORK,       NEGATIVE, INLINE) \
	CALL(IBV_ALLOC_PD,               ibv_alloc_pd,                      HOOK,       NULL,     IBVERBS_1.1) \
	CALL(IBV_OPEN_DEVICE,            ibv_open_device,                   HOOK,       NULL,     IBVERBS_1.1) \
	CALL(MLX5DV_OPEN_DEVICE,         mlx5dv_open_device,                HOOK,       NULL,     MLX5_1.7) \
	CALL(CUDA_GET_PROC_ADDRESS,      cuGetProcAddress,                  HOOK,       CUDA,     UNVERSIONED) \
	CALL(CUDA_GET_PROC_ADDRESS_V2,   cuGetProcAddress_v2,               HOOK,       CUDA,     UNVERSIONED) \
	CALL(GDR_OPEN,                   gdr_open,                          QUESTION,   NULL,     UNVERSIONED) \
	CALL(ACCESS,                     access,                            QUESTION,   NEGATIVE, INLINE) \
	CALL(MLX5DV_DATA_DIRECT_PATH,    mlx5dv_get_data_direct_sysfs_path, QUESTION,   CODE,     MLX5_1.25) \
	CALL(CUDA_DEVICE_ATTRIBUTE,      cuDeviceGetAttribute,              QUESTION,   CUDA,     UNVERSIONED) \
	CALL(IBV_QUERY_DEVICE_EX,        ibv_query_device_ex,               QUESTION,   CODE,     INLINE) \
	CALL(IBV_EXP_QUERY_DEVICE,       ibv_exp_query_device,              QUESTION,   CODE,     INLINE) \
	CALL(IBV_CLOSE_DEVICE,           ibv_close_device,                  RELEASE,    NEGATIVE, IBVERBS_1.1) \
	CALL(DMABUF_LOOKUP,              dlsym,                             QUESTION,   NULL,     INLINE)
// clang-format on

enum mrt_call_id {
#define MRT_CALL_ID(id, ...) MRT_CALL_##id,
	MRT_CALLS(MRT_CALL_ID) MRT_CALL_COUNT
};

struct mrt_call_info {
	const char *name;
	const char *binding;
	enum mrt_kind kind;
	enum mrt_convention convention;
};

extern const struct mrt_call_info mrt_calls[MRT_CALL_COUNT];

#endif
