# shellcheck shell=bash
# What every shell test can use. A case runs under `set -euo pipefail` in an empty directory.

# shellcheck source=/dev/null
source "$BUILD/tests/build.env"
: "${MRTRACE:=$BUILD/bin/mrtrace}"
SHIM=$BUILD/lib/libmrtrace.so
PRELOAD=${SANITIZER_RUNTIME:+$SANITIZER_RUNTIME:}$SHIM
PROGRAMS=$BUILD/tests/bin
LIBRARIES=$BUILD/tests/lib
STANDINS=$BUILD/tests/standins
TRACE=$PWD/trace

# The settings and the launcher of whoever runs the tests must not reach them.
unset "${!MRTRACE_@}" "${!STANDIN_@}" "${!SLURM_@}" "${!OMPI_@}" "${!PMI@}" RANK WORLD_SIZE
export LC_ALL=C.UTF-8
export PATH=${MRTRACE%/*}:$PROGRAMS:$PATH
export LD_LIBRARY_PATH=$LIBRARIES${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

shopt -s inherit_errexit
set -o errtrace
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true' EXIT

fail() {
	local frame
	printf '%s\n' "$@" >&2
	for ((frame = 1; frame < ${#FUNCNAME[@]} - 1; frame++)); do
		[[ ${BASH_SOURCE[frame]} == */lib.sh ]] ||
			echo "  at ${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}" >&2
	done
	exit 1
}

skip() {
	echo "$*"
	exit 77
}

# needs COMMAND...
needs() {
	local command
	for command; do
		command -v "$command" >/dev/null || skip "$command is not installed"
	done
}

# standins NAME...: from here on, programs load these in place of the real libraries.
standins() {
	local name
	for name; do
		[[ -d $STANDINS/$name ]] || fail "no stand-in is called $name"
		LD_LIBRARY_PATH=$STANDINS/$name:$LD_LIBRARY_PATH
	done
	export STANDIN_LOG=$PWD/standin.log
}

# steady_clock: from here on, time in a traced program passes by its sleeps, not by the machine's load.
steady_clock() {
	PRELOAD+=:libsteady-clock.so
}

# preloaded LIBRARIES [VAR=VALUE]... COMMAND...: the tests' own programs run under any emulator.
preloaded() {
	local preload=$1 settings=("ASAN_OPTIONS=detect_leaks=0:${ASAN_OPTIONS-}")
	shift
	while [[ $1 == *=* ]]; do
		settings+=("$1")
		shift
	done
	if [[ $EMULATOR && -x $PROGRAMS/$1 ]]; then
		# shellcheck disable=SC2086 # the emulator comes with its options
		env "${settings[@]}" $EMULATOR -E "LD_PRELOAD=$preload" "$PROGRAMS/$1" "${@:2}"
	else
		env "${settings[@]}" "LD_PRELOAD=$preload" "$@"
	fi
}

# plain [VAR=VALUE]... COMMAND...: without the shim.
plain() {
	preloaded "" "$@"
}

# traced [VAR=VALUE]... COMMAND...: with the shim, into $TRACE.
traced() {
	preloaded "$PRELOAD" "MRTRACE_DIR=$TRACE" "$@"
}

# calls FILTER, report FILTER: jq over the array of $TRACE's calls, or over its report.
calls() {
	"$MRTRACE" log --format jsonl "$TRACE" | jq -crs "$@"
}

report() {
	"$MRTRACE" report --format json "$TRACE" | jq -cr "$@"
}

# assert_eq ACTUAL EXPECTED
assert_eq() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# assert_calls FILTER [EXPECTED], assert_report FILTER [EXPECTED]: compact JSON; by default, true.
assert_calls() {
	assert_eq "$(calls "$1")" "${2-true}"
}

assert_report() {
	assert_eq "$(report "$1")" "${2-true}"
}

# assert_grep REGEX FILE, refute_grep REGEX FILE
assert_grep() {
	grep -qE -- "$1" "$2" || fail "no line matches $1 in $2:" "$(head -n 60 "$2")"
}

refute_grep() {
	[[ -r $2 ]] || fail "$2 is missing"
	! grep -E -- "$1" "$2" >&2 || fail "those lines of $2 match $1"
}

# assert_status STATUS COMMAND...: leaves the command's output in the files stdout and stderr.
assert_status() {
	local status=0
	"${@:2}" >stdout 2>stderr || status=$?
	((status == $1)) || fail "status $status, not $1, from: ${*:2}" "$(tail -n 40 stdout stderr)"
}

# assert_unharmed [VAR=VALUE]... COMMAND...: the shim changes neither its stdout nor its status.
assert_unharmed() {
	local status=0
	plain "$@" >stdout.plain 2>stderr.plain || status=$?
	((status < 126)) || fail "status $status without the shim from: $*" "$(<stderr.plain)"
	assert_status "$status" traced "$@"
	diff -u stdout.plain stdout >&2 || fail "the shim changed the output of: $*"
}

# await COMMAND...: until it succeeds, for a minute at most.
await() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.1
	done
}
