# shellcheck shell=bash
# The no-* actions, asked in the order in which NCCL, UCX and MSCCL++ ask.
# shellcheck source=tests/policy/policy.bash
source "$TESTS/policy/policy.bash"
standins verbs mlx5 cuda gdrapi peermem
PRELOAD+=:libpeermem.so

QUESTIONS=(attribute=124 attribute=116 probe probe=ucx peermem probe=mlx5 data-direct caps probe=odp
	gdr_open)

# assert_answers RULES ANSWER...: these answers, and no others, differ from the system's own.
assert_answers() {
	local program
	for program in client client-linked 'client bind=dlsym'; do
		# shellcheck disable=SC2086 # the program may come with a step
		ask '' $program >honest && ask "$1" $program >told
		printf '%s\n' "${@:2}" >expected
		# A program that is linked to the driver asks it directly.
		[[ $program != client-linked ]] || sed -i /^attribute/d expected
		assert_eq "$(diff honest told | sed -n 's/^> //p')" "$(<expected)"
	done
}

ask() {
	under "$1" 'STANDIN_NIC=peermem odp data-direct' "${@:2}" "${QUESTIONS[@]}" || true
}

test_no_dmabuf() {
	assert_answers no-dmabuf 'attribute ok 0' 'probe ok EOPNOTSUPP'{,,}
}

test_mscclpp_finds_no_dmabuf_function() {
	local steps=(bind=dlsym has=ibv_reg_dmabuf_mr)
	cp "$PROGRAMS/client" mscclpp
	under no-dmabuf client "${steps[@]}" >honest
	under no-odp ./mscclpp "${steps[@]}" | diff honest -
	MRTRACE_DRY_RUN=1 under no-dmabuf ./mscclpp "${steps[@]}" | diff honest -
	assert_grep 'ibv_reg_dmabuf_mr yes' honest
	under no-dmabuf ./mscclpp "${steps[@]}" >told
	assert_grep 'ibv_reg_dmabuf_mr no' told
	assert_calls 'map([.call, .rewrite.outcome]) | unique' '[["dlsym","applied"]]'
}

test_no_gpudirect() {
	assert_answers no-gpudirect 'attribute ok 0' 'probe ok EOPNOTSUPP'{,} 'peermem ok no' 'probe ok EOPNOTSUPP'
}

test_no_gdrcopy() {
	assert_answers no-gdrcopy 'gdr_open ENODEV'
}

test_no_data_direct() {
	assert_answers no-data-direct 'probe ok EOPNOTSUPP' 'data-direct ok ENODEV'
}

test_no_odp() {
	assert_answers no-odp 'caps ok odp=0x0 rc=0x0' 'probe ok EOPNOTSUPP'
}

test_no_other_action_touches_a_probe() {
	assert_answers 'fail:errno=EIO:call=*; delay:time=1min:call=*; rescue; peermem; pin; strict-ordering'
}

test_a_denial_is_no_failure() {
	ask 'no-gpudirect; no-gdrcopy; no-data-direct; no-odp' client >told 2>stderr
	assert_eq "$(<stderr)" ''
	assert_report '[.totals.failures, (.findings | map(select(.severity != "info")))]' '[0,[]]'
	assert_calls 'map(.rewrite.outcome) | unique' '["applied"]'
	"$MRTRACE" log "$TRACE" >log.txt
	assert_grep 'access\(nvidia-peermem\) = ENOENT' log.txt
}

test_a_dry_run_denies_nothing() {
	ask '' client >honest
	MRTRACE_DRY_RUN=1 ask 'no-gpudirect; no-gdrcopy; no-data-direct; no-odp' client >told
	diff honest told
	assert_calls 'map(.rewrite.outcome // empty) | unique' '["dry-run"]'
}

test_one_device_can_be_denied() {
	assert_status 0 under 'no-dmabuf:dev=mlx5_1; no-odp:dev=mlx5_0' 'STANDIN_NIC=devices=2 odp' client \
		quiet device=0 probe caps device=1 probe caps
	assert_calls 'map(select(.rewrite) | [.device, .rewrite.action])' \
		'[["mlx5_0","no-odp"],["mlx5_1","no-dmabuf"]]'
}

# MSCCL++ and NCCL's GDAKI try Data Direct without asking, and then an ordinary dma-buf.
test_data_direct_is_refused_to_those_who_do_not_ask() {
	assert_status 1 under no-data-direct STANDIN_NIC=data-direct STANDIN_GPU=pcie client alloc=cuda \
		export:flags=1 mlx5dv_reg_dmabuf_mr:flags=1 close export ibv_reg_dmabuf_mr
	assert_grep '^mlx5dv_reg_dmabuf_mr EOPNOTSUPP' stdout
	assert_nic 'map([.path, .errno])' '[["dmabuf",null]]'
	assert_report '.findings | map(select(.severity != "info"))' '[]'
}

# The shim's own questions get the truth.
test_a_denial_does_not_stop_an_upgrade() {
	assert_status 0 under 'no-dmabuf; dmabuf; no-odp; odp' STANDIN_NIC=odp client probe caps \
		alloc=cuda ibv_reg_mr alloc=host ibv_reg_mr
	assert_nic 'map(.path)' '["dmabuf","odp"]'
}

test_other_files_are_looked_for_as_ever() {
	touch here
	assert_status 0 under no-gpudirect "$BASH" -c 'test -r here && ! test -r gone && ls here'
	[[ ! -e $TRACE ]] || fail "a process that asked nothing wrote a trace"
}
