# shellcheck shell=bash
# `mrtrace log`: its formats, filters, --key and --follow.

log() {
	"$MRTRACE" log "$@" "$TRACE"
}

# count OPTION...: how many calls pass.
count() {
	log --format jsonl "$@" | wc -l
}

test_text_reads_like_strace() {
	standins verbs cuda
	assert_status 1 traced client alloc=host:size=64M ibv_reg_mr:access=5 ibv_dereg_mr \
		alloc=cuda ibv_reg_mr probe
	log >lines
	assert_eq "$(wc -l <lines)" 4
	assert_grep '^[0-9:.]{15} \[.+:[0-9]+\] ibv_reg_mr\(mlx5_0, 0x[0-9a-f]+, 64 MiB, LOCAL_WRITE\|REMOTE_READ\) = lkey 0x100 rkey 0x[0-9a-f]+ \[host pinned\] <[0-9.]+ [nmu]?s>$' lines
	assert_grep 'ibv_dereg_mr\(mlx5_0, 0x[0-9a-f]+, 64 MiB, lkey=0x100\) = 0 ' lines
	assert_grep ' = EFAULT \(no-peermem\) \[cuda' lines
	assert_grep 'ibv_reg_dmabuf_mr\(.*fd=-1\) = EBADF \[probe' lines
}

test_rewrites_are_shown() {
	standins verbs cuda
	traced MRTRACE_POLICY='dmabuf;odp' client alloc=cuda ibv_reg_mr
	log >lines
	assert_grep '\{dmabuf applied as ibv_reg_dmabuf_mr\} \{odp declined: ' lines
	assert_calls '.[0] | [.rewrite.action, .rewrite.outcome, (.rewrites | map(.rule))]' \
		'["dmabuf","applied",[1,2]]'
}

test_formats_agree() {
	make-trace "$TRACE" ranks=3 calls=40 gpu=1 failing=1 killed=2
	assert_eq "$(log | wc -l) $(count)" '122 122'
	log --format csv --stacks | python3 -c '
import csv, sys
for row in csv.DictReader(sys.stdin):
	print(row["call"], row["addr"], row["errno"] or None, row["stack"].count(" < ") + 1)' >from-csv
	diff from-csv <(calls '.[] | "\(.call) \(.addr) \(.errno // "None") \(.stack | length)"')
	assert_calls 'last | [.rank, .duration_ns]' '[2,null]'
	assert_eq "$(log --stacks | grep -c '^    exchange in train$')" 77
}

test_filters() {
	make-trace "$TRACE" ranks=4 calls=20 live=0 gpu=1 failing=1 killed=2
	assert_eq "$(count --failed)" 2
	assert_eq "$(count --rank 0) $(count --rank 0,3) $(count --rank '0, 2+') $(count --rank 1-2 --rank 3)" \
		'20 40 61 62'
	assert_eq "$(count --call ibv_dereg_mr) $(count --call ' IBV_REG*') $(count --call ibv_reg_mr)" \
		'40 42 21'
	assert_eq "$(count --device 'mlx5_*') $(count --device mlx5_1)" '82 0'
	assert_eq "$(count --address 0x7f000004ffff) $(count --address 7F0000050000)" '8 0'
	assert_eq "$(count --key 0x200) $(count --key 512) $(count --key 00000200 --rank 1)" '8 8 2'
}

test_bad_options_are_refused() {
	local option
	make-trace "$TRACE"
	for option in --rank=x --rank=3-1 --rank=-1 --rank=1+2 --rank= --call=ibv_reg_rm --address=zz \
		--address=-1 --key=0x100000000 --key= --format=xml --sysroot=nowhere --run=other; do
		assert_status 2 log "$option"
		assert_eq "$(<stdout)" ''
		assert_grep "${option%%=*}|no run" stderr
	done
}

test_a_key_tells_its_story() {
	standins verbs
	traced RANK=3 WORLD_SIZE=4 client alloc=host ibv_reg_mr thread ibv_dereg_mr end ibv_reg_mr
	log --key "$(calls '.[0].rkey')" >story
	assert_eq "$(grep -c '^[0-9].*ibv_' story)" 2
	assert_grep "^  registered by rank 3 \(.*thread $(calls '.[0].thread')\) .* at .*\.c:[0-9]+" story
	assert_grep "^  deregistered by rank 3 \(.*thread $(calls '.[1].thread')\) .* after it was" story
	assert_grep 'no longer registered' story
	log --key "$(calls '.[2].lkey')" >story
	assert_grep 'still registered in rank 3' story
	log --key 0xdead >story
	assert_grep 'in none of these calls' story
}

test_follow_waits_for_the_job_and_ends_with_it() {
	standins verbs
	log --follow >lines 2>stderr &
	local follower=$!
	await grep -q Waiting stderr
	traced STANDIN_NIC=hang=dereg client alloc=host ibv_reg_mr ibv_dereg_mr >/dev/null 2>&1 &
	await grep -q 'ibv_dereg_mr.*has not returned' lines
	kill -KILL "$(calls '.[0].pid')"
	wait "$follower"
	assert_eq "$(grep -oE 'ibv_\w+' lines | xargs)" 'ibv_reg_mr ibv_dereg_mr'
}

test_follow_misses_nothing_of_a_busy_job() {
	standins verbs
	log --follow --format jsonl >followed 2>stderr &
	local follower=$!
	await grep -q Waiting stderr
	traced STANDIN_LOG= client quiet alloc=host repeat=8 sleep=60ms repeat=700 ibv_reg_mr ibv_dereg_mr end end
	wait "$follower"
	log --format jsonl | cmp - followed
}

test_follow_off_a_terminal_lists_a_finished_run_and_says_so() {
	make-trace "$TRACE" run=old calls=4
	assert_status 0 log --follow
	assert_eq "$(wc -l <stdout)" 4
	assert_grep 'Run old had already ended; its last event was on 20' stderr
	assert_status 0 log
	assert_eq "$(<stderr)" ''
}

test_follow_prefers_a_run_that_goes_on_to_a_newer_one_that_has_ended() {
	standins verbs
	traced MRTRACE_RUN_ID=long STANDIN_NIC=hang=dereg client alloc=host ibv_reg_mr ibv_dereg_mr &>/dev/null &
	await grep -qs ibv_reg_mr "$STANDIN_LOG"
	traced MRTRACE_RUN_ID=short client alloc=host ibv_reg_mr_iova2
	log --follow >lines 2>stderr &
	local follower=$!
	await grep -q 'Following run long; --run short shows a newer one' stderr
	kill -KILL "$(log --run long --format jsonl | jq -s '.[0].pid')"
	wait "$follower"
	refute_grep iova2 lines
	refute_grep 'already ended' stderr
	assert_eq "$(grep -c Following stderr)" 1
}

test_a_closed_pipe_is_quiet() {
	make-trace "$TRACE" calls=20000
	{ log 2>stderr || true; } | head -n 1 >first
	(trap '' PIPE && log 2>>stderr && "$MRTRACE" report --format perfetto "$TRACE" 2>>stderr) | head -n 1 >first
	assert_eq "$(<stderr)" ''
	make-trace running calls=1 killed=0
	(trap '' PIPE && "$MRTRACE" log --follow running) | head -n 1 >first
}

test_a_full_disk_is_an_error() {
	local command status
	make-trace "$TRACE"
	for command in log report; do
		status=0
		"$MRTRACE" "$command" "$TRACE" >/dev/full 2>stderr || status=$?
		assert_eq "$status" 2
		assert_grep 'No space left' stderr
	done
}

test_an_absent_rank_or_device_is_explained() {
	make-trace "$TRACE" ranks=4 calls=4 missing=2
	assert_status 0 log --rank 5
	assert_eq "$(cat stdout stderr)" 'mrtrace log: --rank matches no rank; the trace has 0-1,3'
	assert_status 0 log --device mlx5_9
	assert_eq "$(cat stdout stderr)" 'mrtrace log: --device matches no device; the trace has mlx5_0'
	assert_status 0 log --rank 3 --device 'mlx5_*' --failed
	assert_eq "$(cat stdout stderr)" ''
}
