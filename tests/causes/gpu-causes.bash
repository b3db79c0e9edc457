# shellcheck shell=bash
# The causes that the CUDA driver knows of. These run on its stand-in and on the real one.
# shellcheck source=tests/causes/causes.bash
source "$TESTS/causes/causes.bash"

no_peermem() {
	explains no-peermem 'EFAULT: this is GPU memory, and nvidia-peermem is not loaded.*modprobe' \
		client alloc=cuda ibv_reg_mr
	assert_report '.findings[0].policy' dmabuf:mem=cuda
	explains unmapped-range 'past its GPU allocation of 1 MiB, and nvidia-peermem is not loaded either' \
		MRTRACE_POLICY=dmabuf client alloc=cuda ibv_reg_mr:length=64M
	mrtrace log "$TRACE" >lines
	assert_grep 'dmabuf failed.* after CUDA_ERROR_INVALID_VALUE' lines
	explains unmapped-range 'EFAULT: (nothing is mapped|.* as after cudaFree)' \
		client device=0 alloc=cuda free ibv_reg_mr
	with_peermem
	explains unknown-failure 'EFAULT: the cause is unknown; ruled out: a missing peer-memory module' \
		STANDIN_NIC='peermem errno=EFAULT' client alloc=cuda ibv_reg_mr
}

memory_that_cannot_be_pinned() {
	with_peermem
	explains managed-memory 'EFAULT: this is CUDA managed memory' client alloc=managed ibv_reg_mr
	explains not-rdma-capable 'EFAULT: .* pool memory' client alloc=pool ibv_reg_mr
	explains not-rdma-capable 'EFAULT: .* without gpuDirectRDMACapable' client alloc=vmm-plain ibv_reg_mr
	explains unmapped-range 'EFAULT: the range ends 7 MiB past its GPU allocation of 1 MiB' \
		client alloc=cuda ibv_reg_mr:length=8M
	explains unmapped-range 'EFAULT: .* no GPU memory is mapped' client alloc=vmm ibv_reg_mr:length=3M
}

gdrcopy_says_which_einval() {
	standins gdrapi
	explains not-rdma-capable 'EINVAL: .* pool memory' client alloc=pool gdr_pin_buffer
	explains not-rdma-capable 'EINVAL: .* without gpuDirectRDMACapable' client alloc=vmm-plain gdr_pin_buffer
	explains managed-memory EINVAL client alloc=managed gdr_pin_buffer
	explains gdr-alignment 'gdr_map.* EINVAL: the pinned address .* not aligned' \
		client alloc=cuda:size=2M gdr_pin_buffer:offset=4K:length=64K gdr_map:length=64K
	explains gdr-alignment 'EINVAL: it maps more than the 64 KiB' \
		client alloc=cuda:size=2M gdr_pin_buffer:length=64K gdr_map:length=128K
	explains gdr-alignment 'gdr_pin_buffer.* EINVAL: .* not aligned' \
		STANDIN_GDR=strict client alloc=cuda:size=2M gdr_pin_buffer:offset=4K:length=64K
	explains unknown-failure EINVAL client alloc=vmm gdr_pin_buffer_v2:flags=1
}

failed_exports() {
	explains dmabuf-range 'INVALID_VALUE: address .* not at the start of a page' \
		client alloc=cuda export:offset=100:length=4K
	explains dmabuf-range 'INVALID_VALUE: 100 bytes are no whole number' client alloc=cuda export:length=100
	explains dmabuf-range 'INVALID_VALUE: the range ends 63 MiB past' client alloc=cuda export:length=64M
	explains dmabuf-range 'INVALID_VALUE: .* it is host memory' client alloc=cuda-host export
	explains dmabuf-range 'INVALID_VALUE: .* pool memory' client alloc=pool export:offset=4K:length=4K
	explains managed-memory 'INVALID_VALUE: .* cannot be exported' client alloc=managed export
	explains no-cuda-context INVALID_CONTEXT client alloc=cuda thread export
}

dmabuf_range() {
	explains dmabuf-range 'EINVAL: offset 4096 \+ length 1048576 runs past the end' \
		client alloc=cuda export ibv_reg_dmabuf_mr:fd_offset=4K
	explains dmabuf-range 'EINVAL: iova .* differ within a page' \
		client alloc=cuda export ibv_reg_dmabuf_mr:fd_offset=8:length=4K
	explains dmabuf-range 'EBADF: descriptor 99 is not open' client alloc=cuda export ibv_reg_dmabuf_mr:fd=99
	explains bad-access-flags EINVAL client alloc=cuda export ibv_reg_dmabuf_mr:access=2
	job 0 client alloc=cuda export ibv_reg_dmabuf_mr:offset=8K:fd_offset=0:length=4K
	finds dmabuf-range warning 'reach the wrong bytes'
}

fd_limit() {
	explains fd-limit 'all 1,?024 file descriptors .* of them by dma-bufs' \
		prlimit --nofile=1024: client quiet alloc=cuda repeat=1030 export
}

stale_registration() {
	with_peermem
	job 0 client alloc=cuda ibv_reg_mr free ibv_dereg_mr
	finds stale-registration warning '1 MiB of GPU memory was freed while it was still registered'
	job 0 client alloc=cuda export ibv_reg_dmabuf_mr free alloc=cuda export ibv_reg_dmabuf_mr
	finds stale-registration warning 'its address used again'
	job 0 client repeat=2 alloc=cuda ibv_reg_mr ibv_reg_mr ibv_dereg_mr ibv_dereg_mr free
	finds_nothing
}

host_staging() {
	job 0 NCCL_DMABUF_ENABLE=0 client alloc=cuda-host ibv_reg_mr
	finds host-staging warning 'NCCL_DMABUF_ENABLE=0 turns dma-buf off, and nvidia-peermem is not loaded'
	job 0 STANDIN_NIC=no-dmabuf client probe alloc=cuda-host ibv_reg_mr
	finds host-staging warning "the NIC's driver refused dma-buf"
	job 0 client probe alloc=cuda-host ibv_reg_mr
	finds host-staging info 'no GPU memory'
	job 0 NCCL_DMABUF_ENABLE=0 client alloc=host ibv_reg_mr
	finds_nothing
	with_peermem
	job 0 NCCL_DMABUF_ENABLE=0 client alloc=cuda-host ibv_reg_mr alloc=cuda ibv_reg_mr
	finds_nothing
}
