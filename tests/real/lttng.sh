# shellcheck shell=bash
# The real babeltrace2 reads a default trace, and a real LTTng session receives the same events.
standins verbs cuda

STEPS=(alloc=host ibv_reg_mr:length=12345 ibv_reg_mr:access=2 alloc=cuda export ibv_reg_dmabuf_mr
	ibv_dereg_mr)

# The events of calls as babeltrace2 prints them: their names, and their fields in decimal.
call_events() {
	babeltrace2 "$1" | grep -oE '\b(begin|arguments|gpu|end|release|released): .*' |
		sed -E 's/: .*\{ (.*) \}$/ \1/; s/\( "[^"]*" : container = ([0-9]+) \)/\1/g' |
		perl -pe 's/0x\w+/hex($&)/ge'
}

test_babeltrace2_prints_a_default_trace() {
	assert_status 1 traced client "${STEPS[@]}"
	assert_status 0 babeltrace2 trace
	assert_eq "$(<stderr)" ""
	assert_grep 'begin: .*"ibv_reg_mr".*length = 12345' stdout
	assert_grep 'end: .*error = 22' stdout
	assert_grep 'module: .*/client"' stdout
	assert_eq "$(grep -cE '\b(begin|release): ' stdout)" "$(calls length)"
}

test_babeltrace2_prints_the_trace_of_a_killed_job() {
	assert_status 137 traced client alloc=host repeat=3 ibv_reg_mr end kill
	assert_eq "$(call_events trace | grep -c '^end ')" 3
}

test_babeltrace2_prints_several_processes_and_segments() {
	traced STANDIN_LOG= STANDIN_NIC=unchecked MRTRACE_MAX_SIZE=1M client quiet alloc=host \
		fork ibv_reg_mr:length=777 end repeat=20000 ibv_reg_mr ibv_dereg_mr end ibv_reg_mr:length=888
	assert_status 0 babeltrace2 trace
	assert_grep 'length = 777' stdout
	assert_grep 'length = 888' stdout
}

vm_test_a_session_receives_the_events() {
	[[ -f $BUILD/lib/libmrtrace-lttng.so ]] || skip "the LTTng provider was not built"
	export LTTNG_HOME=$PWD
	lttng-sessiond --no-kernel --daemonize
	lttng create test --output "$PWD/session"
	lttng enable-event --userspace 'mrtrace:*'
	lttng start
	export LTTNG_UST_REGISTER_TIMEOUT=60000
	assert_status 1 traced MRTRACE_OUTPUT=both client "${STEPS[@]}"
	lttng stop
	call_events trace >from-file
	call_events session | sed -E 's/(process|time|thread) = [0-9]+, //g' >from-session
	assert_grep 'length = 12345' from-session
	diff from-file from-session

	lttng start
	TRACE=$PWD/unused traced MRTRACE_OUTPUT=lttng client alloc=host ibv_reg_mr:length=777
	lttng destroy
	call_events session >from-session
	assert_grep 'length = 777' from-session
	[[ ! -e unused ]] || fail "MRTRACE_OUTPUT=lttng made a trace directory"
}
