# shellcheck shell=bash
# The GPU's causes, on the stand-in driver.
# shellcheck source=tests/causes/gpu-causes.bash
source "$TESTS/causes/gpu-causes.bash"
standins verbs cuda

test_no_peermem() { no_peermem; }
test_memory_that_cannot_be_pinned() { memory_that_cannot_be_pinned; }
test_gdrcopy_says_which_einval() { gdrcopy_says_which_einval; }
test_failed_exports() { failed_exports; }
test_dmabuf_range() { dmabuf_range; }
test_fd_limit() { fd_limit; }
test_stale_registration() { stale_registration; }
test_host_staging() { host_staging; }

# No GPU at hand lacks these.
test_no_gpudirect() {
	explains no-gpudirect 'EFAULT: the driver says that GPU 0 has no GPUDirect RDMA' \
		STANDIN_GPU=no-gpudirect client alloc=cuda ibv_reg_mr:length=4K
	explains no-peermem EFAULT STANDIN_GPU=no-dmabuf client alloc=cuda ibv_reg_mr:length=4K
	assert_report '.findings[0].policy' null
}

test_dmabuf_is_not_advised_after_a_refused_probe() {
	explains no-peermem EFAULT client alloc=cuda probe ibv_reg_mr
	assert_report '.findings[0].policy' dmabuf:mem=cuda
	explains no-peermem EFAULT STANDIN_NIC=no-dmabuf client alloc=cuda probe ibv_reg_mr
	assert_report '.findings[0] | [.policy, (.fix | contains("dmabuf"))]' '[null,false]'
	refute_grep dmabuf stderr
}

test_dmabuf_unusable() {
	explains dmabuf-unusable 'NOT_SUPPORTED: .* cannot export dma-bufs.* open kernel module' \
		STANDIN_GPU=no-dmabuf client alloc=cuda export
	explains dmabuf-unusable 'NOT_SUPPORTED: .* not with a forced PCIe mapping' client alloc=cuda export:flags=1
	explains dmabuf-unusable EOPNOTSUPP STANDIN_NIC=no-dmabuf client alloc=cuda export ibv_reg_dmabuf_mr
	explains bad-access-flags 'EOPNOTSUPP: .* no atomic operations' \
		STANDIN_NIC=no-atomics client alloc=host ibv_reg_mr:access=0xf
}

test_a_recovered_failure_is_a_fallback() {
	with_peermem
	job 1 STANDIN_NIC='peermem no-dmabuf' client alloc=cuda export ibv_reg_dmabuf_mr ibv_reg_mr
	finds fallback info 'fell back to ibv_reg_mr \(peer memory\)'
	assert_grep 'may fall back' stderr
	job 1 STANDIN_GPU=no-dmabuf client alloc=cuda export ibv_reg_mr
	finds fallback info cuMemGetHandleForAddressRange
	job 1 STANDIN_NIC='peermem no-dmabuf' client alloc=cuda export ibv_reg_dmabuf_mr alloc=cuda ibv_reg_mr
	finds dmabuf-unusable error EOPNOTSUPP
}

test_dmabuf_is_not_advised_where_it_cannot_apply() {
	explains no-peermem 'modprobe nvidia-peermem$' client alloc=cuda ibv_reg_mr:access=0x17
	standins mlx5
	explains no-peermem 'modprobe nvidia-peermem$' client alloc=cuda mlx5dv_devx_umem_reg
	standins verbs-old
	explains no-peermem 'modprobe nvidia-peermem$' client alloc=cuda ibv_reg_mr
	assert_report '.findings[0].policy' null
}

test_dmabuf_is_not_advised_where_it_has_just_failed() {
	local rule
	for rule in dmabuf rescue; do
		explains no-peermem 'modprobe nvidia-peermem$' STANDIN_NIC=no-dmabuf "MRTRACE_POLICY=$rule" \
			client alloc=cuda ibv_reg_mr
		assert_report '.findings[0].policy' null
	done
}
