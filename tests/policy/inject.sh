# shellcheck shell=bash
# fail and delay, and through them the conditions.
# shellcheck source=tests/policy/policy.bash
source "$TESTS/policy/policy.bash"
standins verbs mlx5 cuda gdrapi

test_each_call_fails_in_its_own_convention() {
	local call calls=(ibv_reg_mr{,_iova,_iova2,_ex} ibv_reg_dmabuf_mr mlx5dv_reg_dmabuf_mr
		mlx5dv_devx_umem_reg{,_ex} ibv_alloc_null_mr ibv_reg_dm_mr gdr_pin_buffer{,_v2})
	assert_status 1 under fail:errno=EIO STANDIN_NIC=peermem client alloc=cuda export quiet "${calls[@]}"
	assert_output 'export ok size=1048576' "${calls[@]/%/ EIO}"
	assert_eq "$(<standin.log)" ''

	for call in ibv_rereg_mr ibv_dereg_mr ibv_advise_mr gdr_map gdr_unpin_buffer ibv_create_{cq,qp,srq}{,_ex}; do
		assert_status 1 under "fail:errno=EBUSY:call=$call" 'STANDIN_NIC=peermem odp' client quiet \
			alloc=cuda ibv_reg_mr gdr_pin_buffer "$call"
		assert_output "$call EBUSY"
		assert_report '[.totals.live, (.findings | map(select(.severity != "info")))]' '[2,[]]'
	done
	assert_status 1 under 'fail:errno=ENOMEM:call=cuMemGet*' client alloc=cuda export
	assert_output 'export CUDA_ERROR_OUT_OF_MEMORY'
}

test_an_injected_failure_is_not_blamed_on_the_system() {
	ulimit -l 64
	assert_status 1 under fail:errno=ENOMEM client alloc=host ibv_reg_mr
	refute_grep 'memlock|ulimit' stderr
	assert_report '.findings | map(.id)' '["injected-failure"]'
}

# fails_at CONDITIONS POSITIONS [VAR=VALUE]...: which of six different registrations fail.
fails_at() {
	under "fail:errno=EIO:$1" 'STANDIN_NIC=peermem devices=2' "${@:3}" client alloc=host \
		ibv_reg_mr:length=4K ibv_reg_mr_iova2 via=./libucp.so.0 ibv_reg_mr_ex end alloc=vmm \
		ibv_reg_mr device=1 alloc=cuda ibv_reg_mr gdr_pin_buffer >stdout 2>stderr || true
	assert_eq "$(awk '/^(ibv_reg|gdr_pin)/ && ++n && /EIO/ { print n }' stdout | xargs)" "$2"
}

test_conditions() {
	as_library libucp.so.0
	fails_at nth=3 3
	fails_at nth=2-4 '2 3 4'
	fails_at mem=cuda:nth=2+ '5 6'
	fails_at mem=cuda-vmm 4
	fails_at call=ibv_reg_mr '1 2 4 5'
	fails_at max=4K 1
	fails_at min=1MiB:max=1m:mem=HOST '2 3'
	fails_at 'dev=*_1' 5
	fails_at lib=libucp 3
	fails_at lib=client:nth=6 6
	fails_at rank=1:nth=1 1 RANK=1 WORLD_SIZE=2
	fails_at rank=1:nth=1 '' RANK=0 WORLD_SIZE=2
	fails_at rank=0 ''
	fails_at "host=$(uname -n):nth=1" 1
	fails_at host=elsewhere.invalid ''
}

test_nth_is_exact_across_threads_and_starts_again_in_a_child() {
	assert_status 1 under fail:errno=EIO:nth=101-150 client quiet device=0 alloc=host:size=4K \
		thread=4 repeat=100 ibv_reg_mr end end fork repeat=101 ibv_reg_mr
	assert_calls 'group_by(.pid) | map(map(select(.errno)) | length) | sort' '[1,50]'
}

test_delay_waits_and_is_not_called_slow() {
	assert_status 0 under 'delay:time=150ms:nth=2; delay:time=150ms:nth=2' client alloc=host ibv_reg_mr{,}
	assert_calls '.[1].duration_ns >= 300e6'
	assert_rewrites 'ibv_reg_mr delay applied'
	assert_report '.findings | map(select(.severity != "info"))' '[]'
}

# MSCCL++ links GDRCopy, and pins with FORCE_PCIE where it can.
test_gdrcopy_as_mscclpp_drives_it() {
	local steps=(STANDIN_GDR=pcie client-linked quiet alloc=cuda gdr_open gdr_pin_buffer_v2:flags=1 gdr_map
		gdr_unmap gdr_unpin_buffer gdr_pin_buffer_v2:flags=1 gdr_close)
	assert_status 0 under 'dmabuf; odp; relaxed-ordering; rescue' "${steps[@]}"
	assert_calls 'map(.rewrites[].outcome) | [length, unique[]]' '[8,"declined"]'
	assert_status 1 under fail:errno=ENOMEM:nth=2 "${steps[@]}"
	assert_output 'gdr_pin_buffer_v2 ENOMEM'
	assert_eq "$(grep -c gdr_pin_buffer_v2 standin.log)" 1
}

has_a_call() {
	[[ $(calls length 2>/dev/null) == 1 ]]
}

test_a_rule_is_not_called_unmatched_while_it_delays_a_call() {
	under delay:time=5min client alloc=host ibv_reg_mr &
	await has_a_call
	kill -KILL "$(calls '.[0].pid')"
	wait
	assert_status 0 "$MRTRACE" report "$TRACE"
	assert_grep 'may have acted on 1 call in flight' stdout
	refute_grep 'never matched' stdout
}
