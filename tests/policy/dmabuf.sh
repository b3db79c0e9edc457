# shellcheck shell=bash
# dmabuf and peermem, on the stand-ins. tests/gpu/policy.sh has the real driver.
# shellcheck source=tests/policy/exports.bash
source "$TESTS/policy/exports.bash"
standins verbs mlx5 cuda

test_upgrades_every_kind() {
	upgrades_every_kind dmabuf
	upgrades_beside_freed_memory
}

test_leaves_the_context_as_it_was() {
	leaves_the_context_as_it_was
}

test_declines_managed_memory() {
	declines_managed_memory
}

test_the_descriptor_stands_for_the_memory_asked_for() {
	assert_status 0 under dmabuf STANDIN_GPU=gpus=2 client alloc=cuda:gpu=1 address:offset=5000 \
		ibv_reg_mr{,_iova,_iova2,_ex}:offset=5000 ibv_reg_mr_iova2:offset=5000:iova=904
	assert_nic 'map([.path, .addr]) | unique' "[[\"dmabuf\",\"$(sed -n 's/^address ok //p' stdout)\"]]"
	assert_nic 'map(.iova == .addr), last.iova' $'[true,true,true,true,false]\n"0x388"'
}

test_says_why_it_declines() {
	assert_status 1 under dmabuf STANDIN_NIC=peermem client alloc=host ibv_reg_mr alloc=cuda \
		ibv_reg_mr:access=0x17 ibv_reg_mr_iova:iova=1 mlx5dv_devx_umem_reg export ibv_reg_dmabuf_mr
	assert_rewrites 'ibv_reg_mr dmabuf declined '{not-gpu-memory,dmabuf-access} \
		'ibv_reg_mr_iova dmabuf declined dmabuf-iova' \
		'mlx5dv_devx_umem_reg dmabuf declined other-call' \
		'ibv_reg_dmabuf_mr dmabuf declined already-so'
}

test_falls_back_to_the_original_call() {
	local steps=(client alloc=cuda ibv_reg_mr ibv_rereg_mr ibv_dereg_mr)
	assert_status 0 under dmabuf 'STANDIN_NIC=peermem no-dmabuf' "${steps[@]}"
	assert_rewrites 'ibv_reg_mr dmabuf failed nic-lacks-dmabuf'
	assert_calls '.[0].path' peermem
	assert_status 0 under dmabuf STANDIN_NIC=peermem STANDIN_GPU=no-dmabuf "${steps[@]}"
	assert_rewrites 'ibv_reg_mr dmabuf declined gpu-lacks-dmabuf'
	standins verbs-old
	assert_status 0 under dmabuf STANDIN_NIC=peermem "${steps[@]}"
	assert_rewrites 'ibv_reg_mr dmabuf declined library-too-old'
}

test_the_program_sees_the_original_errno() {
	assert_status 1 under dmabuf STANDIN_NIC=no-dmabuf client alloc=cuda ibv_reg_mr
	assert_output 'ibv_reg_mr EFAULT'
	assert_nic 'map(.errno)' '["EOPNOTSUPP","EFAULT"]'
	keeps_the_original_errno_past_the_end
}

test_reregistration_fails_cleanly_and_says_why() {
	assert_status 1 under dmabuf client alloc=cuda ibv_reg_mr ibv_rereg_mr:length=4K ibv_dereg_mr
	assert_output 'ibv_reg_mr ok addr=buffer+0 length=1048576' 'ibv_rereg_mr EINVAL' 'ibv_dereg_mr ok'
	assert_rewrites 'ibv_reg_mr dmabuf applied' 'ibv_rereg_mr dmabuf failed rereg-dmabuf'
	assert_grep 'ibv_rereg_mr.*dma-buf' stderr
	assert_report '.totals.live' 0
}

test_many_threads_leak_nothing() {
	assert_status 0 under dmabuf client alloc=cuda ibv_reg_mr fds \
		thread=8 repeat=200 ibv_reg_mr:offset=100 ibv_dereg_mr end end fds
	assert_eq "$(grep '^fds' stdout | uniq | wc -l)" 1
	assert_eq "$(grep -c '^ibv_reg_mr ok addr=buffer+100 ' stdout)" 1600
	assert_report '.totals | [.registrations, .failures, .live]' '[1601,0,1]'
}

# says_peermem ANSWER "OUTCOME REASON" RULES [VAR=VALUE]...: asked once a device is open, as NCCL does.
says_peermem() {
	assert_status 0 under "${@:3}" client alloc=cuda device=0 peermem
	assert_grep "^peermem ok $1$" stdout
	assert_calls 'map(.rewrite | "\(.outcome) \(.reason)") | unique[]' "$2"
}

test_says_peermem_only_where_every_pointer_will_work() {
	local partial
	says_peermem yes 'applied said-peermem' dmabuf
	says_peermem yes 'applied said-peermem' dmabuf:mem=cuda:rank=2 RANK=2 WORLD_SIZE=4
	for partial in min=1M max=1G mem=cuda-vmm nth=2+ lib=libnccl dev=mlx5_0 call=ibv_reg_mr; do
		says_peermem no 'declined partial-rule' "dmabuf:$partial"
	done
	says_peermem no 'declined partial-rule' 'peermem:min=1M; dmabuf'
	says_peermem no 'declined dmabuf-unproven' dmabuf STANDIN_NIC=no-dmabuf
	says_peermem no 'declined gpu-lacks-dmabuf' dmabuf STANDIN_GPU=no-dmabuf
	says_peermem no 'dry-run said-peermem' dmabuf MRTRACE_DRY_RUN=1
	assert_status 0 under dmabuf client device=0 peermem
	assert_grep '^peermem ok no' stdout
}

test_peermem_is_the_reverse() {
	goes_back_to_peermem
	assert_status 0 under peermem client alloc=cuda export ibv_reg_dmabuf_mr
	assert_rewrites 'ibv_reg_dmabuf_mr peermem failed no-peermem'
	assert_status 0 under peermem 'STANDIN_NIC=peermem data-direct' client alloc=cuda export \
		mlx5dv_reg_dmabuf_mr:flags=1
	assert_rewrites 'mlx5dv_reg_dmabuf_mr peermem declined data-direct'
}
