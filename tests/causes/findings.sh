# shellcheck shell=bash
# Limits that only the stand-in NIC has, findings without a failure, and how findings are told.
# shellcheck source=tests/causes/causes.bash
source "$TESTS/causes/causes.bash"
standins verbs

# The kernel ignores the limit of a process that has CAP_IPC_LOCK, and so does the cause rule.
LIMITED=(prlimit --memlock=65536)
((EUID)) || LIMITED+=(setpriv --bounding-set=-ipc_lock)

test_nic_limit() {
	explains nic-limit "EINVAL: the device's largest region \(max_mr_size\) is 512 KiB" \
		STANDIN_NIC=max_mr_size=512K client alloc=host ibv_reg_mr
	explains nic-limit 'ENOMEM: the process has 3 regions on the device, which allows 3' \
		STANDIN_NIC=max_mr=3 client alloc=host:size=4K repeat=5 ibv_reg_mr
	explains unknown-failure "ENOMEM: .*ruled out: the locked-memory limit, the device's stated limits" \
		STANDIN_NIC='max_mr=3 errno=ENOMEM' client alloc=host:size=4K ibv_reg_mr
}

test_an_unknown_failure_names_what_is_left_to_suspect() {
	# At an even pace, these regions are also mentioned as a leak.
	local STEADY=$STEADY' | map(select(.id != "leak"))'
	explains unknown-failure 'holds 1200 regions.*UCX_RCACHE_MAX_REGIONS' client quiet \
		alloc=host:size=4K repeat=1200 ibv_reg_mr end setenv=STANDIN_NIC=errno=ENOMEM ibv_reg_mr
	cp "$LIBRARIES/libvia.so" libnccl.so.2
	job 1 STANDIN_NIC=errno=ENOMEM NCCL_BUFFSIZE=8388608 client alloc=host:size=9M via=./libnccl.so.2 ibv_reg_mr
	finds unknown-failure error 'NCCL_BUFFSIZE=8388608 .* 8 MiB: try unsetting it'
}

test_the_memlock_limit_strikes_at_queues() {
	local call
	for call in ibv_create_{cq,qp,srq}{,_ex}; do
		explains memlock-limit "$call\(409[67] entries\) failed with ENOMEM: the locked-memory limit is 64 KiB" \
			STANDIN_NIC=memlock "${LIMITED[@]}" client "$call:entries=4096"
	done
}

test_rescue_is_advised_only_where_it_can_help() {
	local job=('STANDIN_NIC=memlock odp' "${LIMITED[@]}" client alloc=host)
	explains memlock-limit ENOMEM "${job[@]}" ibv_reg_mr
	assert_report '.findings[0].policy' rescue
	explains memlock-limit ENOMEM "${job[@]}" ibv_reg_mr:access=0x17
	assert_report '.findings[0].policy' null
}

test_only_a_tiny_queue_is_taken_for_a_trial() {
	job 1 STANDIN_NIC=max_entries=0 client ibv_create_cq:entries=1
	finds unknown-failure info ''
	explains unknown-failure 'EINVAL' STANDIN_NIC=max_entries=0 client ibv_create_cq:entries=4096
}

test_the_fix_fits_the_launcher() {
	local job=(STANDIN_NIC=memlock "${LIMITED[@]}" client alloc=host ibv_reg_mr)
	unset KUBERNETES_SERVICE_HOST
	explains memlock-limit "LimitMEMLOCK=infinity in slurmd's unit" SLURM_JOB_ID=1 "${job[@]}"
	explains memlock-limit 'containerd or CRI-O' KUBERNETES_SERVICE_HOST=set "${job[@]}"
	refute_grep 'ulimit -l' stderr
}

test_a_shared_read_only_mapping_on_an_old_kernel() {
	local steps=(client alloc=shared mprotect:flags=1 ibv_reg_mr:access=4)
	[[ ! $EMULATOR ]] || skip "the emulator answers uname itself"
	explains read-only-mapping 'Linux before 6.2.*MAP_PRIVATE' \
		STANDIN_NIC=errno=EFAULT setarch --uname-2.6 "${steps[@]}"
}

test_a_cause_is_said_once_in_each_process() {
	job 1 client alloc=host repeat=3 ibv_reg_mr:length=0 ibv_reg_mr:access=2 end fork ibv_reg_mr:length=0
	assert_eq "$(grep -c 'the length is 0' stderr) $(grep -c LOCAL_WRITE stderr)" '2 1'
	job 1 MRTRACE_QUIET=1 client alloc=host ibv_reg_mr:length=0
	refute_grep . stderr
}

test_a_flood_of_failures_is_one_finding() {
	explains read-only-mapping EFAULT client alloc=readonly:size=4K repeat=20000 ibv_reg_mr
	assert_report '.findings[0].count' 20000
}

test_findings_outlast_dropped_calls() {
	steady_clock
	job 1 MRTRACE_MAX_SIZE=1M STANDIN_NIC=unchecked client quiet alloc=host ibv_reg_mr:access=2 \
		ibv_reg_dmabuf_mr:fd=99:fd_offset=0:length=4K ibv_reg_mr:length=4K \
		alloc=host:size=4K repeat=30000 ibv_reg_mr ibv_dereg_mr
	assert_calls 'length < 30000'
	assert_report "$STEADY | map(.id) | sort" '["bad-access-flags","churn","fallback"]'
}

test_an_injected_failure_blames_nothing_else() {
	job 1 MRTRACE_POLICY=fail:errno=ENOMEM "${LIMITED[@]}" client alloc=host ibv_reg_mr
	finds injected-failure info 'the policy injected this failure'
}

test_the_same_failure_on_many_ranks_is_one_finding() {
	local rank
	for rank in {0..7}; do
		assert_status 1 traced MRTRACE_RUN_ID=job "RANK=$rank" WORLD_SIZE=8 client alloc=readonly ibv_reg_mr
	done
	assert_grep '^mrtrace: rank 7: ' stderr
	finds read-only-mapping error EFAULT
	assert_report '.findings[0].count' 8
}

test_the_odd_rank() {
	local rank size
	for rank in {0..5}; do
		size=$((rank == 4 ? 64 : 2))M
		assert_status 0 traced MRTRACE_RUN_ID=job "RANK=$rank" WORLD_SIZE=6 STANDIN_NIC=unchecked \
			client "alloc=host:size=$size" ibv_reg_mr
		((rank != 3)) || assert_report '.findings | any(.summary | test("peak"))' false
	done
	assert_report '.findings | map(select(.summary | test("peak.*64 MiB; the median is 2 MiB")) | [.id, .ranks])' \
		'[["odd-rank",[4]]]'
}

test_a_constant_that_ucx_can_copy_is_only_a_warning() {
	cp "$LIBRARIES/libvia.so" libucp.so.0
	job 1 client alloc=readonly via=./libucp.so.0 ibv_reg_mr
	finds read-only-mapping warning 'is read-only'
	explains read-only-mapping 'is read-only' client alloc=readonly ibv_reg_mr
}

test_leak() {
	steady_clock
	job 0 client quiet alloc=host:size=4K repeat=400 ibv_reg_mr sleep=2ms
	finds leak warning 'grew all through the run, to 400'
	job 0 client quiet alloc=host:size=4K repeat=400 ibv_reg_mr sleep=2ms end repeat=400 ibv_dereg_mr
	finds leak info 'grew all through the run'
	job 0 STANDIN_NIC=delay=2ms client quiet alloc=host:size=4K repeat=400 ibv_reg_mr
	assert_report '.findings | map(select(.id == "leak").severity)' '["info"]'
	job 0 client quiet alloc=host:size=4K repeat=400 ibv_reg_mr end sleep=2s
	finds_nothing
}

test_churn() {
	steady_clock
	job 0 STANDIN_NIC=delay=20us client quiet alloc=host:size=4K repeat=1000 ibv_reg_mr ibv_dereg_mr
	finds churn warning 'the same 4 KiB was registered and released 1,000 times'
	job 0 client quiet repeat=1000 alloc=host:size=4K ibv_reg_mr ibv_dereg_mr
	finds_nothing
}

test_injected_faults_are_not_blamed_on_the_program() {
	job 1 MRTRACE_POLICY=fail:errno=EBUSY:call=ibv_dereg_mr client quiet alloc=host:size=4K \
		repeat=400 ibv_reg_mr ibv_dereg_mr sleep=2ms
	finds injected-failure info EBUSY
	job 0 MRTRACE_POLICY=delay:time=20us client quiet alloc=host:size=4K \
		repeat=1000 ibv_reg_mr ibv_dereg_mr
	finds churn info '1,000 times'
}

test_slow_registration_and_small_pages() {
	steady_clock
	job 0 STANDIN_NIC=delay=2s client alloc=host:size=256M ibv_reg_mr
	assert_report '.findings | map([.id, .severity])' '[["slow-registration","warning"],["small-pages","info"]]'
	job 0 STANDIN_NIC=delay=0.2s client alloc=host ibv_reg_mr sleep=1s
	assert_calls 'map(.duration_ns)' '[200001000]'
	assert_report '.findings | map([.id, .severity])' '[["slow-registration","info"]]'
}

test_slow_pools_of_ucx_are_one_finding() {
	steady_clock
	job 0 STANDIN_NIC=delay=0.11s client via="$LIBRARIES/libvia-pool.so" alloc=host:size=32M ibv_reg_mr end \
		repeat=1 via="$LIBRARIES/libvia-pool.so" alloc=host ibv_reg_mr
	assert_report '.findings | map(select(.id == "slow-registration") | [.count, .fix[:19]])' "[[2,\"These are UCX's own\"]]"
}

is_in_a_call() {
	[[ $(calls 'any(.duration_ns == null)' 2>/dev/null) == true ]]
}

is_in_a_release() {
	[[ $(calls 'any(.call == "ibv_dereg_mr")' 2>/dev/null) == true ]]
}

has_hung() {
	[[ $(report '.findings | any(.id == "hung-call")') == true ]]
}

test_a_process_killed_while_it_retries_has_not_hung() {
	traced STANDIN_NIC=hang=dereg MRTRACE_POLICY='delay:time=10ms:nth=2+; fail:errno=EIO:nth=2+' \
		client quiet alloc=host ibv_reg_mr repeat=20 ibv_reg_mr end ibv_dereg_mr >stdout &
	await is_in_a_release
	kill -KILL "$(calls '.[0].pid')"
	wait || true
	assert_report '.findings | map(select(.id == "hung-call").severity)' '["info"]'
}

test_hung_call() {
	traced STANDIN_NIC=hang=dereg client alloc=host ibv_reg_mr ibv_dereg_mr &
	await is_in_a_call
	await has_hung
	assert_report '.findings[0].summary' 'ibv_dereg_mr(1 MiB) has not returned'
	kill -KILL "$(calls '.[0].pid')"
	wait || true
	finds hung-call warning 'never returned: the process ended inside it'
	job 137 client alloc=host ibv_reg_mr kill
	finds_nothing
}
