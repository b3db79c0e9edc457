# shellcheck shell=bash
# For the tests of the policy's actions.

# under RULES [VAR=VALUE]... COMMAND...: a fresh trace, and a fresh log of what reached the NIC.
under() {
	rm -rf "$TRACE"
	: >standin.log
	traced "MRTRACE_POLICY=$1" "${@:2}"
}

# assert_rewrites LINE...: "call action outcome reason" for each call that a rule matched.
assert_rewrites() {
	assert_eq "$(calls '.[] | select(.rewrite) | [.call, (.rewrite | .action, .outcome, .reason)] |
		map(select(. and . != "none")) | join(" ")')" "$(printf '%s\n' "$@")"
}

# assert_nic FILTER EXPECTED: jq over the registrations that reached the stand-in.
assert_nic() {
	assert_eq "$(jq -cs "map(select(.path)) | $1" standin.log)" "$2"
}

# assert_output LINE...: of the client's last run under assert_status, less its allocations.
assert_output() {
	assert_eq "$(grep -v '^alloc ok' stdout)" "$(printf '%s\n' "$@")"
}

# as_library NAME: makes a library of that name for the client's `via=./NAME`.
as_library() {
	cp "$LIBRARIES/libvia.so" "$1"
}
