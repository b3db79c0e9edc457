# shellcheck shell=bash
# Unmodified programs on Soft-RoCE: the trace holds what the kernel saw, no more and no less.
# shellcheck source=tests/real/kernel.bash
source "$TESTS/real/kernel.bash"

CURRENT_UCX=${TEST_UCX_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/mrtrace/conda/ucx}

# agrees_on_pair LIBRARY PORT COMMAND...: LIBRARY is what makes the calls.
agrees_on_pair() {
	watch_kernel
	pair "${@:2}"
	assert_kernel_agrees
	assert_calls "all(.stack | any(.module | test(\"$1\")))"
	assert_report '.processes | length' 2
	assert_no_alarm
}

vm_test_ibv_rc_pingpong() {
	agrees_on_pair ibv_rc_pingpong 18515 ibv_rc_pingpong -d rxe0 -g 1 -n 10
}

vm_test_ib_write_bw() {
	agrees_on_pair ib_write_bw 18516 ib_write_bw -p 18516 -d rxe0 -x 1 -F -n 20
}

vm_test_ucx_perftest() {
	agrees_on_pair libuct_ib 13337 ucx_perftest -t tag_bw -s 1048576 -n 4 -w 1
}

vm_test_libfabric() {
	agrees_on_pair libfabric 47592 fi_pingpong -p verbs -e msg -d rxe0 -I 4 -S 65536
	assert_calls 'map(select(.probe).call) | unique' '["ibv_create_qp"]'
}

vm_test_current_ucx() {
	[[ -x $CURRENT_UCX/bin/ucx_perftest ]] || skip "current UCX is not in $CURRENT_UCX"
	agrees_on_pair libuct_ib 13338 "$CURRENT_UCX/bin/ucx_perftest" -p 13338 -t tag_bw -s 1048576 -n 4 -w 1
	assert_report '.totals.probes > 0'
}

vm_test_newest_calls_of_current_rdma_core() {
	[[ -f $CURRENT_UCX/lib/libibverbs.so.1 ]] || skip "current rdma-core is not in $CURRENT_UCX"
	assert_unharmed client "library=$CURRENT_UCX/lib/libibverbs.so.1" alloc=host \
		ibv_reg_mr ibv_reg_mr_ex ibv_dereg_mr ibv_dereg_mr
	assert_calls 'map(.call)' '["ibv_reg_mr","ibv_reg_mr_ex","ibv_dereg_mr","ibv_dereg_mr"]'
}

vm_test_the_library_is_closed_and_loaded_again() {
	assert_unharmed client alloc=host ibv_reg_mr:length=1 ibv_dereg_mr unload ibv_reg_mr:length=2
	assert_calls 'map([.length, .device])' '[[1,"rxe0"],[1,"rxe0"],[2,"rxe0"]]'
}

vm_test_live_regions_have_the_keys_of_the_kernel() {
	traced client alloc=host ibv_reg_mr ibv_reg_mr_iova2:length=8K ibv_reg_mr_iova ibv_dereg_mr \
		hang >stdout &
	await grep -q hanging stdout
	assert_eq "$(calls '.[:2][] | .pid, .lkey, .rkey, .length' | xargs printf '%d %x %x %d\n')" \
		"$(rdma -j res show mr | jq -r '.[] | "\(.pid) \(.lkey) \(.rkey) \(.mrlen)"')"
	assert_report .totals.live 2
	kill "$(calls '.[0].pid')"
}

# The stand-in's refusals are worth as much as this likeness.
vm_test_the_standin_refuses_as_the_kernel_does() {
	local steps=(alloc=host ibv_reg_mr ibv_reg_mr:{addr=0,length=0,offset=1:length=0}
		ibv_reg_mr:access={0,2,8,9,0x41,0x100007,0x1000} ibv_reg_mr_iova:iova={0,1}
		munmap:offset=8K:length=4K ibv_reg_mr ibv_reg_mr:length=8K
		alloc=readonly ibv_reg_mr:access={0,1} alloc=noaccess ibv_reg_mr:access=0
		alloc=shared ibv_reg_mr ibv_reg_mr:length=-1 probe probe=odp)
	assert_status 1 plain client "${steps[@]}"
	mv stdout kernel
	standins verbs
	assert_status 1 plain STANDIN_NIC=no-dmabuf client "${steps[@]}"
	diff -U9 kernel stdout
}
