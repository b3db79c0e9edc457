# shellcheck shell=bash
# Policies as users write them: the command, files, mistakes and dry runs.
# shellcheck source=tests/policy/policy.bash
source "$TESTS/policy/policy.bash"
standins verbs cuda

test_the_command_explains_a_policy() {
	assert_status 0 "$MRTRACE" policy 'odp:mem=host:min=16M; fail:errno=enomem:nth=3:rank=1'
	assert_grep 'Register host memory on demand' stdout
	assert_grep 'at least 16 MiB' stdout
	assert_grep 'with ENOMEM' stdout
	assert_grep 'in rank 1' stdout
}

test_the_command_names_rules_that_never_apply() {
	local rule
	for rule in {odp,pin}:mem=cuda {dmabuf,peermem}:mem=host; do
		assert_status 0 "$MRTRACE" policy "$rule"
		assert_grep 'never applies' stdout
	done
	assert_status 0 "$MRTRACE" policy 'odp; pin:mem=host; dmabuf:mem=cuda-vmm; peermem'
	refute_grep 'never applies' stdout
}

test_the_command_knows_when_peermem_is_promised() {
	local rules promise
	for rules in {,no-dmabuf,no-gpudirect,no-gpudirect:dev=mlx5_0,peermem,peermem:min=1M}';dmabuf' 'dmabuf;no-gpudirect'; do
		promise=no
		[[ $("$MRTRACE" policy "$rules") != *'is told that it is loaded'* ]] || promise=yes
		assert_status 0 under "$rules" client alloc=cuda device=0 peermem
		assert_grep "^peermem ok $promise" stdout
	done
}

test_the_manual_has_every_word_and_its_examples_are_valid() {
	local word rules page=$SOURCE/docs/policy.md
	for word in $("$MRTRACE" policy | awk -F '[ =]' '/^  / { print $3 }'); do
		assert_grep "[\`:]${word}[\`=:]" "$page"
		assert_grep "\*$word\*" "$SOURCE/docs/man/mrtrace-policy.5.scd"
	done
	sed -nE "s/.*(--policy |MRTRACE_POLICY=)('([^']*)'|([a-z][^ \`]*)).*/\3\4/p" "$page" >examples
	assert_grep rescue examples
	while read -r rules; do
		assert_status 0 "$MRTRACE" policy "$rules"
	done <examples
}

test_a_bad_policy_stops_the_tool_before_the_job() {
	assert_status 2 "$MRTRACE" policy 'odp; dmabuff:mem=cuda'
	assert_grep "'dmabuff'.*did you mean 'dmabuf'" stderr
	assert_grep '^  \^{7}$' stderr
	assert_status 2 "$MRTRACE" run --policy odp:mim=1M -- touch started
	assert_grep "did you mean 'm(in|em)'" stderr
	assert_status 2 "$MRTRACE" run --policy-file missing -- touch started
	[[ ! -e started ]] || fail "the job was started"
}

test_a_bad_policy_under_a_bare_preload_applies_no_rule() {
	local setting
	steady_clock
	for setting in 'MRTRACE_POLICY=fail:errno=EIO; odb' MRTRACE_POLICY_FILE=missing; do
		assert_status 0 under '' "$setting" client alloc=host ibv_reg_mr{,}
		assert_eq "$(wc -l <stderr)" 1
		assert_grep "^mrtrace: no rule is applied: .*(odb|missing)" stderr
		assert_report '.findings | map([.id, .severity])' '[["bad-policy","error"]]'
	done
}

test_a_file_as_people_save_it() {
	printf '\xef\xbb\xbf# for the test\r\n\r\n  FAIL : Errno = eio :NTH= 2  # the second\r\n\todp\r\n' >rules
	assert_status 1 under '' MRTRACE_POLICY_FILE=rules client alloc=host ibv_reg_mr{,}
	assert_rewrites 'ibv_reg_mr odp declined device-lacks-odp' 'ibv_reg_mr fail applied'
	rm -r trace
	assert_status 1 "$MRTRACE" run -o trace --policy-file rules -- env -C / client alloc=host ibv_reg_mr{,}
	assert_calls 'map(.errno)' '[null,"EIO"]'
}

test_every_policy_file_is_checked() {
	printf 'odp # no newline follows' >first
	echo pin >second
	assert_status 0 "$MRTRACE" policy -f first -f second
	assert_eq "$(grep ^Rule stdout)" $'Rule 1: odp\nRule 2: pin'
}

test_of_two_opposites_the_first_wins() {
	assert_status 0 under 'pin:max=4K; odp' STANDIN_NIC=odp client alloc=host ibv_reg_mr:length=4K ibv_reg_mr
	assert_nic 'map(.path)' '["host-pinned","odp"]'
}

test_the_report_names_what_was_done_and_what_never_matched() {
	assert_status 0 under 'dmabuf:mem=cuda; odp:min=1G' client alloc=cuda ibv_reg_mr
	assert_report '.findings | map(select(.id == "unmatched-rule").summary | test("odp:min=1G"))' '[true]'
	"$MRTRACE" report "$TRACE" >report.txt
	assert_grep 'dmabuf:mem=cuda' report.txt
	"$MRTRACE" log "$TRACE" >log.txt
	assert_grep 'dmabuf.*applied' log.txt
}

test_a_dry_run_changes_nothing() {
	local rule steps=('STANDIN_NIC=odp peermem' client alloc=host ibv_reg_mr ibv_reg_mr_iova2:access=0x100047
		alloc=cuda ibv_reg_mr export ibv_reg_dmabuf_mr)
	local reached='map([.call, .path, .access])'
	assert_status 0 under '' "${steps[@]}"
	jq -cs "$reached" standin.log >honest
	for rule in dmabuf peermem odp pin {relaxed,strict}-ordering no-dmabuf fail:errno=EIO delay:time=1h; do
		assert_status 0 under "$rule" MRTRACE_DRY_RUN=1 "${steps[@]}"
		assert_nic "$reached" "$(<honest)"
		assert_calls 'map(.rewrite.outcome // empty) | unique - ["declined"]' '["dry-run"]'
	done
}

test_a_misspelt_variable_is_named_and_lets_no_rule_loose() {
	assert_status 0 under fail:errno=EIO MRTRACE_DRYRUN=1 client alloc=host ibv_reg_mr
	assert_grep '^mrtrace: MRTRACE_DRYRUN .* MRTRACE_DRY_RUN\? \(this is a dry run\)' stderr
	assert_rewrites 'ibv_reg_mr fail dry-run'
	assert_status 0 traced MTRACE_POLICY=odp client alloc=host ibv_reg_mr
	assert_grep '^mrtrace: MTRACE_POLICY .* MRTRACE_POLICY\? \(it is ignored\)' stderr
	assert_status 0 traced MRTRACE_HOME=/opt client alloc=host ibv_reg_mr
	refute_grep . stderr
}

test_a_file_in_place_of_rules_is_pointed_out() {
	echo odp >site.policy
	assert_status 2 "$MRTRACE" policy site.policy
	assert_grep 'give it with --policy-file' stderr
}

test_a_dry_run_without_rules_says_so() {
	assert_status 0 under '' MRTRACE_DRY_RUN=1 client alloc=host ibv_reg_mr
	assert_report .notes '["This was a dry run, but there was no rule to try."]'
	assert_status 0 under odp MRTRACE_DRY_RUN=1 client alloc=host ibv_reg_mr
	assert_report .notes '["This was a dry run: the policy changed nothing."]'
}
