# shellcheck shell=bash
# The rows about the tool. Their traces come from the real shim, except in row_traces.

# trace_of CALLS: makes a directory of that name, unless an earlier row has.
trace_of() {
	[[ -d $1 ]] || TRACE=$PWD/$1 under traced bench_pairs "pairs=$(($1 * 99 / 200))" \
		"live=$(($1 / 100))" warm=0 paths=100 shuffled=1 >/dev/null
}

# measure RUNS COMMAND...: sets `time` and `memory`.
measure() {
	local figures
	figures=$(bench_measure "$1" '' "${@:2}")
	read -r time memory <<<"$figures"
}

row_report() {
	local time memory theirs
	trace_of 10000000
	measure 1 babeltrace2 -o dummy 10000000
	theirs=$time
	measure 3 mrtrace report 10000000
	versus 'report, 10 million calls' ns "$time" 'babeltrace2 -o dummy' "$theirs" 10
	at_most 'its memory' B "$memory" $((200 << 20))
	rm -r 10000000
}

row_log() {
	local time memory theirs
	trace_of 1000000
	measure 1 babeltrace2 1000000
	theirs=$time
	measure 3 mrtrace log 1000000
	versus 'log as text, a million calls' ns "$time" babeltrace2 "$theirs" 5
}

row_ranks() {
	local time memory rank
	for ((rank = 0; rank < 4096; rank++)); do
		LD_LIBRARY_PATH=$LIBRARIES LD_PRELOAD=$SHIM MRTRACE_DIR=ranks MRTRACE_RUN_ID=bench \
			RANK=$rank WORLD_SIZE=4096 bench_pairs_large pairs=490 live=20 warm=0 paths=30 >/dev/null
	done
	measure 3 mrtrace report ranks
	at_most 'report, 4,096 ranks of 1,000 calls' ns "$time" 5e9
	rm -r ranks
}

# scales WHAT SMALL LARGE WORD...: runs mrtrace on both traces, which DIR stands for.
scales() {
	local time memory small small_memory words=("${@:4}")
	measure 3 mrtrace "${words[@]/DIR/$2}"
	small=$time small_memory=$memory
	measure 3 mrtrace "${words[@]/DIR/$3}"
	print_row "$1" "$(show "$time" ns), $(show "$memory" B)" \
		"a tenth: $(show "$small" ns), $(show "$small_memory" B)" \
		"$(factor "$time / $small"), $(factor "$memory / $small_memory")" \
		'at most 12×' "$time <= 12 * $small && $memory <= 12 * $small_memory"
}

row_scaling() {
	local command words
	trace_of 100000
	trace_of 1000000
	for command in 'log --'{stacks,format={jsonl,csv}} \
		'report --format='{text,json,html,perfetto,folded,prometheus} \
		'diff DIR' 'top --count=1' archive; do
		read -ra words <<<"$command"
		scales "${command% DIR}, a million calls" 100000 1000000 "${words[@]}" DIR
	done
}

# report_shape WHAT SIZE SETTING...: of make-trace, with N for the size.
report_shape() {
	local size settings=("${@:3}")
	for size in $(($2 / 10)) "$2"; do
		make-trace "shape-$size" "${settings[@]/N/$size}"
	done
	scales "report, $1" "shape-$(($2 / 10))" "shape-$2" report DIR
	rm -r shape-*
}

row_traces() {
	report_shape 'a million regions live' 1000000 calls=N live=N
	report_shape 'the same, all overlapping' 1000000 calls=N live=N overlap=1
	report_shape '100,000 stacks' 100000 calls=N0 stacks=N
}
