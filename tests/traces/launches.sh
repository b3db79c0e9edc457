# shellcheck shell=bash disable=SC2016
# Launches that share a run id, made by real processes. tests/unit/launches.c has many hosts.
# shellcheck source=tests/launch/run.bash
source "$TESTS/launch/run.bash"

RUNS='[.run, .totals.registrations, .other_runs[].run]'
SHARED='.notes | any(contains("had more than one process"))'
# The pause keeps the start times of successive processes a clock tick apart.
TORCHRUN=(TORCHELASTIC_RUN_ID=none RANK=0 WORLD_SIZE=1)
STEPS=(client alloc=host:size=2M ibv_reg_mr sleep=20ms)
RANK_0=(MRTRACE_RUN_ID=train "${TORCHRUN[@]}" "${STEPS[@]}")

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
	MRTRACE_RUN_ID=train assert_status 0 run -o "$TRACE" -- env "${TORCHRUN[@]}" bash -c \
		'STANDIN_NIC=max_mr_size=1M "$@"; "$@"; true' - "${STEPS[@]}"
	assert_grep 'as run .*@2: 1 registration .*no failures' stderr
	assert_grep 'as run .*@1: .* 1 failure' stderr
	assert_grep 'launched 2 times.* 1 had failures' stderr
	assert_eq "$(find "$TRACE" -name 'symbols-*.json' | wc -l)" 2

	assert_report .totals.failures 0
	assert_status 1 "$MRTRACE" report --fail-on error "$TRACE"
	assert_grep 'found nic-limit \(error\) in run .*@1$' stderr
	assert_status 0 "$MRTRACE" report --fail-on error --run "$(report .run)" "$TRACE"
	assert_status 0 "$MRTRACE" archive "$TRACE"
	assert_eq "$(grep -c '^run .*@[12]: ' stdout)" 2
}

test_all_that_one_run_command_launches_is_one_run() {
	standins verbs
	assert_status 0 run -o "$TRACE" -- env "${TORCHRUN[@]}" bash -c '"$@"; "$@"; true' - "${STEPS[@]}"
	assert_report '[.totals.registrations, .totals.peak_bytes / 1048576, .other_runs]' '[2,2,[]]'
}

# in_turn SCRIPT VAR=VALUE...: two ranks each run the script, with a program as its arguments.
in_turn() {
	local rank
	rm -rf "$TRACE"
	for rank in 0 1; do
		traced "${@:2}" "OMPI_COMM_WORLD_RANK=${OPEN_MPI:+$rank}" "SLURM_PROCID=$rank" \
			bash -c "$1" - "${STEPS[@]}" >/dev/null
	done
	assert_report '[.totals.registrations, .other_runs]' '[4,[]]'
}

test_a_rank_that_is_a_script_is_one_launch() {
	standins verbs
	local script slurm=(SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_NTASKS=2)
	for script in '"$@"; "$@"; true' '"$@"; exec "$@"' '"$@"; timeout 60 "$@" quiet; true'; do
		in_turn "$script" "${slurm[@]}"
	done
	OPEN_MPI=1 in_turn '"$@"; timeout 60 "$@"; true' PMIX_NAMESPACE=7 OMPI_COMM_WORLD_SIZE=2
}

test_a_killed_server_stays_with_its_client() {
	standins verbs
	local job=(MRTRACE_RUN_ID=pair OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1)
	assert_status 137 traced "${job[@]}" PMIX_NAMESPACE=1 "${STEPS[@]}" kill
	traced "${job[@]}" PMIX_NAMESPACE=2 "${STEPS[@]}" >/dev/null
	assert_report "$RUNS" '["pair",2]'
}

test_following_names_the_ranks_that_have_not_come() {
	standins verbs
	traced RANK=0 WORLD_SIZE=2 "${STEPS[@]}" >/dev/null
	assert_status 0 "$MRTRACE" log --follow "$TRACE"
	assert_grep 'Not traced so far: rank 1' stderr
}
