# shellcheck shell=bash
# For a build without LTTng and babeltrace2: only those features are gone, and it says so.

test_files_are_still_written_and_read() {
	standins verbs
	assert_status 0 traced MRTRACE_OUTPUT=both client alloc=host ibv_reg_mr
	assert_grep '^mrtrace: .*LTTng' stderr
	assert_report .totals.registrations 1
}

test_the_tool_says_what_it_lacks() {
	assert_grep 'without libbabeltrace2' <(mrtrace --version)
	refute_grep 'babeltrace|lttng' <(ldd "$MRTRACE")
	[[ ! -e $BUILD/lib/libmrtrace-lttng.so ]]
}
