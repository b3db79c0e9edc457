# shellcheck shell=bash
# Threads, their stacks and their ends; calls before and after main.
# shellcheck source=tests/harm/harm.bash
source "$TESTS/harm/harm.bash"

test_64_threads_at_once() {
	unnoticed hazard crowd
	assert_totals 3200 3200 0
	assert_calls 'map(select(.call == "ibv_reg_mr")) | group_by(.thread) |
		map([length, (map(.length) | unique[])]) | sort == [range(1; 65) | [50, .]]'
	# Thread N calls from N % 16 + 1 frames of one function.
	assert_calls 'map(select(.call == "ibv_reg_mr")) | all(.length % 16 + 1 ==
		(.stack | map(select(.function == "acquire_and_release_below")) | length))'
}

# A failure takes the longest path: the shim looks for its cause and prints it.
fits_the_stack() {
	needs_no_sanitizer
	assert_unharmed "$@"
	assert_calls 'map(.errno)' '[null,null,"EFAULT"]'
	assert_calls 'all(.stack[0].module | test("hazard"))'
}

test_first_calls_on_the_smallest_stack() {
	fits_the_stack hazard smallest-stack
}

test_first_calls_on_the_smallest_stack_with_a_policy() {
	fits_the_stack MRTRACE_POLICY='odp:mem=host; strict-ordering:lib=*hazard*' hazard smallest-stack
}

test_first_calls_in_a_coroutine() {
	fits_the_stack hazard coroutine=16384
}

test_a_pending_cancellation_waits_for_the_program() {
	assert_unharmed hazard cancel-pending pair=4
	assert_lengths '[[3,1,2,4]]'
	assert_totals 3 3 1
}

test_cancellation_inside_the_library() {
	[[ $SANITIZE != *address* ]] || skip "AddressSanitizer leaves cancelled frames poisoned"
	unnoticed hazard cancel-inside pair=3
	assert_calls 'map([.call, .length, .duration_ns != null])' "$(jq -cn '[["ibv_reg_mr", 1, true],
		["ibv_reg_mr", 2, false], ["ibv_dereg_mr", 1, true],
		["ibv_reg_mr", 3, true], ["ibv_dereg_mr", 3, true]]')"
}

test_a_jump_out_of_the_library() {
	unnoticed hazard jump-out
	assert_calls 'map([.call, .length, .duration_ns != null])' \
		'[["ibv_reg_mr",1,false],["ibv_reg_mr",2,true],["ibv_dereg_mr",2,true]]'
}

test_the_main_thread_exits_first() {
	needs_native
	needs_no_sanitizer
	assert_unharmed hazard main-thread-exits
	assert_report '.processes[0].command' 'hazard main-thread-exits'
	assert_grep '^mrtrace: .*EFAULT: .* is read-only' stderr
}

test_a_cancelled_call_does_not_hang_in_a_checkpoint() {
	[[ $SANITIZE != *address* ]] || skip "AddressSanitizer leaves cancelled frames poisoned"
	unnoticed "$SMALL" hazard cancel-inside "$CHURN"
	assert_report '[.dropped_calls > 0, .in_flight]' '[true,0]'
}

test_calls_from_thread_destructors() {
	unnoticed hazard thread-destructors=100
	assert_totals 101 101 0
}

test_exit_while_threads_are_calling() {
	unnoticed "$SMALL" hazard busy-threads=4 hold=777
	assert_report '.totals | .failures == 0 and .live >= 1 and .live <= 5'
}

test_signals_interrupt_the_shim() {
	needs_native
	unnoticed "$SMALL" hazard interruptions=200 "$CHURN"
	assert_totals 20000 20000 0
}

test_constructors_destructors_and_atexit() {
	unnoticed hazard-lifetime
	assert_grep "the library's destructor ran" stdout
	assert_lengths '[[1,2,3,4,5,6]]'
	assert_totals 6 6 0
	assert_calls 'any(.[0].stack[]; .function == "library_constructor")'
}

test_policies_apply_before_the_shim_has_started() {
	assert_status 126 traced MRTRACE_POLICY=fail:errno=ENOMEM:nth=1 hazard-lifetime
	assert_grep 'ibv_reg_mr of 1 bytes: Cannot allocate memory' stderr
}
