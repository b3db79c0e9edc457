# shellcheck shell=bash
# What the real kernel and the real libibverbs refuse, on Soft-RoCE.
# shellcheck source=tests/causes/causes.bash
source "$TESTS/causes/causes.bash"

UNPRIVILEGED=(setpriv --bounding-set=-ipc_lock)

with_fork_protection() {
	PRELOAD+=:libno-rdma-netlink.so
	export RDMAV_FORK_SAFE=1
}

vm_test_memlock_limit() {
	explains memlock-limit 'ibv_reg_mr\(4 MiB\) failed with ENOMEM: .* is 8 MiB and 6 MiB is pinned. .*: ulimit -l unlimited$' \
		prlimit --memlock=$((8 << 20)):unlimited "${UNPRIVILEGED[@]}" \
		client alloc=host:size=6M ibv_reg_mr ibv_reg_mr:length=4M
	explains memlock-limit 'EPERM: the locked-memory limit is 0 B.*hard limit is too low' \
		prlimit --memlock=0 "${UNPRIVILEGED[@]}" client alloc=host ibv_reg_mr
}

vm_test_a_page_counts_for_each_registration() {
	explains memlock-limit 'is 64 KiB and 64 KiB is pinned' prlimit --memlock=65536 \
		"${UNPRIVILEGED[@]}" client alloc=host repeat=20 ibv_reg_mr:length=1
}

vm_test_a_wild_length_is_not_the_memlock_limit() {
	explains unmapped-range 'ENOMEM: only the first 1 MiB of the range is mapped' \
		prlimit --memlock=$((2 << 20)) "${UNPRIVILEGED[@]}" \
		client device=0 alloc=host:size=4M munmap:offset=1M:length=1M ibv_reg_mr
	explains unmapped-range 'EINVAL: only the first' client alloc=host ibv_reg_mr:length=-1
}

vm_test_unmapped_range() {
	explains unmapped-range 'EFAULT: nothing is mapped at' client device=0 alloc=host free ibv_reg_mr
	explains unmapped-range 'EFAULT: the address is NULL' client alloc=host ibv_reg_mr:addr=0
	explains unmapped-range 'EFAULT: .*PROT_NONE' client alloc=noaccess ibv_reg_mr
}

vm_test_read_only_mapping() {
	explains read-only-mapping 'EFAULT: it asks for write access' client alloc=readonly ibv_reg_mr
	explains unmapped-range 'only the first 4 KiB' \
		client device=0 alloc=readonly munmap:offset=4K:length=4K ibv_reg_mr:access=4
}

vm_test_file_on_disk() {
	local disk=$BUILD/tests/results/causes/kernel
	explains file-backed-mapping 'EFAULT: .* shared mapping of a file on disk' \
		env -C "$disk" client alloc=file ibv_reg_mr
	explains read-only-mapping EFAULT env -C "$disk" client alloc=file mprotect:flags=1 ibv_reg_mr
	rm "$disk/mapped-file"
	job 0 client alloc=file ibv_reg_mr
	finds_nothing
}

vm_test_file_too_short() {
	explains file-backed-mapping 'EFAULT: the mapping goes past the end of its file' \
		client alloc=file:size=2M fork alloc=file:size=1M end ibv_reg_mr
	explains file-backed-mapping 'EFAULT: the mapping goes past the end of its file at 0x[0-9a-f]+' \
		client alloc=file:size=2M fork alloc=file:size=1M end unlink address:offset=1M ibv_reg_mr
	assert_grep "its file at $(sed -n 's/^address ok //p' stdout)" stderr
}

vm_test_full_tmpfs() {
	mkdir small
	mount -t tmpfs -o size=64K none small
	explains file-backed-mapping 'EFAULT: .* tmpfs.* is full' env -C small client alloc=file ibv_reg_mr
	umount small
}

vm_test_device_mapping() {
	ln -s /dev/mem mapped-file
	explains file-backed-mapping "EFAULT: .* maps a device's memory" client alloc=file:size=4K ibv_reg_mr
	rm mapped-file
}

vm_test_arguments() {
	explains zero-length 'EINVAL: the length is 0' client alloc=host ibv_reg_mr:length=0
	explains bad-access-flags 'EINVAL: .*REMOTE_WRITE without LOCAL_WRITE' \
		client alloc=host ibv_reg_mr:access=2
	explains bad-access-flags 'EINVAL: access bits 0x1000' client alloc=host ibv_reg_mr:access=0x1001
	explains bad-iova 'EINVAL: iova 0x1 and address' client alloc=host ibv_reg_mr_iova:iova=1
}

vm_test_what_the_device_lacks() {
	explains bad-access-flags 'EOPNOTSUPP: .* no on-demand paging' \
		client alloc=host ibv_reg_mr:access=0x41
	explains dmabuf-unusable "EOPNOTSUPP: the device's driver cannot register dma-bufs" \
		client alloc=host ibv_reg_dmabuf_mr:fd=0:fd_offset=0
	explains unsupported-call 'EOPNOTSUPP' client alloc=host ibv_reg_mr ibv_rereg_mr
	job 0 client probe probe=ucx probe=odp alloc=host ibv_reg_mr
	finds_nothing
}

vm_test_map_count_limit() {
	local STEADY=$STEADY' | map(select(.id != "leak"))'
	local steps=(quiet alloc=host:size=8M ibv_reg_mr:length=4K:offset={8..2400..8}K)
	with_fork_protection
	# shellcheck disable=SC2016 # for the inner shell
	explains map-count-limit 'vm.max_map_count is 400; fork protection' \
		sh -c 'sysctl -q vm.max_map_count=400; "$@"; s=$?; sysctl -q vm.max_map_count=65530; exit $s' \
		- client "${steps[@]}"
	explains unmapped-range 'ENOMEM: nothing is mapped' client device=0 alloc=host free ibv_reg_mr
}

vm_test_fork_protection_splits_a_huge_page() {
	sysctl -q vm.nr_hugepages=4
	with_fork_protection
	explains fork-hazard 'EINVAL: fork protection is on, .* 2 MiB huge page. Set RDMAV_HUGEPAGES_SAFE=1' \
		client alloc=huge:size=4M ibv_reg_mr:length=3M
	explains bad-access-flags EINVAL client alloc=huge:size=4M ibv_reg_mr:access=2
	job 0 RDMAV_HUGEPAGES_SAFE=1 client alloc=huge:size=4M ibv_reg_mr:length=3M
	finds_nothing
}

vm_test_no_huge_pages() {
	local pod=$PWD/cgroup/pod
	sysctl -q vm.nr_hugepages=4
	mkdir cgroup
	mount -t cgroup2 none cgroup
	echo +hugetlb >cgroup/cgroup.subtree_control
	mkdir "$pod"
	echo 0 >"$pod/hugetlb.2MB.max"
	echo $BASHPID >"$pod/cgroup.procs"
	explains no-huge-pages 'EFAULT: .* huge pages that the kernel would not supply, though .*cgroup' \
		client alloc=huge:size=4M ibv_reg_mr
	echo max >"$pod/hugetlb.2MB.max"
	explains read-only-mapping EFAULT client alloc=huge:size=4M mprotect:flags=1 ibv_reg_mr
	job 0 client alloc=huge:size=4M ibv_reg_mr
	finds_nothing
	umount cgroup
}

vm_test_fork_hazard() {
	job 0 client alloc=host ibv_reg_mr fork
	finds_nothing
	PRELOAD+=:libno-rdma-netlink.so
	job 0 client alloc=host ibv_reg_mr fork
	finds fork-hazard warning 'forked with 1 region pinned, and fork protection is off'
	job 0 RDMAV_FORK_SAFE=1 client alloc=host ibv_reg_mr fork
	finds fork-hazard info 'missing in the child'
	job 0 client alloc=host ibv_reg_mr ibv_dereg_mr fork
	finds_nothing
}

# The stand-in's GPU has no place in sysfs, so it is given one with a 256 MiB BAR1.
vm_test_bar1_exhausted() {
	local gpu=/sys/bus/pci/devices/ffff:00:00.0
	mount -t tmpfs none "${gpu%/*}"
	mkdir "$gpu"
	printf '0x%016x 0x%016x 0x0\n' 0x1000 0x1fff 0x10000000 0x1fffffff >"$gpu/resource"
	standins verbs cuda
	with_peermem
	explains bar1-exhausted 'EFAULT: the BAR1 aperture of GPU 0 is 256 MiB.* uses 200 MiB' \
		STANDIN_NIC='peermem bar1=220M' client alloc=cuda:size=200M ibv_reg_mr alloc=cuda:size=32M ibv_reg_mr
	# The same memory, registered twice, takes its place there once.
	explains unknown-failure EFAULT STANDIN_NIC='peermem bar1=220M' \
		client alloc=cuda:size=100M ibv_reg_mr ibv_reg_mr alloc=cuda:size=32M ibv_reg_mr
	umount "${gpu%/*}"
}
