# shellcheck shell=bash
# Each case provokes a cause, and then its nearest look-alike: the same error for another reason.

# A busy machine may add these to any job.
STEADY='.findings | map(select(.id | IN("slow-registration", "small-pages", "odd-rank") | not))'

# job STATUS [VAR=VALUE]... COMMAND...: into a fresh trace.
job() {
	rm -rf "$TRACE"
	assert_status "$1" traced "${@:2}"
}

# finds ID SEVERITY REGEX: it is the only finding, and REGEX matches "summary. fix".
finds() {
	report "$STEADY"'[] | "\(.id) \(.severity): \(.summary). \(.fix)"' >findings
	[[ $(<findings) != *$'\n'* ]] || fail "more than one finding:" "$(<findings)"
	assert_grep "^$1 $2: .*$3" findings
}

finds_nothing() {
	assert_report "$STEADY | map(.summary)" '[]'
	refute_grep '^mrtrace:' stderr
}

# explains ID REGEX [VAR=VALUE]... COMMAND...: the command fails, and both the report and one line
# on its stderr give that cause.
explains() {
	job 1 "${@:3}"
	finds "$1" error "$2"
	assert_eq "$(grep -c '^mrtrace: .* failed with ' stderr)" 1
	assert_grep "^mrtrace: .*$2" stderr
}

with_peermem() {
	standins peermem
	PRELOAD+=:libpeermem.so
	export STANDIN_NIC=peermem
}
