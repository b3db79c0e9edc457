# shellcheck shell=bash
# `mrtrace doctor`: on stand-ins, on a made-up sysfs, and on Soft-RoCE.
# shellcheck source=tests/tool/doctor.bash
source "$TESTS/tool/doctor.bash"

# The PCI bus is the one in root/. The memlock check fails or not by whoever runs the tests.
examine_standins() {
	local status=$1
	mkdir -p root
	[[ $(mrtrace doctor) != *'memlock         failed'* ]] || status=1
	examine "$status" --root root
}

test_a_host_with_nothing() {
	standins verbs
	STANDIN_NIC=devices=0 CUDA_VISIBLE_DEVICES='' examine_standins 1
	assert_check devices failed 'no RDMA device'
	assert_check gpus absent
	assert_check dmabuf-kernel unknown
	assert_check acs-iommu skipped
	assert_paths no no no no no
	assert_peermem_needed no
}

test_dmabuf_makes_peermem_needless() {
	standins verbs cuda gdrapi
	STANDIN_NIC='odp devices=2 max_mr=1000' STANDIN_GPU=gpus=2 examine_standins 0
	assert_paths yes yes yes no yes
	assert_peermem_needed no
	assert_check devices 'ok ok' '1,000 regions'
	assert_check gpus 'ok ok'
	assert_check peermem absent
	assert_check bar1 unknown
	assert_check acs-iommu unknown
	assert_eq "$(jq -s 'map(select(.path == "dmabuf")) | length >= 4' standin.log)" true
}

test_each_missing_part_of_dmabuf_makes_peermem_needed() {
	standins verbs cuda
	STANDIN_GPU=no-dmabuf examine_standins 0
	assert_check dmabuf-gpu absent
	assert_check dmabuf-kernel ok
	assert_check peermem warning 'modprobe nvidia-peermem'
	assert_peermem_needed yes

	STANDIN_NIC='no-dmabuf peermem' examine_standins 0
	assert_check dmabuf-kernel absent EOPNOTSUPP
	assert_paths yes no no yes no
	assert_peermem_needed yes

	standins verbs-old
	examine_standins 0
	assert_check dmabuf-library absent
	assert_check fork unknown
	assert_peermem_needed yes
}

test_peermem_cannot_help_a_gpu_without_gpudirect() {
	standins verbs cuda
	STANDIN_GPU='no-gpudirect no-dmabuf' examine_standins 0
	assert_check gpus warning 'no GPUDirect'
	assert_peermem_needed no
}

test_a_loaded_peermem_that_does_not_serve_fails() {
	standins verbs cuda peermem
	assert_status 1 preloaded "${SANITIZER_RUNTIME:+$SANITIZER_RUNTIME:}libpeermem.so" mrtrace doctor
	assert_grep 'peermem +failed .*loaded.*EFAULT on GPU 0 with' stdout
}

test_a_kernel_without_copy_on_fork_gets_a_warning() {
	standins verbs
	STANDIN_NIC=fork-unsafe examine_standins 0
	assert_check fork warning RDMAV_FORK_SAFE
}

test_a_hang_is_an_answer() {
	standins verbs cuda
	STANDIN_NIC=hang=reg examine 1 --timeout 3
	assert_check trials failed 'registering host memory with .* did not return in 3 s'
	assert_check dmabuf-gpu ok
	assert_paths unknown unknown unknown unknown no
	assert_peermem_needed unknown
}

test_a_crash_is_an_answer() {
	echo 'int cuInit(unsigned flags) { __builtin_trap(); }' | gcc -shared -o libcuda.so.1 -x c -
	standins verbs
	LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH examine 1
	assert_check trials failed 'starting CUDA crashed'
	assert_check gpus unknown
	assert_paths yes no unknown unknown unknown
}

# pci_device PATH [ACS_CONTROL]: its configuration space has error reporting, then ACS.
pci_device() {
	local device=root/sys/devices/pci0000:00/$1
	mkdir -p "$device" root/sys/bus/pci/devices
	ln -sfn "$PWD/$device" "root/sys/bus/pci/devices/${1##*/}"
	{ head -c 256 /dev/zero && printf '\x01\x00\x81\x10\0\0\0\0\x0d\x00\x01\x00\x7f\0%b' "\\x${2-00}"; } >"$device/config"
	truncate -s 4096 "$device/config"
}

ROOT_PORT=0000:00:01.0 SWITCH=$ROOT_PORT/0000:01:00.0
GPU_PORT=$SWITCH/0000:02:00.0 NIC_PORT=$SWITCH/0000:02:01.0
GPU=root/sys/bus/pci/devices/0000:03:00.0 NIC=root/sys/bus/pci/devices/0000:04:00.0

# A GPU and a NIC under one switch. The root port redirects, but their traffic does not pass it.
make_bus() {
	standins verbs cuda
	pci_device "$ROOT_PORT" 1d
	for device in "$SWITCH" "$GPU_PORT" "$NIC_PORT" "$GPU_PORT/${GPU##*/}" "$NIC_PORT/${NIC##*/}"; do
		pci_device "$device"
	done
	mkdir "$NIC/infiniband"
	echo 0x10de >"$GPU/vendor"
	echo 0x030200 >"$GPU/class"
	# As on an H100, whose BAR0 takes two regions.
	printf '0x%016x 0x%016x 0x%016x\n' 0x88042000000 0x88042ffffff 0x14220c 0 0 0 \
		0x84000000000 0x85fffffffff 0x14220c >"$GPU/resource"
}

test_acs_counts_only_between_gpu_and_nic() {
	make_bus
	examine_standins 0
	assert_check acs-iommu 'ok ok' 'redirects nothing'
	pci_device "$NIC_PORT" 1d
	examine_standins 0
	assert_check acs-iommu 'ok warning' 'CPU at 0000:02:01.0"'

	pci_device 0000:00:02.0 1d
	pci_device "0000:00:02.0/${NIC##*/}"
	mkdir "$NIC/infiniband"
	examine_standins 0
	assert_check acs-iommu 'ok ok' 'no GPU shares'
}

test_what_cannot_be_seen_of_the_bus_is_unknown() {
	make_bus
	truncate -s 64 "$GPU/../config"
	mkdir "$NIC/iommu_group"
	examine_standins 0
	assert_check acs-iommu 'unknown unknown' 'as root'

	mkdir root/proc
	echo 'flags : fpu hypervisor lahf_lm' >root/proc/cpuinfo
	examine_standins 0
	assert_check acs-iommu unknown 'virtual machine'
}

test_a_translating_iommu_and_a_small_bar1_get_warnings() {
	make_bus
	mkdir "$GPU/iommu_group"
	echo identity >"$GPU/iommu_group/type"
	examine_standins 0
	assert_check acs-iommu 'ok ok'
	assert_check bar1 ok '128 GiB'

	echo DMA-FQ >"$GPU/iommu_group/type"
	printf '0x0 0x0 0x0\n0xb0000000 0xbfffffff 0x0\n' >"$GPU/resource"
	examine_standins 0
	assert_check acs-iommu 'warning ok' 'iommu=pt'
	assert_check bar1 warning '256 MiB'
}

test_bad_options_are_refused() {
	assert_status 2 mrtrace doctor --format yaml
	assert_status 2 mrtrace doctor --timeout 0
	assert_status 2 mrtrace doctor --root missing
	assert_status 2 mrtrace doctor traces
}

vm_test_soft_roce() {
	examine 0
	assert_paths yes no no no no
	assert_check devices ok rxe0
	assert_check dmabuf-kernel absent EOPNOTSUPP
	assert_check fork ok
	assert_check memlock ok
	assert_eq "$(jq '.devices[0].max_mr' doctor.json)" "$(ibv_devinfo -v | awk '$1 == "max_mr:" { print $2 }')"
}

vm_test_a_user_with_a_low_limit() {
	local as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups /dev/shm/mrtrace doctor)
	cp "$MRTRACE" /dev/shm
	chmod a+rw /dev/infiniband/*
	assert_status 1 prlimit --memlock=65536:unlimited "${as_user[@]}"
	assert_grep 'memlock +failed .*64 KiB' stdout
	assert_grep 'fix .*ulimit -l unlimited' stdout
	assert_grep 'host pinned +yes' stdout
	assert_status 1 prlimit --memlock=0 "${as_user[@]}"
	assert_grep 'host pinned +no .*EPERM' stdout
	assert_grep 'fix .*hard limit is too low' stdout
	assert_status 0 "${as_user[@]}"
}
