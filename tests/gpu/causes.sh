# shellcheck shell=bash
# The GPU's causes, on the real CUDA driver, and the findings of real NCCL.
# shellcheck source=tests/gpu/gpu.bash
source "$TESTS/gpu/gpu.bash"
# shellcheck source=tests/causes/gpu-causes.bash
source "$TESTS/causes/gpu-causes.bash"
needs_gpu
standins verbs

test_no_peermem() { no_peermem; }
test_memory_that_cannot_be_pinned() { memory_that_cannot_be_pinned; }
test_gdrcopy_says_which_einval() { gdrcopy_says_which_einval; }
test_failed_exports() { failed_exports; }
test_dmabuf_range() { dmabuf_range; }
test_fd_limit() { fd_limit; }
test_stale_registration() { stale_registration; }
test_host_staging() { host_staging; }

test_healthy_nccl_has_no_finding() {
	nccl_job
	cat nccl.[01].log >stderr
	assert_report '.totals.registrations > 20'
	finds_nothing
}

test_nccl_without_dmabuf_stages_through_the_host() {
	nccl_job NCCL_DMABUF_ENABLE=0
	finds host-staging warning 'NCCL_DMABUF_ENABLE=0 turns dma-buf off'
}
