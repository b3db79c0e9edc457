# shellcheck shell=bash
# For tests on a real GPU. The NIC is always the stand-in: `standins verbs`.

needs_gpu() {
	plain client attribute=116 >/dev/null 2>&1 || skip "there is no CUDA driver with a GPU"
}

# Two ranks on one GPU connect over NCCL's IB transport, and so register, during init.
NCCL_SETTINGS=(NCCL_SOCKET_IFNAME=lo NCCL_NET=IB NCCL_RUNTIME_CONNECT=0 NCCL_NET_GDR_LEVEL=SYS
	NCCL_MAX_NCHANNELS=2 NCCL_GIN_TYPE=2 NCCL_RAS_ENABLE=0 NCCL_DEBUG=INFO)

# nccl_job [VAR=VALUE]...: two traced ranks, which log to nccl.0.log and nccl.1.log.
nccl_job() {
	local rank pid ranks=() status=0
	needs_gpu
	standins verbs
	rm -f nccl.id
	for rank in 0 1; do
		traced "${NCCL_SETTINGS[@]}" "NCCL_HOSTID=host$rank" "RANK=$rank" WORLD_SIZE=2 "$@" \
			nccl-init "$rank" 2 nccl.id "smaps.$rank" >"nccl.$rank.log" 2>&1 &
		ranks+=($!)
	done
	for pid in "${ranks[@]}"; do
		wait "$pid" || status=$?
	done
	((status != 77)) || skip "NCCL is not installed (TEST_NCCL can name the library)"
	((status == 0)) || tail -n 25 nccl.[01].log >&2
	return "$status"
}
