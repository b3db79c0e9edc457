# shellcheck shell=bash
# What the shim says of GPU memory, on the real CUDA driver.
# shellcheck source=tests/gpu/gpu.bash
source "$TESTS/gpu/gpu.bash"
# shellcheck source=tests/shim/memory-kinds.bash
source "$TESTS/shim/memory-kinds.bash"
needs_gpu
standins verbs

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

# An export past the end of pool memory is left out: it crashes driver 580.
driver_answers() {
	local kind
	plain client pointer attribute={110,116,124} alloc=cuda fork pointer || true
	for kind in cuda cuda:size=1000 vmm vmm-plain vmm:size=8M:segments=4 pool managed cuda-host \
		cuda-registered host-vmm host; do
		plain client "alloc=$kind" pointer export export:length={4K,100} \
			export:offset={4K,100}:length=4K thread pointer export:length=4K end \
			free pointer 2>&1 | sed "s/^/$kind: /" || true
		[[ $kind == pool ]] || plain client "alloc=$kind" export:length=64M | sed "s/^/$kind: /" || true
	done
}

# CI's tests of the GPU logic are worth as much as this likeness.
test_the_standin_answers_as_the_driver_does() {
	driver_answers >real
	assert_grep '^vmm: export ok' real
	standins cuda
	driver_answers | diff real -
}
