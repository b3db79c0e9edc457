# shellcheck shell=bash
# What dmabuf and rescue do with GPU memory, on the real CUDA driver and on its stand-in alike.
# The NIC refuses GPU pointers, as it does on a host without nvidia-peermem.
# shellcheck source=tests/policy/policy.bash
source "$TESTS/policy/policy.bash"

# upgrades RULES KIND OFFSET LENGTH [STEP]...: the steps come before the registration.
upgrades() {
	local range=offset=$3:length=$4 address page
	local steps=("alloc=$2" fds "${@:5}" "address:$range" "ibv_reg_mr:$range" ibv_dereg_mr fds)
	page=$(getconf PAGESIZE)

	assert_status 0 under "$1" client device=0 alloc=host ibv_reg_mr "${steps[@]}"
	assert_grep "^ibv_reg_mr ok addr=buffer\+$3 length=$4$" stdout
	assert_eq "$(grep '^fds' stdout | uniq | wc -l)" 1
	address=$(sed -n 's/^address ok //p' stdout)
	assert_nic 'last | [.path, .errno, .iova, .length, .access]' "[\"dmabuf\",null,\"$address\",$4,7]"
	assert_calls '.[1] | [.call, .addr, .errno, .path, .rewrite.outcome]' \
		"[\"ibv_reg_mr\",\"$address\",null,\"dmabuf\",\"applied\"]"

	# The descriptor ends with the range's last page, and starts with its first or its mapping's.
	local offset size unit=$page
	read -r offset size < <(jq -rs 'map(select(.path)) | last | "\(.offset) \(.fd_size)"' standin.log)
	[[ $2 != pool* ]] || unit=$((2 << 20))
	[[ $2 == pool* ]] || ((offset < page)) || fail "offset $offset is past the first page"
	assert_eq "$(((address - offset) % unit)) $size" "0 $(((offset + $4 + page - 1) / page * page))"
	echo "$1 $2 ${*:5}: $address + $4 is offset $offset of a descriptor of $size bytes"
}

# upgrades_every_kind RULES
upgrades_every_kind() {
	local kind
	for kind in cuda vmm vmm-plain pool; do
		assert_status 1 plain client "alloc=$kind" ibv_reg_mr
		assert_output 'ibv_reg_mr EFAULT'
		upgrades "$1" "$kind" 0 1048576
		upgrades "$1" "$kind" 70001 12345 thread
	done
	upgrades "$1" vmm:size=8M:segments=4 1000001 5000000
	# The GPU packs these side by side, so the last starts inside a page and inside a mapping.
	upgrades "$1" cuda:size=3000 1 4999 alloc=cuda:size=5000
	upgrades "$1" pool:size=3000 4097 900000 alloc=pool:size=5000 alloc=pool
	upgrades "$1" pool:size=3000 40000001 50000000 alloc=pool:size=100M
}

# The driver refuses the page of these bytes, and takes their mapping.
upgrades_beside_freed_memory() {
	local kind
	for kind in cuda pool; do
		assert_status 0 under dmabuf client "alloc=$kind:size=3000" "alloc=$kind:size=5000" \
			swap free swap ibv_reg_mr:length=100
		assert_nic 'map([.path, .length, .errno])' '[["dmabuf",100,null]]'
	done
}

leaves_the_context_as_it_was() {
	assert_status 0 under dmabuf client alloc=vmm ibv_reg_mr context thread ibv_reg_mr context end \
		alloc=cuda thread ibv_reg_mr context
	assert_eq "$(sed -n 's/^context ok //p' stdout | xargs)" 'current none none'
}

declines_managed_memory() {
	local rule
	for rule in dmabuf rescue; do
		assert_status 1 under $rule client alloc=managed ibv_reg_mr
		assert_output 'ibv_reg_mr EFAULT'
		assert_rewrites "ibv_reg_mr $rule declined managed-memory"
	done
}

keeps_the_original_errno_past_the_end() {
	local kind
	for kind in cuda vmm pool; do
		assert_status 1 under dmabuf client "alloc=$kind" ibv_reg_mr:length=256M
		assert_output 'ibv_reg_mr EFAULT'
		assert_rewrites 'ibv_reg_mr dmabuf failed export-failed'
	done
}

rescues_a_short_descriptor() {
	local steps=(alloc=cuda export:length=4K ibv_reg_dmabuf_mr:offset=100:length=64K)
	assert_status 1 plain client "${steps[@]}"
	assert_status 0 under rescue client "${steps[@]}"
	assert_grep '^ibv_reg_dmabuf_mr ok addr=100 length=65536' stdout
	assert_nic 'map([.errno, .offset, .length]), .[0].iova == .[1].iova' \
		$'[["EINVAL",100,65536],[null,100,65536]]\ntrue'
	assert_rewrites 'ibv_reg_dmabuf_mr rescue applied exported-again'
}

goes_back_to_peermem() {
	assert_status 0 under peermem STANDIN_NIC=peermem client alloc=cuda export \
		address:offset=8292 ibv_reg_dmabuf_mr:offset=8292:length=1000:iova=100 ibv_dereg_mr
	assert_grep '^ibv_reg_dmabuf_mr ok addr=8292 length=1000' stdout
	assert_nic 'map([.path, .addr, .iova, .length])' \
		"[[\"peermem\",\"$(sed -n 's/^address ok //p' stdout)\",\"0x64\",1000]]"
}
