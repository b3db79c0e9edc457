# shellcheck shell=bash
# rescue, on the stand-ins.
# shellcheck source=tests/policy/exports.bash
source "$TESTS/policy/exports.bash"
standins verbs cuda

test_leaves_working_calls_alone() {
	assert_status 0 under rescue 'STANDIN_NIC=peermem odp' client alloc=host ibv_reg_mr alloc=cuda ibv_reg_mr
	assert_nic 'map(.path)' '["host-pinned","peermem"]'
	assert_rewrites 'ibv_reg_mr rescue declined call-worked'{,}
}

test_exports_gpu_memory() {
	upgrades_every_kind rescue
	assert_report '[.totals.failures, (.findings | map(select(.severity == "error")))]' '[0,[]]'
	declines_managed_memory
}

test_exports_a_wrong_range_afresh() {
	rescues_a_short_descriptor
	assert_nic 'last | .addr == .iova' true
}

# The kernel would not hold root to the limit, so the shim would not blame it.
LIMITED=()
((EUID)) || LIMITED=(setpriv --bounding-set=-ipc_lock)

limit_memlock() {
	ulimit -S -l 64
	ulimit -H -l 2048 || skip "the hard memlock limit is below 2 MiB"
}

test_raises_memlock_and_then_uses_odp() {
	limit_memlock
	assert_status 0 under rescue 'STANDIN_NIC=memlock odp' "${LIMITED[@]}" client \
		alloc=host ibv_reg_mr{,} alloc=host:size=4M ibv_reg_mr
	assert_rewrites 'ibv_reg_mr rescue '{'applied raised-memlock','declined call-worked','applied as-odp'}
	assert_nic 'map(select(.errno | not) | [.path, .access % 64])' '[["host-pinned",7],["host-pinned",7],["odp",7]]'

	assert_status 1 under rescue STANDIN_NIC=memlock "${LIMITED[@]}" client alloc=host:size=4M ibv_reg_mr
	assert_output 'ibv_reg_mr ENOMEM'
	assert_rewrites 'ibv_reg_mr rescue declined device-lacks-odp'
	assert_report '.findings | map(select(.severity == "error").id)' '["memlock-limit"]'

	assert_status 1 under 'rescue; pin' 'STANDIN_NIC=memlock odp' "${LIMITED[@]}" client alloc=host:size=4M ibv_reg_mr
	assert_rewrites 'ibv_reg_mr rescue declined overruled'
}

test_threads_that_fail_together_are_all_rescued() {
	limit_memlock
	assert_status 0 under rescue STANDIN_NIC=memlock "${LIMITED[@]}" client device=0 alloc=host:size=128K thread=8 ibv_reg_mr
}

test_queues_can_be_rescued_by_name() {
	local steps=(STANDIN_NIC=memlock "${LIMITED[@]}" client ibv_create_cq:entries=4096)
	limit_memlock
	assert_status 1 under rescue "${steps[@]}"
	assert_status 0 under 'rescue:call=ibv_create_*' "${steps[@]}"
	assert_rewrites 'ibv_create_cq rescue applied raised-memlock'
}

test_the_policy_proposed_for_a_queue_rescues_it() {
	local call steps
	limit_memlock
	for call in ibv_create_{cq,qp,srq}; do
		steps=(STANDIN_NIC=memlock "${LIMITED[@]}" client "$call:entries=2048")
		assert_status 1 under '' "${steps[@]}"
		assert_status 0 under "$(report '.findings[] | select(.id == "memlock-limit").policy')" "${steps[@]}"
	done
}

test_never_changes_the_access() {
	assert_status 1 under rescue STANDIN_NIC=odp client alloc=readonly ibv_reg_mr alloc=host \
		ibv_reg_mr:access=2 free ibv_reg_mr
	assert_output 'ibv_reg_mr '{EFAULT,EINVAL} 'free ok' 'ibv_reg_mr EFAULT'
	assert_nic length 3
	assert_rewrites 'ibv_reg_mr rescue declined no-alternative'{,,}
}

test_does_not_undo_an_injected_failure() {
	assert_status 1 under 'rescue; fail:errno=EFAULT' client alloc=cuda ibv_reg_mr
	assert_nic length 0
}

test_a_dry_run_rescues_nothing() {
	limit_memlock
	assert_status 1 under rescue MRTRACE_DRY_RUN=1 STANDIN_NIC=memlock "${LIMITED[@]}" client alloc=host ibv_reg_mr{,} \
		alloc=cuda ibv_reg_mr
	assert_output 'ibv_reg_mr '{ENOMEM,ENOMEM,EFAULT}
	assert_rewrites 'ibv_reg_mr rescue dry-run '{raised-memlock,raised-memlock,as-dmabuf}
}
