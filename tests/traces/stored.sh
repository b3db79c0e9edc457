# shellcheck shell=bash
# Every release reads this trace of format 1, which version 0.1.0 of the library wrote on the
# stand-ins. Rank 0 makes one call of each kind under a policy. Rank 1 made 2,200 registrations and
# has only its newest segment left. Rank 2 was killed inside a call, and rank 3 left no trace.
export TRACE=$TESTS/traces/format-1

test_its_report() {
	assert_report '.totals | [.registrations, .deregistrations, .failures, .probes, .live, .live_bytes]' \
		"[2205,2201,3,1,4,$(((8 + 64 + 4 + 1024) << 10))]"
	assert_report '[.run, .missing_ranks, .dropped_calls, .in_flight, .problems]' '["stored",[3],4395,1,[]]'
	assert_report '.findings | map(select(.severity != "info") | [.id, .ranks])' \
		'[["bad-access-flags",[0,1]],["hung-call",[2]]]'
	assert_report '.rules | map(.matches)' '[3,1]'
	assert_report '.processes[0] | [.host, .settings.NCCL_DEBUG, .state]' '["node1","INFO","exited"]'
}

test_its_calls() {
	assert_eq "$(calls '.[] | select(.rank == 0) |
		[.call, .length, .memory, .errno // .path, .rewrite.outcome] | map(values) | join(" ")')" "\
ibv_reg_dmabuf_mr 0 unknown EBADF
ibv_reg_mr 1048576 host host-pinned
ibv_rereg_mr 8192 host host-pinned
ibv_reg_mr 1048576 host EINVAL
ibv_reg_mr 1048576 cuda dmabuf applied
ibv_dereg_mr 1048576 cuda dmabuf
cuMemGetHandleForAddressRange 1048576 cuda
ibv_reg_dmabuf_mr 65536 cuda dmabuf declined
ibv_reg_mr 1048576 host ENOMEM applied
gdr_pin_buffer 1048576 cuda gdrcopy declined
gdr_map 1048576 cuda gdrcopy
gdr_unmap 1048576 cuda gdrcopy
gdr_unpin_buffer 1048576 cuda gdrcopy"
	assert_calls '.[1].stack[0] | [.module, .function, .file, .line]' \
		'["/opt/job/client","reg_mr","tests/client/verbs.c",62]'
}
