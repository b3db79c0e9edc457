# shellcheck shell=bash
# The views on real UCX over Soft-RoCE, and on a real LTTng session.
# shellcheck source=tests/views/views.bash
source "$TESTS/views/views.bash"
# shellcheck source=tests/real/kernel.bash
source "$TESTS/real/kernel.bash"

vm_test_diff_names_the_registration_cache_of_ucx() {
	needs exchange-openmpi
	"$MRTRACE" run -o with -- "${OPEN_MPI[@]}" exchange-openmpi
	UCX_RCACHE_ENABLE=n "$MRTRACE" run -o without -- "${OPEN_MPI[@]}" exchange-openmpi
	first_screen with without
	assert_grep 'Registrations rose from .* UCX_RCACHE_ENABLE \(not set\) n' screen
}

vm_test_a_file_and_a_session_give_the_same_report() {
	local format
	[[ -f $BUILD/lib/libmrtrace-lttng.so ]] || skip "the LTTng provider was not built"
	standins verbs cuda
	lttng-sessiond --no-kernel --daemonize
	lttng create test --output "$PWD/session"
	lttng enable-event --userspace 'mrtrace:*'
	lttng start
	assert_status 1 traced MRTRACE_OUTPUT=both MRTRACE_POLICY=relaxed-ordering client probe alloc=host \
		repeat=20 ibv_reg_mr ibv_dereg_mr end ibv_reg_mr:access=2 alloc=cuda export ibv_reg_dmabuf_mr
	lttng destroy
	TRACE=session assert_report '.totals | [.registrations, .failures, .live]' '[21,1,1]'
	for format in text json html perfetto folded prometheus; do
		diff <(view "$format") <(TRACE=session view "$format") || fail "$format differs"
	done
}
