# shellcheck shell=bash
# What a report keeps when the oldest segments are gone. Most cases read one trace twice, whole and
# from its last checkpoint, so even the times must agree.
# shellcheck source=tests/causes/causes.bash
source "$TESTS/causes/causes.bash"
standins verbs cuda gdrapi
steady_clock
export MRTRACE_MAX_SIZE=1M STANDIN_LOG=

# More than one segment of calls without a finding, and less than two.
PAIR='alloc=host:size=4K ibv_reg_mr ibv_dereg_mr'
FILL="thread=2 repeat=1200 $PAIR end end"
FALLBACK='alloc=cuda ibv_reg_mr export ibv_reg_dmabuf_mr'

# All but what is said of the loss itself, and the peaks by path and site. A site shows any
# one of its stacks.
# shellcheck disable=SC2016 # the variable is jq's
KEPT='.totals.peak_bytes as $peak | del(.notes, .findings[].evidence, .sites[].stack) |
	del(.. | objects | .peak_bytes, .dropped_calls) | .peak = $peak |
	.sites |= sort | .failures |= sort'

# record [VAR=VALUE]... PROGRAM STEP...: the words may come in any number of arguments.
record() {
	local status=0
	rm -rf "$TRACE"
	# shellcheck disable=SC2048,SC2086
	traced $* >stdout 2>stderr || status=$?
	((status < 2)) || fail "status $status from: $*" "$(<stderr)"
	report . >report.json
}

# Deletes all segments but the newest, as the shim would in time.
drop() {
	local segments=("$TRACE"/*/segment-*)
	assert_json .dropped_calls 0
	rm "${segments[@]:0:${#segments[@]}-1}"
	mv report.json whole.json
	report . >report.json
	assert_json '.dropped_calls > 0' true
}

assert_json() {
	assert_eq "$(jq -cr "$1" report.json)" "$2"
}

assert_findings() {
	assert_json "$STEADY"' | map("\(.id) \(.severity)") | join(", ")' "$1"
}

assert_evidence() {
	assert_json "$STEADY | any(.[].evidence[]; test(\"$1\"))" true
}

assert_unchanged_by_drop() {
	drop
	diff -u <(jq "$KEPT" whole.json) <(jq "$KEPT" report.json) >&2 || fail "the report has changed"
}

# outlasts FINDINGS [VAR=VALUE]... PROGRAM STEP...
outlasts() {
	echo "${*:2}"
	record "${@:2}"
	assert_findings "$1"
	assert_unchanged_by_drop
}

# Each line of the input is "FINDINGS | SETTINGS | STEPS": once before the cut, and once after it.
each_outlasts() {
	local findings settings steps
	while IFS='|' read -r findings settings steps; do
		outlasts "${findings% }" "$settings client quiet $steps $FILL"
		outlasts "${findings% }" "$settings client quiet $FILL $steps"
	done
}

test_failures() {
	each_outlasts <<-EOF
		read-only-mapping error | | alloc=readonly repeat=3 ibv_reg_mr end
		zero-length error, bad-iova error | | alloc=host ibv_reg_mr:length=0 ibv_reg_mr_iova:iova=8
		no-peermem error | | alloc=cuda ibv_reg_mr
		not-rdma-capable error | | alloc=pool gdr_pin_buffer
		dmabuf-unusable error | STANDIN_NIC=no-dmabuf | alloc=cuda export ibv_reg_dmabuf_mr
		managed-memory error | | alloc=managed export
		injected-failure info | MRTRACE_POLICY=fail:errno=EIO:mem=cuda | alloc=cuda ibv_reg_mr
	EOF
}

test_recoveries() {
	each_outlasts <<-EOF
		fallback info | | $FALLBACK
		fallback info | | $FALLBACK ibv_dereg_mr
		fallback info | | repeat=5 $FALLBACK ibv_dereg_mr end
		fallback info | MRTRACE_POLICY=rescue | alloc=cuda ibv_reg_mr ibv_dereg_mr
		bad-access-flags warning | | alloc=host ibv_reg_mr:access=2 ibv_reg_mr ibv_dereg_mr
		no-peermem error | | alloc=cuda export ibv_reg_mr thread ibv_reg_dmabuf_mr end
		no-peermem error | | alloc=cuda ibv_reg_mr repeat=8 export end ibv_reg_dmabuf_mr
	EOF
}

test_findings_without_a_failure() {
	local region='alloc=cuda export ibv_reg_dmabuf_mr'
	each_outlasts <<-EOF
		stale-registration warning | | $region free ibv_dereg_mr
		stale-registration warning | | $region free alloc=cuda ibv_dereg_mr
		stale-registration warning | | $region free alloc=cuda export via=libvia.so ibv_reg_dmabuf_mr end
		 | | repeat=2 $region ibv_dereg_mr free end
		dmabuf-range warning | | $region:offset=8K:fd_offset=0:length=4K ibv_dereg_mr
		host-staging warning | NCCL_DMABUF_ENABLE=0 | alloc=cuda-host ibv_reg_mr ibv_dereg_mr
		fork-hazard warning | STANDIN_NIC=fork-unsafe | alloc=host ibv_reg_mr fork end ibv_dereg_mr
		unmatched-rule info | MRTRACE_POLICY=dmabuf:mem=cuda |
		bad-policy error | MRTRACE_POLICY=nonsense |
	EOF
	outlasts '' MRTRACE_POLICY=delay:time=120ms:nth=1 client quiet alloc=host ibv_reg_mr "$FILL"
	assert_json 'any(.findings[]; .id == "slow-registration")' true
}

test_calls_on_both_sides_of_the_cut() {
	outlasts 'fallback info' client quiet alloc=cuda ibv_reg_mr "$FILL" export ibv_reg_dmabuf_mr
	outlasts 'stale-registration warning' client quiet alloc=cuda export ibv_reg_dmabuf_mr free \
		"$FILL" ibv_dereg_mr
}

test_a_fallback_under_the_cap_itself() {
	record client quiet "$FALLBACK" free alloc=cuda ibv_dereg_mr repeat=5 "$FILL" end
	assert_json '.dropped_calls > 0' true
	assert_findings 'stale-registration warning, fallback info'
}

test_what_is_not_known_is_said() {
	outlasts 'fallback info' client quiet repeat=5 "$FALLBACK" end "$FILL"
	assert_evidence 'recovered from 4 of 5 failures is not known'
	record client quiet repeat=2 "$FALLBACK" end "$FILL" alloc=cuda ibv_reg_mr
	drop
	assert_findings 'no-peermem error, fallback info'
}

test_leak() {
	record client quiet sleep=1s repeat=300 alloc=host:size=4K ibv_reg_mr repeat=8 "$PAIR" end \
		sleep=2ms end
	assert_findings 'leak warning'
	assert_unchanged_by_drop
	assert_calls 'map(select(.recalled).time_ns) | length > 200 and . == sort'
}

test_a_pool_is_no_leak() {
	local pool='alloc=host:size=4K repeat=200 ibv_reg_mr sleep=100us end'
	outlasts '' client quiet "$pool" sleep=1s "$FILL"
	outlasts '' client quiet "$FILL" sleep=1s "$pool"
}

test_a_leak_of_more_regions_than_a_checkpoint_holds() {
	record STANDIN_NIC=unchecked client quiet alloc=host:size=4K \
		repeat=200 repeat=300 ibv_reg_mr end sleep=5ms end
	assert_json '.findings | map(select(.id == "leak").summary | test("to at least"))' '[true]'
	assert_json '.notes | any(test("no room to list [0-9,]+ live regions"))' true
}

test_failures_whose_examples_had_no_room() {
	record loss-workload 100000 100 13 1
	assert_json '.dropped_calls > 0 and (.findings | all(.severity != "error"))' true
	assert_json '[.findings[] | select(.summary | test("ENOMEM")).count] | add' "$(jq .failures stdout)"
}

test_churn_is_not_made_up() {
	local again='alloc=host:size=4K repeat=600 ibv_reg_mr ibv_dereg_mr end'
	outlasts '' client quiet "$FILL" via=libvia.so "$again" end
	record client quiet "${again/600/3000}"
	drop
	finds churn info 'released at least [0-9]{2,3} times'
	assert_evidence 'dropped did the same is not known'
}

test_a_peak_by_path_is_a_lower_bound() {
	record client quiet alloc=host ibv_reg_mr ibv_reg_mr ibv_dereg_mr ibv_dereg_mr \
		alloc=cuda export ibv_reg_dmabuf_mr ibv_dereg_mr "$FILL"
	drop
	"$MRTRACE" report "$TRACE" >report.txt
	assert_grep '^Memory +2 MiB at the peak' report.txt
	assert_grep 'host pinned .* >= 1 MiB' report.txt
	assert_grep 'GPU dma-buf .* 1 MiB +1 MiB' report.txt
	assert_grep '^mrtrace_peak_is_exact.* 0$' <("$MRTRACE" report --format prometheus "$TRACE")
}

# A follower that falls behind reads such a trace too.
test_a_release_in_a_missing_segment_leaves_nothing_stale() {
	record client quiet alloc=cuda export ibv_reg_dmabuf_mr "$FILL" ibv_dereg_mr free alloc=cuda "$FILL" export ibv_reg_dmabuf_mr
	rm "$TRACE"/*/segment-000001
	report . >report.json
	assert_json '.dropped_calls > 0' true
	assert_findings ''
}
