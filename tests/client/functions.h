/* FUNCTION(library, symbol, version, C name): what the client calls, other than CUDA. */
// clang-format off
#define CLIENT_FUNCTIONS(FUNCTION) \
	FUNCTION(VERBS, ibv_get_device_list,   "IBVERBS_1.1",  ibv_get_device_list) \
	FUNCTION(VERBS, ibv_open_device,       "IBVERBS_1.1",  ibv_open_device) \
	FUNCTION(VERBS, ibv_close_device,      "IBVERBS_1.1",  ibv_close_device) \
	FUNCTION(VERBS, ibv_alloc_pd,          "IBVERBS_1.1",  ibv_alloc_pd) \
	FUNCTION(VERBS, ibv_fork_init,         "IBVERBS_1.1",  ibv_fork_init) \
	FUNCTION(VERBS, ibv_create_cq,         "IBVERBS_1.1",  ibv_create_cq) \
	FUNCTION(VERBS, ibv_create_qp,         "IBVERBS_1.1",  ibv_create_qp) \
	FUNCTION(VERBS, ibv_create_srq,        "IBVERBS_1.1",  ibv_create_srq) \
	FUNCTION(VERBS, ibv_reg_mr,            "IBVERBS_1.1",  ibv_reg_mr) \
	FUNCTION(VERBS, ibv_rereg_mr,          "IBVERBS_1.1",  ibv_rereg_mr) \
	FUNCTION(VERBS, ibv_dereg_mr,          "IBVERBS_1.1",  ibv_dereg_mr) \
	FUNCTION(VERBS, ibv_reg_mr_iova,       "IBVERBS_1.7",  ibv_reg_mr_iova) \
	FUNCTION(VERBS, ibv_reg_mr_iova2,      "IBVERBS_1.8",  ibv_reg_mr_iova2) \
	FUNCTION(VERBS, ibv_import_mr,         "IBVERBS_1.10", ibv_import_mr) \
	FUNCTION(VERBS, ibv_unimport_mr,       "IBVERBS_1.10", ibv_unimport_mr) \
	FUNCTION(VERBS, ibv_reg_dmabuf_mr,     "IBVERBS_1.12", ibv_reg_dmabuf_mr) \
	FUNCTION(VERBS, ibv_reg_mr_ex,         "IBVERBS_1.15", verbs_reg_mr_ex) \
	FUNCTION(VERBS, ibv_alloc_buf,         "IBVERBS_1.17", verbs_alloc_buf) \
	FUNCTION(VERBS, ibv_reg_buf_mr,        "IBVERBS_1.17", verbs_reg_buf_mr) \
	FUNCTION(MLX5, mlx5dv_open_device,      "MLX5_1.7",    mlx5dv_open_device) \
	FUNCTION(MLX5, mlx5dv_devx_umem_reg,    "MLX5_1.7",    mlx5dv_devx_umem_reg) \
	FUNCTION(MLX5, mlx5dv_devx_umem_dereg,  "MLX5_1.7",    mlx5dv_devx_umem_dereg) \
	FUNCTION(MLX5, mlx5dv_devx_umem_reg_ex, "MLX5_1.19",   mlx5dv_devx_umem_reg_ex) \
	FUNCTION(MLX5, mlx5dv_reg_dmabuf_mr,    "MLX5_1.25",   mlx5_reg_dmabuf_mr) \
	FUNCTION(MLX5, mlx5dv_get_data_direct_sysfs_path, "MLX5_1.25", mlx5_data_direct_path) \
	FUNCTION(GDRAPI, gdr_open,             NULL,           gdr_open) \
	FUNCTION(GDRAPI, gdr_close,            NULL,           gdr_close) \
	FUNCTION(GDRAPI, gdr_pin_buffer,       NULL,           gdr_pin_buffer) \
	FUNCTION(GDRAPI, gdr_pin_buffer_v2,    NULL,           gdr_pin_buffer_v2) \
	FUNCTION(GDRAPI, gdr_unpin_buffer,     NULL,           gdr_unpin_buffer) \
	FUNCTION(GDRAPI, gdr_map,              NULL,           gdr_map) \
	FUNCTION(GDRAPI, gdr_map_v2,           NULL,           gdr_map_v2) \
	FUNCTION(GDRAPI, gdr_unmap,            NULL,           gdr_unmap)
// clang-format on
