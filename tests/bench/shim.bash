# shellcheck shell=bash
# The rows about the shim.

# None changes a call, and the last three are decided by their last condition only.
TEN_RULES='dmabuf:mem=cuda:min=1G; odp:mem=host:min=16M; fail:errno=ENOMEM:rank=7; no-gdrcopy:rank=7;
	fail:errno=EIO:dev=mlx5_3; delay:time=1ms:host=nowhere*; fail:errno=EPERM:call=gdr_pin_buffer;
	fail:errno=EIO:min=4K:max=8K; fail:errno=EIO:lib=libnccl*; fail:errno=EIO:nth=4000000000'

bytes_in() {
	find "$1" -type f -printf '%s\n' | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# under TRACER [VAR=VALUE]... COMMAND...: against the verbs library that does nothing.
under() {
	local preload=
	case $1 in
	traced) preload=$SHIM${extra_preload:+:$extra_preload} && rm -rf "$TRACE" ;;
	textbook | empty) preload=$LIBRARIES/libbench_$1.so ;;
	esac
	env "LD_LIBRARY_PATH=$LIBRARIES:${LD_LIBRARY_PATH-}" "LD_PRELOAD=$preload" \
		"MRTRACE_DIR=$TRACE" MRTRACE_MAX_SIZE=8G "${@:2}"
}

run_command() {
	under "$1" "${command[@]}"
}

assert_traced() {
	(($(bytes_in "$TRACE") > 1 << 20)) || die "the shim recorded nothing"
}

# pair_row WHAT FACTOR [VAR=VALUE]... PROGRAM [SETTING]...
pair_row() {
	local command=("${@:3}")
	start_lttng
	in_turn run_command plain traced textbook
	assert_traced
	drain_lttng
	versus "$1" ns "$(added traced plain)" textbook "$(added textbook plain)" "$2"
}

row_pairs() {
	local threads paths frames
	for threads in 1 2; do
		for paths in 1 16 1000; do
			for frames in 10 25 60; do
				pair_row "pair: threads $threads, paths $paths, frames $frames" 4 \
					bench_pairs pairs=$((80000 / threads / (frames > 25 ? 2 : 1))) \
					"threads=$threads" "paths=$paths" "frames=$frames"
			done
		done
	done
}

row_policy() {
	# The shim says so if it cannot read the rules.
	[[ ! $(under traced "MRTRACE_POLICY=$TEN_RULES" bench_pairs pairs=1 2>&1 >/dev/null) ]] ||
		die "the ten rules were refused"
	pair_row 'pair, 16 paths, a ten-rule policy' 2 "MRTRACE_POLICY=$TEN_RULES" bench_pairs paths=16
}

row_pwrite() {
	local extra_preload=$LIBRARIES/libbench_nfs.so pairs=20000 calls
	pair_row 'pair on a file system that gets pwrite' '' bench_pairs pairs=$pairs
	under traced strace -f -c -U calls -o counts bench_pairs pairs=$pairs warm=0 >/dev/null
	calls=$(awk '$2 == "total" { print $1 }' counts)
	assert_traced
	# A pair is four records; starting a process takes some hundred calls.
	print_row 'its system calls per record' "$(printf %.1f "$(calculate "$calls / (4 * $pairs)")")" \
		'' '' 'at most 1' "$calls < 4 * $pairs + 1000"
}

row_shapes() {
	pair_row 'pair, 1,000 paths in random order' '' bench_pairs paths=1000 shuffled=1
	pair_row 'pair, 16 paths with frame pointers' '' bench_pairs_framed paths=16
	pair_row 'pair, 100,000 paths in random order' '' \
		bench_pairs paths=100000 warm=100000 pairs=50000 shuffled=1
	# Without a session: no buffer holds a million registrations.
	local command=(bench_pairs live=1000000) paths live
	in_turn run_command plain traced
	print_row 'pair, a million overlapping regions live' "$(show "$(added traced plain)" ns)" '' ''
	live=$(added_memory live=1000000)
	paths=$(added_memory paths=100000)
	print_row 'shim memory, a million regions live' "$(show "$live" B)" '' ''
	print_row 'shim memory, 100,000 paths' "$(show "$paths" B)" '' ''
}

added_memory() {
	local ours base
	rm -rf "$TRACE"
	read -r _ base < <(under plain bench_measure 1 '' bench_pairs "$@")
	read -r _ ours < <(under plain bench_measure 1 "$SHIM" bench_pairs "$@")
	calculate "$ours - $base"
}

row_tools() {
	local command=(bench_pairs) ours tool
	in_turn run_command plain traced
	ours=$(added traced plain)
	under plain uftrace record --force -d uftrace.data bench_pairs >uftrace.ns
	under plain ltrace -f -e 'ibv_reg_mr+ibv_dereg_mr' -o ltrace.log \
		bench_pairs pairs=500 warm=10 >ltrace.ns
	printf '%s\n' 'set breakpoint pending on' 'break ibv_reg_mr' 'break ibv_dereg_mr' \
		'commands 1-2' bt continue end 'run pairs=100 warm=10 >gdb.ns' >gdb.script
	under plain gdb -batch -nx -x gdb.script bench_pairs >gdb.log 2>&1
	for tool in 'uftrace (no stacks)' 'ltrace (no stacks)' 'gdb (with bt)'; do
		versus pair ns "$ours" "$tool" "$(added "${tool%% *}.ns" plain)"
	done
}

row_capture() {
	local column what=('' 'new stack, all 25 return addresses new' 'new stack, known return addresses')
	local method
	ROUNDS=15 in_turn bench_capture backtrace unnamed named
	for column in 1 2; do
		for method in backtrace unnamed named; do
			cut -d ' ' -f "$column" "$method" >"$method.column"
		done
		versus "${what[column]}" ns "$(median unnamed.column)" backtrace "$(median backtrace.column)" 1
		versus 'the same, naming its frames' ns "$(median named.column)" backtrace "$(median backtrace.column)"
	done
}

start_process() {
	bench_measure 40 "${preloads[$1]}" true
}

row_start() {
	local -A preloads=([traced]=$SHIM [empty]=$LIBRARIES/libbench_empty.so)
	local command symbol
	ROUNDS=25 in_turn start_process empty traced
	over_empty 'start of a process that registers nothing' 100000
	for symbol in ibv_get_device_name ibv_reg_mr; do
		command=(bench_lookup "$symbol")
		ROUNDS=9 in_turn run_command empty traced
		over_empty "dlsym of $symbol" 50
	done
}

# over_empty WHAT LIMIT
over_empty() {
	local more
	more=$(added traced empty)
	print_row "$1" "$(show "$(median traced)" ns)" "empty preload $(show "$(median empty)" ns)" \
		"$(show "$more" ns | sed "s/^[0-9]/+&/")" "under $(show "$2" ns) more" "$more < $2"
}

row_bytes() {
	local command=(bench_pairs pairs=100000 warm=0 paths=16)
	start_lttng
	ROUNDS=1 in_turn run_command traced textbook
	drain_lttng
	versus 'trace per pair' B "$(calculate "$(bytes_in "$TRACE") / 100000")" \
		textbook "$(calculate "${textbook_bytes:?} / 100000")" 4
}

row_jobs() {
	local job what
	"$SOURCE/scripts/rxe-vm" -- "SHIM=$SHIM" "$SOURCE/tests/bench/transfer" >&2
	for job in ib_write_bw ucx_perftest; do
		cp "$job.plain" plain
		cp "$job.traced" traced
		within_noise "$job on Soft-RoCE" B/s
	done
}
