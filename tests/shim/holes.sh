# shellcheck shell=bash
# The next mmap lands in a range that was just unmapped. If it were the shim's, registering that
# range would succeed and hand the NIC the shim's memory.

# refuses_hole BYTES STEP...: tries both ends, read-only so that any mapping would be accepted.
refuses_hole() {
	local try=ibv_reg_mr:length=4K:access=0
	rm -rf trace
	assert_status 1 traced client has=ibv_reg_mr device=0 "${@:2}" "alloc=host:size=$1" free \
		"repeat=${REPEAT-1}" "$try:offset=$(($1 - 4096))" "$try"
	refute_grep 'ibv_reg_mr ok' stdout
	assert_calls 'map(.errno) | unique' '["EFAULT"]'
}

# refuses_holes BYTES...: in the first call of a process, a thread and a child.
refuses_holes() {
	local size
	for size; do
		refuses_hole "$size"
		refuses_hole "$size" thread has=ibv_reg_mr device=0
		refuses_hole "$size" fork
	done
}

test_as_the_first_call() {
	[[ ! $SANITIZE && ! $EMULATOR ]] || skip "a sanitizer or an emulator fills holes itself"
	standins verbs
	refuses_holes 4096 $((64 << 10)) $((1 << 20)) $((4 << 20)) $((64 << 20)) $((1 << 30))
}

test_while_the_trace_grows() {
	[[ ! $SANITIZE && ! $EMULATOR ]] || skip "a sanitizer or an emulator fills holes itself"
	standins verbs
	STANDIN_LOG='' MRTRACE_MAX_SIZE=1M REPEAT=5000 refuses_hole $((64 << 20))
}

vm_test_on_the_kernel() {
	refuses_holes $((64 << 10)) $((64 << 20))
}
