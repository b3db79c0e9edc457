# shellcheck shell=bash
# A long job under MRTRACE_MAX_SIZE, against its own account of what it did.

# stays_right FIELDS CALLS SLOTS STACK_BITS THREADS
stays_right() {
	local fields="{calls, registrations, deregistrations, failures, live, live_bytes, $1}"
	traced MRTRACE_MAX_SIZE=1M loss-workload "${@:2}" >account.json 2>stderr
	(($(cat "$TRACE"/*/* | wc -c) <= 1 << 20)) || fail "the trace is too large:" "$(ls -lR "$TRACE")"
	assert_report ".totals | $fields" "$(jq -c "$fields" account.json)"
	assert_report '.dropped_calls > 0 and .problems == []'
	assert_calls '.[-1].length' 123456
}

test_totals_outlast_dropped_segments() {
	stays_right peak_bytes 100000 100 3 1
	"$MRTRACE" report "$TRACE" >report.txt
	assert_grep 'MRTRACE_MAX_SIZE' report.txt
	assert_report '.failures | map(.errno) | unique' '["ENOMEM"]'
}

test_threads_in_calls_as_segments_begin() {
	stays_right '' 50000 100 3 4
}

test_more_regions_than_a_checkpoint_holds() {
	stays_right peak_bytes 100000 20000 2 1
}

test_more_stacks_than_a_checkpoint_holds() {
	stays_right peak_bytes 100000 100 13 1
}

test_babeltrace2_reads_what_is_left() {
	needs babeltrace2
	stays_right '' 20000 100 3 2
	babeltrace2 "$TRACE" >events 2>warnings
	assert_eq "$(<warnings)" ''
	assert_grep 'mrtrace:exit: .* calls = 40001 ' <(tail -n 1 events)
}

test_memory_does_not_grow_with_calls() {
	[[ ! $SANITIZE$EMULATOR ]] || skip "a sanitizer or emulator has memory of its own"
	stays_right peak_bytes 1000000 100 3 1
	assert_eq "$(jq '.growth_kib < 64' account.json)" true
}
