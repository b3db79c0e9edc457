# shellcheck shell=bash
# Arithmetic, and the table's rows. Values are in a base unit: ns, B or B/s.

die() {
	echo "bench: $*" >&2
	exit 1
}

calculate() {
	awk "BEGIN { printf \"%.12g\n\", $1 }"
}

median() {
	sort -g "$1" | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# in_turn FUNCTION VARIANT...: runs `FUNCTION VARIANT` in ROUNDS rounds, so that a slow spell of the
# machine hits all alike. What each prints goes to the file named VARIANT.
in_turn() {
	local round variant figures
	rm -f "${@:2}"
	for ((round = 0; round < ${ROUNDS:-5}; round++)); do
		for variant in "${@:2}"; do
			figures=$("$1" "$variant")
			echo "$figures" >>"$variant"
		done
	done
}

# added VARIANT BASE
added() {
	calculate "$(median "$1") - $(median "$2")"
}

# show VALUE UNIT
show() {
	awk -v value="$1" -v unit="$2" 'BEGIN {
		step = unit == "ns" ? 1000 : 1024
		count = split(unit == "ns" ? "ns µs ms s" : "B KiB MiB GiB", names)
		for (i = 1; i < count && (value >= 1000 || value <= -1000); i++)
			value /= step
		printf(value >= 99.5 ? "%.0f %s%s" : "%.3g %s%s", value, names[i], unit == "B/s" ? "/s" : "")
	}'
}

# factor VALUE: rounded down, so that a missed 4× never reads as 4.0×.
factor() {
	awk "BEGIN { value = int(($1) * 10) / 10; printf(value >= 100 ? \"%d×\" : \"%.1f×\", value) }"
}

describe_machine() {
	local processor
	processor=$(lscpu | sed -n 's/^Model name: *//p')
	! command -v nvidia-smi >/dev/null ||
		processor="$(nvidia-smi -i 0 --query-gpu=name --format=csv,noheader), $processor"
	echo "$processor, $(nproc) cores, Linux $(uname -r | cut -d - -f 1), $(getconf GNU_LIBC_VERSION)," \
		"traces on $(df --output=fstype . | tail -n 1)."
	echo
	echo '| what | mrtrace | beside | ratio | target |'
	echo '| --- | ---: | --- | ---: | --- |'
}

# print_row WHAT OURS BESIDE RATIO [TARGET CONDITION]
print_row() {
	local verdict=
	if (($# > 4)); then
		verdict="$5: met"
		[[ $(calculate "($6)") == 1 ]] || verdict="$5: **missed**"
	fi
	echo "| $1 | $2 | $3 | $4 | $verdict |"
}

# versus WHAT UNIT OURS PEER THEIRS [FACTOR]: less is better, by FACTOR if there is a target.
versus() {
	local target=()
	[[ ! ${6-} ]] || target=("$6× less" "$5 >= $6 * $3")
	[[ ${6-} != 1 ]] || target[0]='no more'
	print_row "$1" "$(show "$3" "$2")" "$4 $(show "$5" "$2")" "$(factor "$5 / $3")" "${target[@]}"
}

# at_most WHAT UNIT OURS LIMIT
at_most() {
	print_row "$1" "$(show "$3" "$2")" '' '' "under $(show "$4" "$2")" "$3 < $4"
}

# within_noise WHAT UNIT: compares the files `traced` and `plain`. Noise is the latter's range.
within_noise() {
	local low high ours
	low=$(sort -g plain | head -n 1)
	high=$(sort -g plain | tail -n 1)
	ours=$(median traced)
	print_row "$1" "$(show "$ours" "$2")" \
		"no shim $(show "$(median plain)" "$2") ($(show "$low" "$2") to $(show "$high" "$2"))" \
		"$(awk "BEGIN { printf \"%.2f×\", $(median plain) / $ours }")" \
		'within noise' "($(added traced plain)) ^ 2 <= ($high - $low) ^ 2"
}
