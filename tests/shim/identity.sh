# shellcheck shell=bash
# What a trace says of its process, and what it must not say.
standins verbs

REGISTER=(client alloc=host ibv_reg_mr)

# has_place EXPECTED VAR=VALUE...
has_place() {
	rm -rf trace
	traced "${@:2}" "${REGISTER[@]}"
	assert_report '.processes[] | [.launcher, .job, .rank, .ranks]' "$1"
	assert_calls '.[0].rank' "$(jq '.[2]' <<<"$1")"
}

test_rank_and_job_of_each_launcher() {
	local step=(SLURM_JOB_ID=81 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2)
	has_place '[null,null,null,null]'
	has_place '["Slurm","81.0",1,2]' "${step[@]}"
	has_place '["PMIx","ns7",3,4]' PMIX_NAMESPACE=ns7 PMIX_RANK=3 SLURM_STEP_NUM_TASKS=4
	has_place '["MPICH",null,2,8]' PMI_RANK=2 PMI_SIZE=8
	# The inner launcher's rank wins over the one that it inherits.
	has_place '["Open MPI","ns7",5,6]' "${step[@]}" PMIX_NAMESPACE=ns7 \
		OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=6
	has_place '["torchrun","81.0",9,16]' "${step[@]}" TORCHELASTIC_RUN_ID=none RANK=9 WORLD_SIZE=16
	has_place '[null,null,null,null]' PMI_RANK=junk RANK=3
}

test_host_pid_command_and_limits() {
	ulimit -S -l 32
	traced "${REGISTER[@]}" hang >stdout &
	await grep -q hanging stdout
	local pid
	pid=$(calls '.[0].pid')
	assert_grep 'ibv_reg_mr' "/proc/$pid/cmdline"
	kill "$pid"
	assert_report '.processes[] | [.host, .memlock.soft]' "[\"$(uname -n)\",32768]"
	assert_report '.processes[].command | endswith("client alloc=host ibv_reg_mr hang")'
	assert_report '.processes[].libraries | has("libibverbs")'
}

test_threads_and_times() {
	local before=$EPOCHSECONDS
	traced STANDIN_NIC=delay=50ms "${REGISTER[@]}" thread=2 ibv_reg_mr
	assert_calls 'map(.thread) | unique | length' 3
	assert_calls '.[0].thread == .[0].pid and all(.duration_ns >= 49e6)'
	assert_calls "all(.time_ns / 1e9 | . >= $before and . <= $EPOCHSECONDS + 1)"
}

test_only_listed_settings_are_recorded() {
	traced NCCL_DEBUG=INFO UCX_TLS=rc HF_TOKEN=hush AWS_REGION=hush NCCL_API_KEY=hush \
		UCX_password=hush FI_AUTH_TOKEN=hush MC_HOST_a=https://me:hush@store "${REGISTER[@]}"
	assert_report '.processes[].settings | [.NCCL_DEBUG, .UCX_TLS]' '["INFO","rc"]'
	assert_status 1 grep -rl hush trace
	assert_eq "$(find trace -type f -printf '%m\n' | sort -u)" 600
}

test_a_process_that_registers_nothing_leaves_nothing() {
	assert_unharmed client has=ibv_reg_mr device=0 ibv_create_cq alloc=host fork fds end fds threads
	assert_eq "$(<stderr)" ""
	[[ $EMULATOR ]] || assert_unharmed sh -c 'ls /proc/self/fd | cat'
	[[ ! -e trace ]] || fail "a trace directory appeared"
}
