# shellcheck shell=bash disable=SC2016
# Launches that share a run id, made by real processes. tests/unit/launches.c has many hosts.
# shellcheck source=tests/launch/run.bash
source "$TESTS/launch/run.bash"

RUNS='[.run, .totals.registrations, .other_runs[].run]'
SHARED='.notes | any(contains("had more than one process"))'
# The pause keeps the start times of successive processes a clock tick apart.
RANK_0=(MRTRACE_RUN_ID=train RANK=0 WORLD_SIZE=1 client alloc=host:size=2M ibv_reg_mr sleep=20ms)

test_a_restart_is_a_run_of_its_own() {
	standins verbs
	assert_status 137 traced "${RANK_0[@]}" kill
	assert_status 137 traced "${RANK_0[@]}" kill
	assert_report "$RUNS" '["train@2",1,"train@1"]'
	assert_report '.totals | [.peak_bytes, .live_bytes] | map(. / 1048576)' '[2,2]'
	assert_status 0 "$MRTRACE" report --run train "$TRACE"
	assert_grep 'Only run train@2 is counted, as train was launched more than once.* train@1' stdout
	assert_status 0 "$MRTRACE" log --run train@1 "$TRACE"
	assert_eq "$(wc -l <stdout)" 1
	assert_status 2 "$MRTRACE" log --run train@3 "$TRACE"
	assert_grep '^  train@1 ' stderr
}

test_a_forked_child_is_no_launch() {
	standins verbs
	traced "${RANK_0[@]}" fork ibv_reg_mr
	assert_report '[.run, (.processes | length)]' '["train",2]'
	assert_report "$SHARED" false
}

test_workers_that_an_untraced_rank_forks_in_turn_are_no_launches() {
	standins verbs
	traced MRTRACE_RUN_ID=train RANK=0 WORLD_SIZE=1 client alloc=host \
		fork ibv_reg_mr sleep=20ms end fork ibv_reg_mr end
	assert_report '[.run, (.processes | length)]' '["train",2]'
}

test_what_may_be_the_helper_of_a_killed_rank_gets_a_note() {
	standins verbs
	assert_status 137 traced "${RANK_0[@]}" kill
	traced "${RANK_0[@]}"
	assert_report "$RUNS" '["train",2]'
	assert_report "$SHARED"
	assert_report .peak_is_exact false
	assert_status 0 "$MRTRACE" report "$TRACE"
	assert_grep '^Memory +at most 4 MiB' stdout
}

test_a_failure_of_an_earlier_launch_is_not_hidden() {
	standins verbs
	assert_status 0 run -o "$TRACE" -- env RANK=0 WORLD_SIZE=1 bash -c \
		'client alloc=host ibv_reg_mr:access=2 sleep=20ms; client alloc=host ibv_reg_mr; true'
	assert_grep 'as run .*@2: 1 registration .*no failures' stderr
	assert_grep 'as run .*@1: .* 1 failure' stderr
	assert_grep 'launched 2 times.* 1 had failures' stderr
	assert_eq "$(find "$TRACE" -name 'symbols-*.json' | wc -l)" 2

	assert_report .totals.failures 0
	assert_status 1 "$MRTRACE" report --fail-on error "$TRACE"
	assert_grep 'found bad-access-flags \(error\) in run .*@1$' stderr
	assert_status 0 "$MRTRACE" report --fail-on error --run "$(report .run)" "$TRACE"
	assert_status 0 "$MRTRACE" archive "$TRACE"
	assert_eq "$(grep -c '^run .*@[12]: ' stdout)" 2
}
