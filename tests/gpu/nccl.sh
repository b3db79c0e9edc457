# shellcheck shell=bash
# Real NCCL and the real CUDA driver, two ranks, on the stand-in NIC.
# shellcheck source=tests/gpu/gpu.bash
source "$TESTS/gpu/gpu.bash"

# The trace holds exactly what reached the NIC, each call with NCCL on top of its stack.
saw_all_calls() {
	local verbs='map(select(.call | test("^ibv_")))'
	local same='map([(.call | sub("_iova2$"; "")), .errno] +
		if .call == "ibv_dereg_mr" then [] else [.length, .lkey // 0] end) | sort'
	assert_calls "$verbs | $same" "$(jq -cs "$same" standin.log)"
	assert_calls "$verbs | all(.stack[0].module | test(\"libnccl\"))"
	assert_calls "$verbs | map(select(.probe).rank) | sort" '[0,1]'
	assert_report '.totals | .registrations > 20 and .failures == 0 and .probes == 2'
	"$MRTRACE" archive "$TRACE"
}

memory_by_path() {
	calls 'map(select((.call | test("^ibv_reg")) and (.probe | not))) | group_by(.path) |
		map({(.[0].path): (map(.memory) | unique)}) | add'
}

# shim_kib SMAPS: the size of the library, its zeroed data, and all that it maps, which it puts at a
# third of its own address. Resident memory is at most that.
shim_kib() {
	local range path start end base=0 library_end=0 bytes=0
	base=$((16#$(sed -n '/libmrtrace\.so/{s/-.*//p;q}' "$1") / 3))
	while read -r range _ _ _ _ path; do
		start=$((16#${range%-*})) end=$((16#${range#*-}))
		if [[ $path == */libmrtrace.so ]]; then
			library_end=$end
		elif [[ $path || $start != "$library_end" ]] && ((start < base || start > base + (1 << 36))); then
			continue
		fi
		bytes=$((bytes + end - start))
	done < <(grep -E '^[0-9a-f]+-' "$1")
	echo $((bytes / 1024))
}

test_gpu_buffers_go_through_dmabuf() {
	nccl_job
	assert_grep 'via NET/IB/0/GDRDMA' nccl.0.log
	saw_all_calls
	assert_eq "$(memory_by_path)" '{"dmabuf":["cuda-vmm"],"host-pinned":["host"]}'
	assert_report '.totals.live' 0
	"$MRTRACE" report "$TRACE" >report.txt
	assert_grep 'dma-buf' report.txt
	assert_grep '2 probes' report.txt
}

test_the_shim_needs_under_4_mib() {
	nccl_job
	local kib
	kib=$(shim_kib smaps.0)
	echo "the shim maps $kib KiB"
	((kib > 256 && kib < 4096))
}

test_without_dmabuf_only_host_memory_is_registered() {
	nccl_job NCCL_DMABUF_ENABLE=0
	refute_grep GDRDMA nccl.0.log
	saw_all_calls
	assert_eq "$(memory_by_path)" '{"host-pinned":["host"]}'
	"$MRTRACE" report "$TRACE" >report.txt
	assert_grep '[Oo]nly host memory' report.txt
}

test_with_peermem_gpu_pointers_are_registered() {
	standins peermem
	PRELOAD+=:libpeermem.so nccl_job NCCL_DMABUF_ENABLE=0 STANDIN_NIC=peermem
	assert_grep 'via NET/IB/0/GDRDMA' nccl.0.log
	saw_all_calls
	assert_eq "$(memory_by_path)" '{"host-pinned":["host"],"peermem":["cuda-vmm"]}'
}

test_pytorch_under_torchrun() {
	needs_gpu
	needs torchrun
	standins verbs
	cat >train.py <<-'END'
		import os, torch, torch.distributed as dist
		os.environ["NCCL_HOSTID"] = "host" + os.environ["RANK"]
		dist.init_process_group("nccl", device_id=torch.device("cuda:0"))
		dist.destroy_process_group()
	END
	assert_status 0 env "${NCCL_SETTINGS[@]}" timeout 60 "$MRTRACE" run -o "$TRACE" -- \
		torchrun --master-addr 127.0.0.1 --nproc-per-node 2 train.py
	saw_all_calls
	assert_report '.processes | map(.rank) | sort' '[0,1]'
}
