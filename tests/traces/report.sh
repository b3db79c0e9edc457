# shellcheck shell=bash
# `mrtrace report` as text and JSON.

text() {
	"$MRTRACE" report "$@" "$TRACE"
}

# on_terminal COLUMNS [VAR=VALUE]...: the text report as a terminal gets it.
on_terminal() {
	env -u COLUMNS -u NO_COLOR TERM=xterm "${@:2}" \
		script -qec "stty cols $1; mrtrace report trace" /dev/null </dev/null | tr -d '\r'
}

test_the_first_screen_has_the_answer_and_the_fix() {
	make-trace "$TRACE" ranks=512 calls=8 gpu=1 failing=77
	COLUMNS=80 text | sed -n 1,24p >screen
	assert_grep '512 of 512 ranks on 64 hosts' screen
	assert_grep 'GPU memory went through dma-buf' screen
	assert_grep '^error +\[memlock-limit\] rank 77' screen
	assert_grep 'ulimit' screen
}

test_alike_ranks_collapse_and_odd_ones_are_named() {
	make-trace "$TRACE" ranks=64 calls=10 missing=5 killed=9
	text >report.txt
	assert_eq "$(grep -c 'host pinned' report.txt)" 2
	assert_grep '^ranks 0-4,6-8,10-63 +host pinned +mlx5_0 +620 ' report.txt
	assert_grep 'Only host memory' report.txt
	assert_grep 'No trace of rank 5' report.txt
	assert_grep 'rank 9: no exit recorded' report.txt
	assert_report '[.missing_ranks, .traced_ranks, .in_flight, (.groups | map(.process_count))]' \
		'[[5],63,1,[62,1]]'
}

test_a_killed_process_is_told_from_a_running_one() {
	standins verbs
	traced client alloc=host ibv_reg_mr hang >out &
	await grep -q 'ibv_reg_mr ok' out
	assert_report '.processes[].state' running
	kill -KILL "$(calls '.[0].pid')"
	wait
	assert_report '.processes[].state' cut-off
	text >report.txt
	assert_grep 'killed' report.txt
}

test_a_process_in_a_container_is_seen_to_run() {
	local container=(unshare --map-root-user --pid --mount-proc --kill-child)
	"${container[@]}" true || skip "no pid namespace can be made here"
	[[ ! $EMULATOR ]] || skip "the emulator cannot be started through unshare"
	standins verbs
	traced "${container[@]}" client alloc=host ibv_reg_mr await=go >out &
	await grep -q 'ibv_reg_mr ok' out
	assert_report '.processes[] | [.pid, .state]' '[1,"running"]'
	touch go
	wait
}

# shellcheck disable=SC2016 # the variables are jq's
test_totals_equal_the_sums_over_the_log() {
	make-trace "$TRACE" ranks=5 calls=60 gpu=1 failing=2
	assert_report '.totals | [.registrations, .failures, .deregistrations, .bytes, .register_ns]' "$(calls '
		map(select(.call != "ibv_dereg_mr")) as $tried | ($tried | map(select(.errno | not))) as $made |
		[($made | length), 1, length - ($tried | length), ($made | map(.length) | add),
			($tried | map(.duration_ns) | add)]')"
	assert_report '[.processes, .paths, .groups, .sites | map(.totals.bytes) | add] + [.totals.bytes] |
		unique | length' 1
}

test_rules_are_accounted_for() {
	standins verbs
	traced MRTRACE_POLICY='relaxed-ordering; odp; fail:errno=EIO:min=1T' client alloc=host ibv_reg_mr ibv_reg_mr
	text >report.txt
	assert_grep '^1 +relaxed-ordering +2 +applied' report.txt
	assert_grep '^2 +odp +2 +declined: .*on-demand paging' report.txt
	assert_grep '^3 +fail:.* 0 +never matched' report.txt
	assert_report '.rules | map(.matches)' '[2,2,0]'
}

test_fail_on_is_a_gate() {
	local gate
	make-trace "$TRACE" calls=4 failing=0
	make-trace healthy calls=4
	for gate in error warning INFO memlock-limit 'leak, Memlock-Limit'; do
		assert_status 1 text --fail-on "$gate"
		assert_grep '^Job' stdout
		assert_status 0 "$MRTRACE" report --fail-on "$gate" healthy
	done
	assert_status 0 text --fail-on leak
	assert_status 1 text --fail-on error --fail-on leak --format json
	for gate in fatal '' none acs-iommu; do
		assert_status 2 text --fail-on "$gate"
	done
}

test_long_tables_are_cut_unless_all_is_asked_for() {
	make-trace "$TRACE" calls=60 stacks=25
	text >report.txt
	assert_grep 'and 15 more sites' report.txt
	assert_eq "$(text --all | grep 'exchange < main' | grep -o 'nccl.*' | sort -u | wc -l)" 25
}

test_colour_and_width_follow_the_terminal() {
	needs script
	make-trace "$TRACE" ranks=40 calls=8 gpu=1 failing=7 missing=3 killed=20 \
		"function=$(printf 'long_%.0s' {1..8})"
	text >piped
	refute_grep $'\e' piped
	on_terminal 100 >coloured
	assert_grep $'\e\\[1;31merror' coloured
	for width in 50 60 80; do
		on_terminal "$width" NO_COLOR=1 >plain
		refute_grep $'\e' plain
		refute_grep "^.{$((width + 1))}" plain
	done
}

test_tables_are_the_same_without_a_locale() {
	make-trace "$TRACE" calls=4 function=échange
	text >expected
	assert_grep échange expected
	LC_ALL=C timeout 60 "$MRTRACE" report "$TRACE" | diff expected -
}

test_hostile_text_stays_text() {
	local hostile=$'=1+1,"\e[2J\xff\n<b>\\' command
	make-trace "$TRACE" calls=4 failing=0 "command=$hostile" "function=$hostile" "host=$hostile" \
		"program=/$hostile" "run=$hostile"
	for command in 'log --stacks' 'log --key 0x100' 'log --format jsonl' 'log --format csv --stacks' \
		report 'report --format json' archive; do
		# shellcheck disable=SC2086 # the words are a command and its options
		"$MRTRACE" $command "$TRACE" >output 2>&1
		iconv -f UTF-8 -t UTF-8 output >/dev/null
		assert_grep 'x1b\[2J' output
		refute_grep $'\e|^<b>|,"?=1|x5c' output
	done
	COLUMNS=60 text >output
	refute_grep $'\e|x5c' output
	assert_eq "$(report .command)" "=1+1,\"\\x1b[2J\\xff\\x0a<b>\\"
	assert_eq "$(calls '.[0].stack[1].function')" "$(report .command)"
}
