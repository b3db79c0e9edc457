# shellcheck shell=bash
# Checks that hold for the real CUDA driver and for its stand-in alike.

classifies_every_kind() {
	local kind steps=()
	for kind in cuda vmm vmm-plain pool managed cuda-host cuda-registered host-vmm host; do
		steps+=("alloc=$kind" ibv_reg_mr:offset=4K:length=4K)
	done
	# From a thread without a context, and once the memory is gone.
	steps+=(alloc=cuda thread ibv_reg_mr end free ibv_reg_mr)
	assert_unharmed STANDIN_NIC=peermem client "${steps[@]}"
	assert_eq "$(calls '.[] | [.memory, .gpu.rdma_capable, .errno // .path] | map(tostring) | join(" ")')" "\
cuda true peermem
cuda-vmm true peermem
cuda-vmm false EFAULT
cuda-pool false EFAULT
cuda-managed false EFAULT
host null host-pinned
host null host-pinned
host null host-pinned
host null host-pinned
cuda true peermem
host null EFAULT"
}

follows_a_descriptor_to_its_memory() {
	local kind
	for kind in cuda:cuda vmm:cuda-vmm pool:cuda-pool; do
		rm -rf trace
		traced client "alloc=${kind%:*}" export:length=128K address:offset=70000 \
			ibv_reg_dmabuf_mr:offset=70000:length=1000:iova=368 >stdout
		assert_calls 'last | [.memory, .path, .addr, .length]' \
			"[\"${kind#*:}\",\"dmabuf\",\"$(sed -n 's/^address ok //p' stdout)\",1000]"
	done
}

tells_allocations_apart() {
	traced STANDIN_NIC=peermem client alloc=cuda ibv_reg_mr:length=4K ibv_reg_mr:offset=8K \
		ibv_dereg_mr ibv_dereg_mr free alloc=cuda ibv_reg_mr
	assert_calls 'map(select(.call == "ibv_reg_mr").gpu) |
		.[0] == .[1] and .[1].buffer_id != .[2].buffer_id and all(.size == 1048576)'
}

leaves_cuda_alone() {
	assert_unharmed client has=cuInit alloc=host ibv_reg_mr pointer \
		alloc=cuda thread ibv_reg_mr context end fork ibv_reg_mr pointer
	assert_eq "$(grep -c 'pointer CUDA_ERROR_NOT_INITIALIZED' stdout)" 2
}
