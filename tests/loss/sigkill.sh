# shellcheck shell=bash
# What the trace holds after SIGKILL.

# Every call that had returned has ended in the trace, and one that was in the library is in flight.
# shellcheck disable=SC2016 # jq's variables
check='($report[0].processes | INDEX(.pid)) as $traced | map(
	($traced[.pid | tostring] // {}) as $process |
	. + {ended: ($process.totals.calls // 0), in_flight: ($process.in_flight // 0)}) | {
	kills: length,
	wrong: map(select(.ended < .returned or .ended > .left or
		.ended + .in_flight < .entered or .ended + .in_flight > .attempted)),
	some_in_the_library: any(.entered > .left)
}'

test_a_thousand_kills() {
	[[ ! $EMULATOR ]] || skip "an emulator is too slow to reach a call before the kill"
	traced MRTRACE_RUN_ID=kills MRTRACE_MAX_SIZE=1M loss-kills 1000 >progress
	report . >report.json
	assert_eq "$(jq -cs --slurpfile report report.json "$check" progress)" \
		'{"kills":1000,"wrong":[],"some_in_the_library":true}'
}
