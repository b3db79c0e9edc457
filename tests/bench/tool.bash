# shellcheck shell=bash
# The rows about the tool. Their traces come from the real shim.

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

# DIR stands for the trace.
SCALING=(
	'log DIR' 'log --stacks DIR' 'log --format jsonl DIR' 'log --format csv DIR'
	'report DIR' 'report --format json DIR' 'report --format html DIR'
	'report --format perfetto DIR' 'report --format folded DIR' 'report --format prometheus DIR'
	'diff DIR DIR' 'top --once DIR' 'archive DIR'
)

row_scaling() {
	local time memory command small small_memory words
	trace_of 100000
	trace_of 1000000
	for command in "${SCALING[@]}"; do
		read -ra words <<<"$command"
		measure 3 mrtrace "${words[@]/DIR/100000}"
		small=$time small_memory=$memory
		measure 1 mrtrace "${words[@]/DIR/1000000}"
		# A fifth more than tenfold is allowed for noise.
		print_row "${command// DIR/}, a million calls" "$(show "$time" ns), $(show "$memory" B)" \
			"a tenth: $(show "$small" ns), $(show "$small_memory" B)" \
			"$(factor "$time / $small"), $(factor "$memory / $small_memory")" \
			linear "$time <= 12 * $small && $memory <= 12 * $small_memory"
	done
}
