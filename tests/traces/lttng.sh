# shellcheck shell=bash
# Real LTTng sessions as input. A session daemon serves a whole machine, so they run in the guest.
standins verbs cuda

FIGURES='.totals | del(.register_ns, .release_ns, .longest_ns)'

# new_session [CHANNEL OPTION]...: records into ./session once it is started.
new_session() {
	[[ -f $BUILD/lib/libmrtrace-lttng.so ]] || skip "the LTTng provider was not built"
	[[ $("$MRTRACE" --version) != *without*babeltrace* ]] || skip "built without libbabeltrace2"
	export LTTNG_HOME=$PWD LTTNG_UST_REGISTER_TIMEOUT=60000 MRTRACE_OUTPUT=both
	lttng list >/dev/null 2>&1 || lttng-sessiond --no-kernel --daemonize
	lttng create "${PWD##*/}" --output "$PWD/session"
	lttng enable-channel --userspace "$@" channel
	lttng enable-event --userspace --channel channel 'mrtrace:*'
}

vm_test_a_session_gives_the_same_report_as_the_file() {
	local command rank
	new_session
	lttng start
	for rank in 0 1; do
		assert_status 1 traced RANK=$rank WORLD_SIZE=2 MRTRACE_RUN_ID=job MRTRACE_POLICY='dmabuf;odp' \
			client alloc=host probe ibv_reg_mr ibv_reg_mr:access=2 \
			thread=2 ibv_reg_mr ibv_dereg_mr end alloc=cuda ibv_reg_mr
	done
	lttng destroy
	assert_report '.totals | [.registrations, .failures, .probes]' '[8,2,2]'
	for command in report 'report --format json' 'log --format jsonl'; do
		# shellcheck disable=SC2086 # the words are a command and its options
		diff <("$MRTRACE" $command trace) <("$MRTRACE" $command session)
	done
	assert_eq "$("$MRTRACE" report --format json trace session | jq .totals.registrations)" 8
}

vm_test_a_late_session_has_the_totals_and_the_stacks() {
	new_session
	traced client alloc=host ibv_reg_mr:length=111 repeat=5 ibv_reg_mr ibv_dereg_mr end \
		address await=go ibv_reg_mr:length=222 >out &
	await grep -q '^address' out
	lttng start
	touch go
	wait
	lttng destroy
	assert_eq "$(TRACE=session report "$FIGURES")" "$(report "$FIGURES")"
	export TRACE=session
	assert_report '[.totals.registrations, .dropped_calls]' '[7,11]'
	assert_calls 'map([.length, .recalled, any(.stack[]; .function == "main")])' \
		'[[111,true,true],[222,false,true]]'
}

vm_test_a_late_session_has_the_findings() {
	local findings='.findings | map(select(.id | test("slow|small") | not) | [.id, .severity, .summary, .site])'
	new_session
	traced client alloc=readonly ibv_reg_mr alloc=cuda ibv_reg_mr export ibv_reg_dmabuf_mr free \
		ibv_dereg_mr address await=go alloc=host ibv_reg_mr >out &
	await grep -q '^address' out
	lttng start
	touch go
	wait
	lttng destroy
	assert_eq "$(TRACE=session report "$findings")" "$(report "$findings")"
	TRACE=session assert_report "[.dropped_calls, ($findings | .[][0])]" \
		'[5,"read-only-mapping","stale-registration","fallback"]'
}

vm_test_discarded_events_are_reported() {
	local consumer
	new_session --subbuf-size 4096 --num-subbuf 2
	lttng start
	traced client alloc=host ibv_reg_mr
	consumer=$(pgrep -P "$(</var/run/lttng/lttng-sessiond.pid)" -x lttng-consumerd)
	kill -STOP "$consumer"
	traced STANDIN_LOG= client quiet alloc=host repeat=500 ibv_reg_mr ibv_dereg_mr end
	kill -CONT "$consumer"
	lttng destroy
	export TRACE=session
	assert_report '.discarded_events > 0 and (.peak_is_exact | not) and any(.notes[]; test("LTTng discarded"))'
	assert_report '.findings | map(select(.severity != "info"))' '[]'
}
