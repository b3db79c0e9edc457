# shellcheck shell=bash
# mrtrace diff on real NCCL.
# shellcheck source=tests/gpu/gpu.bash
source "$TESTS/gpu/gpu.bash"
# shellcheck source=tests/views/views.bash
source "$TESTS/views/views.bash"

test_diff_names_the_loss_of_dmabuf() {
	TRACE=$PWD/with nccl_job
	TRACE=$PWD/without nccl_job NCCL_DMABUF_ENABLE=0
	first_screen with without
	assert_grep 'A registered GPU memory as dma-buf; B registered none.* NCCL_DMABUF_ENABLE \(not set\) 0' screen
}
