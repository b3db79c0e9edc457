# shellcheck shell=bash
# Stacks as a user gets them: through the shim, from `mrtrace log`.

registrations='[.[] | select(.call == "ibv_reg_mr") | .stack]'

# under_gdb CASE: without the shim.
under_gdb() {
	local options=(-batch -nx -x "$TESTS/stacks/frames.gdb" "$PROGRAMS/stack_caller")
	if [[ ! $EMULATOR ]]; then
		needs gdb
		plain gdb "${options[@]}" -ex "run $1" >gdb.log 2>&1
		return
	fi
	needs gdb-multiarch
	# Through qemu, gdb can follow neither signed return addresses nor a signal frame with SVE.
	EMULATOR="$EMULATOR -cpu cortex-a72 -g gdb.socket" plain stack_caller "$1" &
	await test -S gdb.socket
	gdb-multiarch "${options[@]}" -ex "set sysroot ${EMULATOR##* }" \
		-ex "set solib-search-path $LD_LIBRARY_PATH" -ex 'target remote gdb.socket' \
		-ex continue >gdb.log 2>&1
	wait $!
}

# agrees_with_gdb CASE COUNT: every frame's module, and the program's functions, files and lines.
agrees_with_gdb() {
	standins verbs
	under_gdb "$1"
	traced stack_caller "$1"
	local name='def name: . // "none" | sub(".*/"; "");'
	local frames='map(if (.module | name) == "stack_caller" and .file
		then "\(.function | sub("[(<].*"; "") | sub(".*[ :]"; "")) \(.file | name):\(.line)"
		else .module | name | sub("\\.so.*"; "") end) | join("\n")'
	assert_eq "$(wc -l <gdb.json)" "$2"
	diff -u <(jq -r "$name $frames" gdb.json) <(calls "$name ${registrations}[] | $frames")
}

test_optimised_c_and_threads_agree_with_gdb() {
	agrees_with_gdb shapes 36
}

test_cxx_agrees_with_gdb() {
	grep -q transport "$PROGRAMS/stack_caller" || skip "built without a C++ compiler"
	agrees_with_gdb objects 6
	assert_calls 'any(.[].stack[]; .function // "" | test("transport::Channel<float>::open"))'
}

test_signal_handler_agrees_with_gdb() {
	agrees_with_gdb signalled 1
}

test_first_call_on_the_smallest_stack() {
	[[ ! $SANITIZE ]] || skip "a sanitizer needs a larger stack"
	standins verbs
	STANDIN_LOG='' traced stack_caller small-stack
	assert_calls "$registrations"'[0] | any(.function == "just_register")'
}

test_no_cancellation_point() {
	standins verbs
	assert_eq "$(STANDIN_LOG='' STANDIN_NIC=unchecked traced stack_caller cancelled)" returned
	assert_calls "$registrations"'[0] | any(.function == "register_while_cancelled")'
}

test_closed_and_reused_descriptors_are_left_alone() {
	standins verbs
	STANDIN_LOG='' traced stack_caller descriptors
	assert_calls "$registrations"' | map(any(.function == "last_step")) | indices(true) | length' 36
}

test_stack_ends_at_a_missing_or_wrong_unwind_table() {
	standins verbs
	traced stack_caller without-tables
	assert_calls "$registrations | map(.[-2].function)" '["last_step","last_step"]'
}

# modules_have_absolute_paths [LOADER]
modules_have_absolute_paths() {
	[[ ! $EMULATOR ]] || skip "the emulator runs programs only where they were built"
	standins verbs
	cp "$PROGRAMS/stack_caller" .
	cp "$LIBRARIES/libstack_wide.so" plugin.so
	traced "$@" ./stack_caller relative
	assert_calls "$registrations"'[0] | map(.module | select(test("plugin|stack_caller"))) | unique' \
		"[\"$PWD/plugin.so\",\"$PWD/stack_caller\"]"
}

test_modules_opened_by_relative_paths() {
	modules_have_absolute_paths
}

test_program_started_by_the_loader() {
	modules_have_absolute_paths "$(readelf -p .interp "$PROGRAMS/stack_caller" | grep -o '/.*')"
}
