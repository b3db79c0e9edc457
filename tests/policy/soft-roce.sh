# shellcheck shell=bash
# The policy on kernel verbs, with real programs.
# shellcheck source=tests/policy/policy.bash
source "$TESTS/policy/policy.bash"
# shellcheck source=tests/real/kernel.bash
source "$TESTS/real/kernel.bash"

# Root is held to the limit only without CAP_IPC_LOCK.
LOW_MEMLOCK=(prlimit --memlock=65536:1073741824 setpriv --bounding-set=-ipc_lock)

# rping_under RULES [WRAPPER]...: RDMA reads and writes, whose bytes the client checks.
rping_under() {
	rm -rf "$TRACE"
	traced "MRTRACE_POLICY=$1" "${@:2}" rping -s -a 192.0.2.1 -C 5 -S 60000 >server.log 2>&1 &
	await rping_is_listening
	assert_status 0 traced "MRTRACE_POLICY=$1" "${@:2}" rping -c -a 192.0.2.1 -C 5 -S 60000 -V -v
	wait $! || true
	assert_eq "$(grep -c '^ping data: rdma-ping-' stdout)" 5
	refute_grep mismatch stderr
}

rping_is_listening() {
	[[ $(rdma res show cm_id) == *LISTEN* ]]
}

vm_test_data_arrives_through_rewritten_regions() {
	rping_under relaxed-ordering
	assert_calls 'map(.rewrite.outcome // empty) | unique' '["applied"]'
}

vm_test_rping_dies_of_a_low_soft_limit_unless_rescued() {
	"${LOW_MEMLOCK[@]}" rping -s -a 192.0.2.1 -C 5 -S 60000 >unrescued 2>&1 &
	await rping_is_listening
	! "${LOW_MEMLOCK[@]}" rping -c -a 192.0.2.1 -C 5 -S 60000 2>>unrescued || fail "it survived"
	assert_grep 'reg_mr failed' unrescued
	kill $! 2>/dev/null || true
	wait $! || true
	rping_under rescue "${LOW_MEMLOCK[@]}"
	assert_calls 'any(.rewrite.reason == "raised-memlock")'
}

vm_test_odp_falls_back_on_a_device_without_it() {
	rping_under odp
	assert_calls 'map(.rewrite.reason // empty) | unique' '["device-lacks-odp"]'
	"$MRTRACE" report "$TRACE" >report.txt
	assert_grep 'does not support on-demand paging' report.txt
}

vm_test_open_mpi_is_rescued_from_a_low_soft_limit() {
	local job=("${OPEN_MPI[@]}" "${LOW_MEMLOCK[@]}" exchange-openmpi)
	# Left alone, UCX tries again for ever.
	"${job[@]}" >unrescued 2>&1 &
	await grep -q 'ibv_reg_mr.*Cannot allocate memory' unrescued
	kill $!
	wait $! || true
	refute_grep arrived unrescued
	assert_status 0 "$MRTRACE" run -o trace --policy rescue -- "${job[@]}"
	assert_eq "$(grep -c 'all messages arrived' stdout)" 2
	assert_calls 'map(select(.rewrite.reason == "raised-memlock").rank) | sort' '[0,1]'
	assert_report .totals.failures 0
}

vm_test_open_mpi_meets_a_failure_at_the_chosen_call_and_rank() {
	timeout 120 "$MRTRACE" run -o trace --policy fail:errno=ENOMEM:nth=2:rank=1 -- \
		"${OPEN_MPI[@]}" exchange-openmpi >output 2>&1 || true
	assert_grep 'UCX +ERROR.*ibv_reg_mr.*Cannot allocate memory' output
	assert_calls 'map(select((.call | test("^ibv_reg_mr")) and (.probe | not))) | group_by(.rank) |
		map([.[0].rank, (map(.errno) | indices("ENOMEM"))])' '[[0,[]],[1,[1]]]'
	assert_report '.findings | map(.id) | index("injected-failure") and (index("memlock-limit") | not)'
}

vm_test_ucx_meets_a_failure_and_keeps_its_ordering() {
	local job=(ucx_perftest -l -t ucp_put_bw -s 1048576 -n 4 -w 1)
	UCX_TLS=rc_verbs,ud_verbs
	watch_kernel
	under fail:errno=EFAULT:lib=libuct_ib:nth=1 "${job[@]}" >output 2>&1 || true
	assert_grep 'UCX +ERROR.*ibv_reg_mr.*Bad address' output
	assert_calls 'map(select((.call | test("^ibv_reg_mr")) and .errno == null)) | length' \
		"$(grep -c ' asked: ' "$TRACING/trace")"
	assert_status 0 under relaxed-ordering "${job[@]}"
	assert_calls 'map(.rewrite.reason // empty) | unique - ["already-so"]' '["ucx-ordering"]'
}
