# shellcheck shell=bash
standins verbs
# The stand-in's log would take descriptors and time.
export STANDIN_LOG=

# Enough calls to fill several segments and drop the oldest.
# shellcheck disable=SC2034
SMALL=MRTRACE_MAX_SIZE=1M CHURN=churn=20000

needs_native() {
	[[ ! $EMULATOR ]] || skip "this does not work under an emulator"
}

needs_no_sanitizer() {
	[[ ! $SANITIZE ]] || skip "this does not work with a sanitizer's runtime"
}

# unnoticed [VAR=VALUE]... COMMAND...: as assert_unharmed, on a new trace, and stderr is the same too.
unnoticed() {
	rm -rf "$TRACE"
	assert_unharmed "$@"
	diff -u stderr.plain stderr >&2 || fail "the shim changed the messages of: $*"
}

# assert_lengths JSON: what each process registered, in order.
assert_lengths() {
	assert_calls 'map(select(.call == "ibv_reg_mr")) | group_by(.pid) | map(map(.length)) | sort' "$1"
}

# assert_totals REGISTRATIONS DEREGISTRATIONS FAILURES
assert_totals() {
	assert_report '.totals | [.registrations, .deregistrations, .failures]' "[$1,$2,$3]"
}
