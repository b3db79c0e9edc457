# shellcheck shell=bash
# MPI jobs under `mrtrace run`, on Soft-RoCE.
# shellcheck source=tests/real/kernel.bash
source "$TESTS/real/kernel.bash"

# traces_two_ranks LAUNCHER...
traces_two_ranks() {
	watch_kernel
	assert_status 0 "$MRTRACE" run -o trace "$@"
	assert_eq "$(grep -c 'all messages arrived' stdout)" 2
	assert_grep '2 of 2 ranks' stderr
	assert_kernel_agrees
	assert_report '.processes | map(.rank) | sort' '[0,1]'
	assert_no_alarm
	assert_calls 'any(.[].stack[]; .function == "swap_halo" and (.file | test("exchange.c$")))'
}

# As ssh does, it starts the remote command with a bare environment in another directory.
AGENT=$TESTS/launch/clearing-agent

vm_test_open_mpi() {
	needs exchange-openmpi
	traces_two_ranks -- "${OPEN_MPI[@]}" exchange-openmpi
}

vm_test_open_mpi_through_an_agent_that_clears_the_environment() {
	needs exchange-openmpi
	traces_two_ranks --dry-run --policy strict-ordering -- "${OPEN_MPI[@]}" \
		-x UCX_TLS -x UCX_UD_VERBS_ETH_DGID_CHECK --mca plm_rsh_agent "$AGENT" --host 127.0.0.2:2 \
		"$PROGRAMS/exchange-openmpi"
	assert_calls 'map(select(.rewrite).rank) | unique' '[0,1]'
}

vm_test_mpich_through_an_agent_that_clears_the_environment() {
	needs exchange-mpich
	traces_two_ranks -- mpiexec.mpich -launcher ssh -launcher-exec "$AGENT" \
		-localhost 127.0.0.1 -hosts 127.0.0.2,127.0.0.3 -np 2 "$PROGRAMS/exchange-mpich"
}
