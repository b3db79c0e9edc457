# shellcheck shell=bash
# The policy on the real CUDA driver and real NCCL, with the stand-in NIC.
# shellcheck source=tests/gpu/gpu.bash
source "$TESTS/gpu/gpu.bash"
# shellcheck source=tests/policy/exports.bash
source "$TESTS/policy/exports.bash"
needs_gpu
standins verbs

test_dmabuf_upgrades_every_kind() {
	upgrades_every_kind dmabuf
}

test_rescue_upgrades_every_kind() {
	upgrades_every_kind rescue
}

test_awkward_ranges() {
	upgrades_beside_freed_memory
	keeps_the_original_errno_past_the_end
	rescues_a_short_descriptor
}

test_contexts_managed_memory_and_peermem() {
	leaves_the_context_as_it_was
	declines_managed_memory
	goes_back_to_peermem
}

# nccl_under RULES [VAR=VALUE]...
nccl_under() {
	rm -rf "$TRACE" standin.log
	nccl_job "MRTRACE_POLICY=$1" "${@:2}"
	assert_grep 'Init COMPLETE' nccl.0.log
	assert_grep 'Init COMPLETE' nccl.1.log
	grep -m1 -o 'via NET/IB.*' nccl.0.log
}

# nccl_stays_on_the_host RULES [VAR=VALUE]...
nccl_stays_on_the_host() {
	nccl_under "$@"
	refute_grep GDRDMA nccl.0.log
	assert_nic 'map(select(.errno | not).path) | unique' '["host-pinned"]'
}

test_dmabuf_takes_nccl_from_host_staging_to_gpudirect() {
	nccl_stays_on_the_host '' NCCL_DMABUF_ENABLE=0
	nccl_under dmabuf NCCL_DMABUF_ENABLE=0
	assert_grep 'via NET/IB/0/GDRDMA' nccl.0.log
	assert_grep 'via NET/IB/0/GDRDMA' nccl.1.log
	assert_calls 'map(select(.rewrite and (.memory | test("^cuda"))) | [.path, .rewrite.outcome]) | unique' \
		'[["dmabuf","applied"]]'
	assert_report '.totals | [.failures, .live]' '[0,0]'
}

test_nccl_is_promised_nothing_by_a_partial_rule_or_a_dry_run() {
	nccl_stays_on_the_host dmabuf:min=1M NCCL_DMABUF_ENABLE=0
	assert_calls 'any(.rewrite.reason == "partial-rule")'
	nccl_stays_on_the_host dmabuf NCCL_DMABUF_ENABLE=0 MRTRACE_DRY_RUN=1
	assert_calls 'any(.rewrite.outcome == "dry-run")'
}

test_nccl_takes_its_fallbacks() {
	nccl_stays_on_the_host no-dmabuf
	standins peermem
	PRELOAD+=:libpeermem.so
	nccl_stays_on_the_host no-gpudirect STANDIN_NIC=peermem
	nccl_under no-dmabuf STANDIN_NIC=peermem
	assert_grep GDRDMA nccl.0.log
	assert_nic 'map(.path) | unique' '["host-pinned","peermem"]'
}

test_nccl_keeps_its_ordering() {
	nccl_under relaxed-ordering
	assert_calls 'map(.rewrite.reason // empty) | unique' '["already-so","nccl-ordering"]'
}

test_nccl_carries_on_without_gdrcopy() {
	standins gdrapi
	nccl_under no-gdrcopy NCCL_GDRCOPY_ENABLE=1
	assert_calls 'map(select(.call | test("^gdr_")) | [.call, .rewrite.outcome]) | unique' \
		'[["gdr_open","applied"]]'
}

test_nccl_carries_on_without_data_direct() {
	standins mlx5
	# Its init may well fail later on: the stand-in's path leads to no device.
	nccl_job STANDIN_NIC=data-direct 2>/dev/null || true
	assert_grep 'Data Direct DMA Interface is detected' nccl.0.log
	nccl_under no-data-direct STANDIN_NIC=data-direct
	refute_grep 'Data Direct DMA Interface is detected' nccl.0.log
	assert_grep GDRDMA nccl.0.log
	assert_calls 'any(.rewrite.action == "no-data-direct")'
}
