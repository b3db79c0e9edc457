# shellcheck shell=bash
# The views on real UCX over Soft-RoCE, and on a real LTTng session.
# shellcheck source=tests/views/views.bash
source "$TESTS/views/views.bash"
# shellcheck source=tests/real/kernel.bash
source "$TESTS/real/kernel.bash"

# Every message is sent by rendezvous, for which UCX needs the buffer registered.
send_messages() {
	pair "$1" UCX_RNDV_THRESH=4k UCX_RNDV_SCHEME=get_zcopy UCX_{RC,UD}_RX_QUEUE_LEN=256 "${@:2}" \
		ucx_perftest -p "$1" -t tag_bw -s 16384 -n 1200 -w 1
}

# Old releases of UCX have a cache in the transport as well.
vm_test_diff_names_the_registration_cache_of_ucx() {
	TRACE=$PWD/with send_messages 13340
	TRACE=$PWD/without send_messages 13341 UCX_RCACHE_ENABLE=n UCX_IB_REG_METHODS=direct
	first_screen with without
	assert_grep 'Only B has the warning churn|Registrations rose from [0-9]+ to [12],[0-9]{3}' screen
	assert_grep 'UCX_IB_REG_METHODS \(not set\) direct .*UCX_RCACHE_ENABLE \(not set\) n' screen
}

vm_test_a_file_and_a_session_give_the_same_report() {
	local format
	[[ -f $BUILD/lib/libmrtrace-lttng.so ]] || skip "the LTTng provider was not built"
	standins verbs cuda
	export LTTNG_HOME=$PWD LTTNG_UST_REGISTER_TIMEOUT=60000
	lttng-sessiond --no-kernel --daemonize
	lttng create test --output "$PWD/session"
	lttng enable-event --userspace 'mrtrace:*'
	lttng start
	assert_status 1 traced MRTRACE_OUTPUT=both MRTRACE_POLICY=relaxed-ordering client probe alloc=host \
		repeat=20 ibv_reg_mr ibv_dereg_mr end ibv_reg_mr:access=2 alloc=cuda export ibv_reg_dmabuf_mr
	lttng destroy
	TRACE=session assert_report '.totals | [.registrations, .failures, .live]' '[21,1,1]'
	for format in text json html perfetto folded prometheus; do
		view "$format" >from-file
		TRACE=session view "$format" >from-session
		diff from-file from-session
	done
}
