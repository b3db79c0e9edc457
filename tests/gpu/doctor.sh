# shellcheck shell=bash
# `mrtrace doctor` with the real CUDA driver, on a data-centre GPU with the open kernel module.
# shellcheck source=tests/gpu/gpu.bash
source "$TESTS/gpu/gpu.bash"
# shellcheck source=tests/tool/doctor.bash
source "$TESTS/tool/doctor.bash"

test_without_a_nic_the_need_for_peermem_is_unknown() {
	needs_gpu
	standins verbs
	STANDIN_NIC=devices=0 examine 1
	assert_grep "$(nvidia-smi --query-gpu=name --format=csv,noheader -i 0)" doctor.json
	assert_check dmabuf-gpu ok
	assert_peermem_needed unknown
}

test_a_real_dmabuf_is_registered() {
	needs_gpu
	standins verbs
	mrtrace doctor --format json >doctor.json || true
	assert_check trials ''
	assert_eq "$(jq -c '[.paths.dmabuf.answer, .paths.peermem.answer]' doctor.json)" '["yes","no"]'
	assert_peermem_needed no
	assert_eq "$(jq -s 'any(.path == "dmabuf" and .fd_size == 2097152)' standin.log)" true
}

test_bar1_agrees_with_nvidia_smi() {
	local mebibytes
	needs_gpu
	mebibytes=$(nvidia-smi -q -d MEMORY -i 0 | awk '/BAR1/ { getline; print $3 }')
	((mebibytes >= 1024)) || skip "this GPU has a small BAR1"
	mrtrace doctor --format json >doctor.json || true
	assert_check bar1 ok "\"$((mebibytes / 1024)) GiB"
}
