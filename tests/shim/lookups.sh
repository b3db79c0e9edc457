# shellcheck shell=bash
# The loader answers the program and other preloaded libraries as it does without the shim.

# asks CLIENT LOOKUP...: each lookup, and dlerror twice after it.
asks() {
	local client=$1 step steps=()
	shift
	for step; do
		steps+=("$step" dlerror dlerror)
	done
	assert_unharmed "$client" "${steps[@]}"
}

test_unwrapped_names() {
	standins verbs
	asks client {next,default}={fopen:where=1,nothing,fopen@NO_1.0} load=libibverbs.so.1 \
		symbol={ibv_get_device_list:where=1,fopen:where=1,nothing} default=ibv_get_device_list
	assert_grep 'next ok fopen lib(c|[at]san)\.so' stdout
	assert_grep 'undefined symbol: nothing' stdout
}

test_wrapped_names_without_their_library() {
	asks client {next,default}={ibv_reg_mr,ibv_reg_mr_iova2@IBVERBS_1.8,gdr_pin_buffer} \
		default={mlx5dv_reg_dmabuf_mr,cuMemGetHandleForAddressRange,cuGetProcAddress_v2} \
		load=libm.so.6 symbol=ibv_reg_mr
	refute_grep found stdout
}

test_wrapped_names_in_a_local_library() {
	standins verbs
	asks client load=libibverbs.so.1 {next,default,symbol}=ibv_reg_mr_iova2
	assert_eq "$(grep -c found stdout)" 1
}

test_names_that_an_old_library_lacks() {
	standins verbs-old
	asks client load=libibverbs.so.1:flags=0x100 \
		{next,default,symbol}={ibv_reg_mr,ibv_reg_mr_iova2,ibv_reg_dmabuf_mr@IBVERBS_1.12}
	assert_eq "$(grep -c 'ibv_reg_mr found' stdout) $(grep -c missing stdout)" '3 6'
}

test_wrong_versions() {
	standins verbs
	asks client load=libibverbs.so.1:flags=0x100 \
		{next,default,symbol}=ibv_reg_mr_iova2@IBVERBS_1.{1,8}
	assert_eq "$(grep -c found stdout)" 3
}

test_through_the_handle_of_the_program() {
	standins verbs-old
	asks client load= symbol=ibv_reg_mr load=libibverbs.so.1:flags=0x100 load= \
		symbol=ibv_reg_mr{,_iova2}
	assert_eq "$(grep -c found stdout)" 1
}

# Its structs differ from today's, so no wrapper may stand in for it.
test_the_first_abi_is_left_alone() {
	[[ ! $EMULATOR ]] || skip "needs the real libibverbs"
	asks client load=libibverbs.so.1 symbol=ibv_{reg,dereg}_mr@IBVERBS_1.0:where=1
	assert_grep 'ibv_reg_mr libibverbs.so.1' stdout
}

test_a_local_plugin_sees_its_own_dependencies() {
	standins verbs
	asks client load=libnext.so from-library \
		{next,default}={ibv_get_device_list:where=1,ibv_fork_init:where=1,ibv_reg_mr_iova2,gdr_map}
	assert_grep 'next ok ibv_fork_init libibverbs.so.1' stdout
	assert_grep 'default ok ibv_reg_mr_iova2 found' stdout
}

test_a_pending_error_outlives_traced_calls() {
	standins verbs mlx5 gdrapi cuda
	assert_unharmed client-linked default=nothing alloc=cuda ibv_reg_mr export ibv_reg_dmabuf_mr \
		ibv_dereg_mr gdr_pin_buffer dlerror ibv_reg_mr_iova2 dlerror
	assert_grep 'dlerror ok none' stdout
	assert_grep 'undefined symbol: nothing' stdout
}

test_other_preloads_before_and_after() {
	standins verbs mlx5 gdrapi cuda
	cp "$LIBRARIES/libnext.so" first.so
	cp "$LIBRARIES/libnext.so" second.so
	local steps=(client-linked ibv_fork_init alloc=host ibv_reg_mr ibv_dereg_mr) order
	local runtime=${PRELOAD%"$SHIM"}
	export ASAN_OPTIONS=detect_odr_violation=0
	preloaded "$runtime./first.so:./second.so" "${steps[@]}" >expected
	assert_eq "$(grep -c 'so saw' expected)" 4
	for order in "$SHIM:./first.so:./second.so" "./first.so:$SHIM:./second.so" \
		"./first.so:./second.so:$SHIM"; do
		rm -rf trace
		PRELOAD=$runtime$order traced "${steps[@]}" | diff expected -
		assert_calls 'map(.call)' '["ibv_reg_mr","ibv_dereg_mr"]'
	done
}
