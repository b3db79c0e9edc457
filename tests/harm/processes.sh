# shellcheck shell=bash
# New processes and programs, and a program's descriptors.
# shellcheck source=tests/harm/harm.bash
source "$TESTS/harm/harm.bash"

test_fork_while_other_threads_are_in_the_shim() {
	# Their allocators may be locked in the child of a threaded process.
	needs_no_sanitizer
	needs_native
	# The stand-in's own look for CUDA takes the loader's lock, which a child may find held.
	unnoticed STANDIN_NIC=unchecked hazard fork-amid-calls=25
	assert_totals 5025 5025 0
	assert_calls 'map(select(.call == "ibv_reg_mr")) | group_by(.pid) |
		map([length, (map(.length) | unique[])]) | sort == [range(25) | [1, 1000 + .]] + [[5000, 1]]'
}

test_calls_of_a_child_go_to_its_own_trace() {
	unnoticed hazard fork=1 hold=2 fork=3 pair=4
	assert_lengths '[[1],[2,4],[3]]'
	assert_report '[(.processes | length), .totals.live]' '[3,1]'
}

test_fork_that_runs_no_handlers() {
	needs_no_sanitizer
	needs_native
	unnoticed hazard pair=1 raw-fork=2 pair=3
	assert_lengths '[[1,3],[2]]'
}

test_calls_from_fork_handlers() {
	unnoticed hazard fork-handlers pair=1 fork=2
	assert_lengths '[[1,7,7],[7,2]]'
}

test_fork_with_the_allocator_locked() {
	needs_no_sanitizer
	needs_native
	unnoticed hazard-allocator
	assert_calls 'map(.call)' '["ibv_reg_mr"]'
	unnoticed STANDIN_NIC=fork-unsafe hazard-allocator
	assert_calls 'map(.call)' '["ibv_reg_mr","fork"]'
}

# The new program lists its descriptors, so the output also shows that it inherits none of ours.
test_exec() {
	needs_native
	unnoticed hazard pair=1 exec
	assert_lengths '[[1,2000]]'
	assert_report '.processes | map(.command) | sort' \
		'["hazard open-files pair=2000","hazard pair=1 exec"]'
}

test_posix_spawn() {
	needs_native
	unnoticed hazard pair=1 spawn pair=3
	assert_lengths '[[1,3],[2000]]'
}

# The daemon changes to /, so a relative trace directory must have been resolved before.
test_daemonising() {
	local steps=(hazard pair=1 daemonise pair=2)
	plain "${steps[@]}" | cat >expected
	TRACE=trace traced "${steps[@]}" | diff expected -
	assert_grep 'pair=2 done' expected
	assert_lengths '[[1],[2]]'
}

# keeps_to_its_own_files STEP...
keeps_to_its_own_files() {
	unnoticed "$SMALL" hazard "$@" hold=1 reuse-all pair=2 "$CHURN" check-files \
		reuse-all fork=3 close-all pair=4 reuse-all pair=5 check-files
	refute_grep 'was read, written or closed' stdout
	assert_totals 20005 20004 0
	assert_calls 'map(select(.call == "ibv_reg_mr").length)[-3:]' '[3,4,5]'
}

test_closed_and_reused_descriptors() {
	keeps_to_its_own_files
}

test_closed_and_reused_descriptors_without_mmap() {
	needs_native
	keeps_to_its_own_files no-mmap
}

test_a_child_leaves_reused_descriptors_open() {
	unnoticed hazard pair=1 reuse-all fork-and-go-on pair=2 check-files
	refute_grep 'was read, written or closed' stdout
	assert_lengths '[[1],[2]]'
}

test_the_program_gets_the_descriptors_that_it_expects() {
	unnoticed hazard next-descriptor pair=1 next-descriptor
}

# Were the trace opened as descriptor 0 or 2, the program would read or write it.
test_closed_standard_streams() {
	local steps=(hazard pair=1 next-descriptor refused=2 claim=2 refused=3 check-files)
	plain "${steps[@]}" >expected <&- 2>&-
	traced "${steps[@]}" >stdout <&- 2>&-
	diff expected stdout
	assert_totals 1 1 2
}

test_stderr_is_replaced_by_a_file_of_the_program() {
	unnoticed hazard pair=1 claim=2 refused=2 check-files
	assert_totals 1 1 1
}

test_stderr_is_a_pipe_without_a_reader() {
	local reader writer
	mkfifo pipe
	exec {reader}<>pipe
	exec {writer}>pipe {reader}<&-
	traced hazard refused=1 pair=2 >stdout 2>&"$writer"
	assert_totals 1 1 1
}
