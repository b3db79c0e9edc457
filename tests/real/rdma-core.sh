# shellcheck shell=bash
# rdma-core's own Python tests, from Debian's package, end alike with and without the shim.

SUITE=/usr/share/doc/rdma-core/tests

# outcomes plain|traced: each test and how it ended. test_resize_cq does not wait for the
# completions that it needs, so on Soft-RoCE it fails at random, with or without the shim.
outcomes() {
	"$1" MRTRACE_QUIET=1 /usr/bin/python3 tests/run_tests.py --dev rxe0 --gid 1 -v \
		>"$1.log" 2>&1 || true
	assert_grep '^Ran [0-9]+ tests' "$1.log"
	grep -E '^test_| \.\.\. ' "$1.log" | grep -v '^Test resize CQ, ' >"$1.outcomes"
}

vm_test_same_results() {
	[[ -f $SUITE/run_tests.py ]] || skip "the rdma-core package's tests are not in $SUITE"
	cp -r "$SUITE" .
	gunzip tests/*.gz
	# The tests draw their sizes and flags at random, and both runs must get the same.
	echo "import random; random.seed(${TEST_SEED:-1})" >>tests/__init__.py
	outcomes plain
	outcomes traced
	diff plain.outcomes traced.outcomes
	(($(grep -c ' ok$' traced.outcomes) >= 60)) || fail "too few passed:" "$(tail traced.log)"
	assert_report '.totals | .registrations > 20 and .failures > 0'
	tail -n 3 traced.log
}
