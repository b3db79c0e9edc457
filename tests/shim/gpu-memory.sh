# shellcheck shell=bash
# What the shim says of GPU memory, on the CUDA stand-in. gpu/driver.sh repeats it on a real GPU.
# shellcheck source=tests/shim/memory-kinds.bash
source "$TESTS/shim/memory-kinds.bash"
standins verbs cuda

test_classifies_every_kind() {
	classifies_every_kind
}

test_follows_a_descriptor_to_its_memory() {
	follows_a_descriptor_to_its_memory
}

test_tells_allocations_apart() {
	tells_allocations_apart
}

test_leaves_cuda_alone() {
	leaves_cuda_alone
}

test_names_the_gpu() {
	traced STANDIN_GPU=gpus=4 STANDIN_NIC=peermem client alloc=cuda:gpu=3 ibv_reg_mr \
		alloc=vmm:gpu=1 ibv_reg_mr
	assert_calls 'map(.gpu.ordinal)' '[3,1]'
}
