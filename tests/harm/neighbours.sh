# shellcheck shell=bash
# Other libraries, runtimes and preloads in the same process.
# shellcheck source=tests/harm/harm.bash
source "$TESTS/harm/harm.bash"

# The buffers take the place of the unloaded library, so that it comes back at another address.
RELOAD=(alloc=host ibv_reg_mr:length=1 ibv_dereg_mr unload repeat=64 alloc=host:size=16K end
	ibv_reg_mr:length=2 ibv_dereg_mr unload ibv_reg_mr:length=3)

test_the_verbs_library_is_closed_and_loaded_again() {
	local binding
	for binding in dlsym dlvsym default; do
		unnoticed client "bind=$binding" "${RELOAD[@]}"
		assert_lengths '[[1,2,3]]'
		assert_totals 3 2 0
	done
}

test_inline_calls_after_the_library_is_loaded_again() {
	unnoticed client ibv_alloc_null_mr ibv_dereg_mr unload repeat=64 alloc=host:size=16K end \
		ibv_alloc_null_mr ibv_dereg_mr
	assert_totals 2 2 0
}

# A shim that waited for the loader with its own lock held would hang here.
test_plugins_come_and_go_while_threads_are_calling() {
	[[ $SANITIZE != *thread* ]] || skip "ThreadSanitizer does not see a plug-in's addresses being reused"
	needs_native
	unnoticed "$SMALL" timeout 120 hazard busy-threads=2 reload-plugin=100
	assert_report '.totals | .registrations > 200 and .failures == 0 and .live <= 2'
}

test_the_text_of_dlerror_stays_valid() {
	unnoticed hazard late-dlerror=1
	assert_grep '^libabsent.so: cannot open' stdout
}

# Such a plug-in binds past the shim. What the program itself calls is still seen.
test_deepbind() {
	needs_no_sanitizer
	standins mlx5 gdrapi cuda
	unnoticed client bind=deepbind alloc=host ibv_reg_mr:length=1 ibv_dereg_mr ibv_reg_mr:length=2 \
		bind=dlsym ibv_dereg_mr ibv_reg_mr:length=3 ibv_dereg_mr
	assert_lengths '[[3]]'
	assert_report '.totals | [.registrations, .live]' '[1,0]'
}

test_cpp_exceptions() {
	unnoticed hazard-exceptions
	assert_lengths '[[3,2,1,4,3,2,1,4]]'
	assert_totals 8 8 0
	assert_calls 'all(any(.stack[]; .function == "main"))'
}

test_python_with_ctypes() {
	needs_native
	needs /usr/bin/python3
	cat >job.py <<-'END'
		from ctypes import *
		verbs = CDLL("libibverbs.so.1", use_errno=True)
		verbs.ibv_get_device_list.restype = POINTER(c_void_p)
		for function in verbs.ibv_open_device, verbs.ibv_alloc_pd, verbs.ibv_reg_mr:
		    function.restype = c_void_p
		context = verbs.ibv_open_device(c_void_p(verbs.ibv_get_device_list(None)[0]))
		pd = c_void_p(verbs.ibv_alloc_pd(c_void_p(context)))
		buffer = create_string_buffer(100)
		region = verbs.ibv_reg_mr(pd, buffer, c_size_t(100), 1)
		print(verbs.ibv_dereg_mr(c_void_p(region)))
		print(verbs.ibv_reg_mr(pd, None, c_size_t(200), 1), get_errno())
		print(hasattr(verbs, "gdr_pin_buffer"), hasattr(CDLL(None), "ibv_reg_mr"))
	END
	# Python can load an instrumented stand-in only if the runtime comes first.
	preloaded "$SANITIZER_RUNTIME" /usr/bin/python3 job.py >expected
	assert_status 0 traced /usr/bin/python3 job.py
	diff expected stdout
	assert_grep '^None 14$' stdout
	assert_totals 1 1 1
	assert_calls 'all(any(.stack[]; .function == "ffi_call"))'
}

# The hooks see the same events as without the shim, and their callback can release a region.
test_memory_hooks_of_ucx() {
	needs_native
	needs_no_sanitizer
	needs ucx_info
	local mode
	for mode in bistro reloc; do
		unnoticed "$SMALL" "UCX_MEM_MMAP_HOOK_MODE=$mode" hazard ucx-hooks unmap=8192 "$CHURN" \
			unmap=8192 events
		assert_grep '^[1-9][0-9]* memory events' stdout
		assert_totals 20002 20002 0
	done
}

# beside LIBRARY [VAR=VALUE]...: it is preloaded before the shim, and then after it.
beside() {
	needs_native
	needs_no_sanitizer
	[[ -f $1 ]] || skip "${1##*/} is not installed"
	local steps=(client alloc=host ibv_reg_mr:length=1 thread=4 ibv_reg_mr:length=2 ibv_dereg_mr end
		fork ibv_reg_mr:length=3 end ibv_dereg_mr next=malloc:where=1 default=nothing dlerror) order
	preloaded "$@" "${steps[@]}" | sort >expected
	for order in "$1:$SHIM" "$SHIM:$1"; do
		rm -rf trace
		PRELOAD=$order traced "${@:2}" "${steps[@]}" | sort | diff expected -
		assert_lengths '[[1,2,2,2,2],[3]]'
		rm -rf trace
		PRELOAD=$order assert_status 42 traced "${@:2}" hazard-lifetime
		assert_totals 6 6 0
	done
}

test_jemalloc_before_and_after() {
	beside "$(gcc -print-file-name=libjemalloc.so.2)"
}

test_address_sanitizer_before_and_after() {
	beside "$(gcc -print-file-name=libasan.so)" ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
}

# ASan refuses to start unless it is the first library, which the shim now is.
test_a_bare_preload_keeps_address_sanitizer_content() {
	needs_native
	needs_no_sanitizer
	unnoticed hazard-asan
	assert_totals 6 6 0
}

test_run_keeps_address_sanitizer_content() {
	needs_native
	needs_no_sanitizer
	export ASAN_OPTIONS=detect_leaks=0
	assert_status 42 "$MRTRACE" run -o trace -- hazard-asan
	assert_totals 6 6 0
	rm -rf trace
	LD_PRELOAD=$(gcc -print-file-name=libasan.so) assert_status 42 "$MRTRACE" run -o trace -- \
		hazard-lifetime
	assert_totals 6 6 0
}

# The stand-in looks for CUDA among the libraries, with the loader's lock, unless it is told not to.
test_a_profiler_that_takes_the_lock_of_the_loader() {
	needs_native
	needs_no_sanitizer
	unnoticed STANDIN_NIC=unchecked timeout 60 hazard pair=1 profile=100 churn=300000
	assert_totals 300001 300001 0
}

test_calls_while_the_loader_is_locked() {
	needs_native
	needs_no_sanitizer
	unnoticed STANDIN_NIC=unchecked timeout 60 hazard pair=1 hold-loader
	assert_lengths '[[1,2],[2]]'
}

test_a_library_with_a_pointer_named_like_a_driver_function() {
	unnoticed client load=libdynlink.so
}
