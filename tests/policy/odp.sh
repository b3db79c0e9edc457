# shellcheck shell=bash
# odp, pin and the ordering actions, on the stand-ins.
# shellcheck source=tests/policy/policy.bash
source "$TESTS/policy/policy.bash"
standins verbs mlx5 cuda

test_odp_is_not_counted_against_memlock() {
	local steps=('STANDIN_NIC=odp memlock' client alloc=host ibv_reg_mr:offset=5 ibv_dereg_mr)
	ulimit -l 64
	assert_status 1 plain "${steps[@]::4}"
	assert_status 0 under odp "${steps[@]}"
	assert_output 'ibv_reg_mr ok addr=buffer+5 length=1048571' 'ibv_dereg_mr ok'
	assert_nic 'map([.path, .access])' '[["odp",71]]'
	assert_calls '.[0] | [.path, .access]' '["odp",["LOCAL_WRITE","REMOTE_WRITE","REMOTE_READ"]]'
}

# declines REASON NIC STEP...
declines() {
	under odp "STANDIN_NIC=$2" client "${@:3}" >stdout || true
	assert_calls 'map(select(.rewrite)) | last.rewrite | "\(.outcome) \(.reason)"' "declined $1"
	assert_nic 'any(.path == "odp")' false
}

test_odp_needs_the_device_and_the_transports() {
	declines device-lacks-odp '' alloc=host ibv_reg_mr
	declines odp-transport 'odp odp-rc=0x3b' alloc=host ibv_reg_mr
	declines odp-transport 'odp odp-rc=0x2f' alloc=host ibv_reg_mr:access=0xf
	declines odp-transport 'odp odp-rc=0x1f' ibv_create_srq alloc=host ibv_reg_mr
	declines odp-transport 'odp odp-ud=1' ibv_create_qp:type=4 alloc=host ibv_reg_mr
	assert_status 0 under odp 'STANDIN_NIC=odp odp-rc=0xf odp-ud=1' client ibv_create_qp alloc=host ibv_reg_mr
	assert_rewrites 'ibv_reg_mr odp applied'
}

test_odp_warns_of_a_later_queue_that_cannot_use_it() {
	assert_status 0 under odp 'STANDIN_NIC=odp odp-ud=1' client alloc=host ibv_reg_mr ibv_create_qp
	assert_eq "$(<stderr)" ''
	assert_status 0 under odp 'STANDIN_NIC=odp odp-ud=1' client alloc=host ibv_reg_mr ibv_create_qp:type=4
	assert_grep 'mlx5_0.*on demand' stderr
}

test_odp_is_only_for_ordinary_host_memory() {
	declines not-host-memory 'odp peermem' alloc=cuda ibv_reg_mr
	declines not-host-memory odp alloc=managed ibv_reg_mr
	declines other-call odp alloc=host mlx5dv_devx_umem_reg
	declines odp-access odp alloc=host ibv_reg_mr:access=0x17
	declines not-pageable odp alloc=noaccess ibv_reg_mr
	declines not-pageable odp alloc=readonly ibv_reg_mr
	declines not-pageable odp alloc=host munmap:offset=8K:length=4K ibv_reg_mr
	assert_grep '^ibv_reg_mr EFAULT' stdout
}

test_odp_stays_away_from_devx() {
	local setting steps=(alloc=host via=./libuct_ib.so.0 mlx5dv_devx_umem_reg:length=4K ibv_reg_mr)
	as_library libuct_ib.so.0
	declines ucx-devx odp alloc=host via=./libuct_ib.so.0 ibv_reg_mr
	declines ucx-devx odp alloc=host mlx5dv_devx_umem_reg:length=4K ibv_reg_mr
	UCX_IB_MLX5_DEVX_OBJECTS=dci,cq declines ucx-devx odp "${steps[@]}"
	for setting in UCX_IB_MLX5_DEVX=no UCX_IB_MLX5_DEVX_OBJECTS=dct,dcsrq; do
		assert_status 0 under odp STANDIN_NIC=odp $setting client "${steps[@]}"
		assert_nic 'last.path' '"odp"'
	done
}

# UCX 1.6 asks with ibv_exp_query_device, registers its pools with ibv_reg_mr and all four access
# bits, and uses ibv_exp_reg_mr only for memory that it wants on demand itself.
test_odp_on_mellanox_ofed() {
	local steps=(client alloc=host via=./libuct_ib.so.0 caps ibv_reg_mr:access=0xf
		ibv_exp_reg_mr:access={0xf,0x40000000000f} ibv_dereg_mr ibv_dereg_mr ibv_dereg_mr)
	standins ofed
	as_library libuct_ib.so.0
	assert_status 0 under odp STANDIN_NIC=odp "${steps[@]}"
	assert_nic 'map([.call, .path, .access]) | [length, unique[]]' '[3,["ibv_exp_reg_mr","odp",79]]'
	assert_rewrites 'ibv_reg_mr odp applied' 'ibv_exp_reg_mr odp '{applied,'declined already-so'}
	assert_report '.totals | [.registrations, .live]' '[3,0]'

	assert_status 0 under pin STANDIN_NIC=odp "${steps[@]}"
	assert_nic 'map(.path) | unique' '["host-pinned"]'
	assert_status 0 under no-odp STANDIN_NIC=odp "${steps[@]}"
	assert_grep '^caps ok odp=0x0 rc=0x0' stdout
	declines device-lacks-odp '' alloc=host ibv_reg_mr
}

test_pin_takes_odp_off() {
	assert_status 0 under pin STANDIN_NIC=odp client alloc=host ibv_reg_mr:access={0x47,7} \
		ibv_reg_mr:addr=0:length=-1:access=0x47 alloc=noaccess ibv_reg_mr:access=0x47
	assert_rewrites 'ibv_reg_mr pin '{applied,'declined already-so','declined implicit-odp','failed refused'}
	assert_nic 'map(select(.errno | not).path)' '["host-pinned","host-pinned","odp","odp"]'
}

test_ordering_is_set_and_cleared() {
	assert_status 0 under relaxed-ordering client alloc=host ibv_reg_mr{,_iova,_iova2,_ex} \
		alloc=cuda export ibv_reg_dmabuf_mr mlx5dv_reg_dmabuf_mr
	assert_nic 'map(.access) | [length, unique[]]' "[6,$((0x100007))]"
	assert_status 0 under strict-ordering client alloc=host ibv_reg_mr{_iova2,_ex}:access=0x100007 \
		alloc=cuda export ibv_reg_dmabuf_mr:access=0x100007
	assert_nic 'map(.access)' '[7,7,7]'
}

test_regions_that_are_strict_on_purpose_stay_so() {
	local library
	for library in libnccl.so.2:nccl libnccl-net.so:nccl libuct_ib.so.0:ucx nvshmem_transport_ibrc.so:nvshmem; do
		as_library "${library%:*}"
		assert_status 0 under relaxed-ordering client alloc=host "via=./${library%:*}" ibv_reg_mr
		assert_rewrites "ibv_reg_mr relaxed-ordering declined ${library#*:}-ordering"
		assert_nic 'map(.access)' '[7]'
	done
	assert_status 0 under relaxed-ordering client alloc=host via=./libnccl.so.2 ibv_reg_mr
	"$MRTRACE" report "$TRACE" >report.txt
	assert_grep NCCL_IB_PCI_RELAXED_ORDERING report.txt

	# Without a name to go by, as when NCCL is linked statically.
	assert_status 0 under relaxed-ordering client alloc=host peermem ibv_reg_mr
	assert_rewrites 'ibv_reg_mr relaxed-ordering declined linked-ordering'
	assert_status 0 under relaxed-ordering client alloc=host ibv_reg_mr_iova2:access={0x100007,7}
	assert_rewrites 'ibv_reg_mr_iova2 relaxed-ordering declined '{already-so,mixed-ordering}
}

test_changes_combine_and_are_given_up_one_by_one() {
	assert_status 0 under 'relaxed-ordering; odp; dmabuf' STANDIN_NIC=odp client alloc=host ibv_reg_mr \
		alloc=cuda ibv_reg_mr
	assert_nic 'map([.path, .access])' "[[\"odp\",$((0x100047))],[\"dmabuf\",$((0x100007))]]"
	assert_status 0 under 'dmabuf; relaxed-ordering' 'STANDIN_NIC=peermem no-dmabuf' client alloc=cuda ibv_reg_mr
	assert_nic 'last | [.path, .access]' "[\"peermem\",$((0x100007))]"
}
