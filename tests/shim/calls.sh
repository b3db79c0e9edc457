# shellcheck shell=bash
# Every call is seen exactly once, however the program reaches it, with what the library got.

EVERY_CALL=(alloc=host
	ibv_reg_mr ibv_rereg_mr:length=8K ibv_advise_mr ibv_import_mr ibv_unimport_mr ibv_dereg_mr
	ibv_reg_mr_iova ibv_dereg_mr ibv_reg_mr_iova2 ibv_dereg_mr ibv_reg_mr_ex ibv_dereg_mr
	ibv_reg_buf_mr ibv_dereg_mr ibv_alloc_null_mr ibv_dereg_mr ibv_reg_dm_mr ibv_dereg_mr
	mlx5dv_devx_umem_reg mlx5dv_devx_umem_dereg
	alloc=cuda export ibv_reg_dmabuf_mr ibv_dereg_mr mlx5dv_reg_dmabuf_mr ibv_dereg_mr
	mlx5dv_devx_umem_reg_ex:flags=1 mlx5dv_devx_umem_dereg
	gdr_pin_buffer gdr_map gdr_unmap gdr_unpin_buffer
	gdr_pin_buffer_v2 gdr_map_v2 gdr_unmap gdr_unpin_buffer)

# sees_every_call CLIENT...
sees_every_call() {
	standins verbs mlx5 gdrapi cuda
	assert_unharmed STANDIN_NIC=odp "$@" "${EVERY_CALL[@]}"
	refute_grep ' E[A-Z]+$' stdout
	assert_eq "$(calls '.[].call')" "$(printf '%s\n' "${EVERY_CALL[@]}" |
		sed '/^alloc=/d; s/:.*//; s/^export$/cuMemGetHandleForAddressRange/')"
	assert_calls 'all(.errno == null and (.probe | not) and .duration_ns > 0)'
	assert_calls 'all(.stack[0].module | test("client"))'
	assert_report '.totals | [.registrations, .deregistrations, .failures, .live]' '[14,14,0,0]'
}

test_linked() {
	sees_every_call client-linked
}

test_dlsym() {
	sees_every_call client bind=dlsym
}

test_dlvsym() {
	sees_every_call client bind=dlvsym
}

test_dlsym_in_the_default_scope() {
	sees_every_call client bind=default
}

test_local_plugin() {
	sees_every_call client bind=plugin
}

test_arguments_and_keys_are_those_of_the_library() {
	standins verbs cuda
	assert_status 1 traced STANDIN_NIC=devices=2 client alloc=host ibv_reg_mr:offset=100:length=5000 \
		ibv_reg_mr_iova2:iova=0:access=0x100001 device=1 ibv_reg_mr_ex:offset=4K ibv_reg_mr:access=2 \
		alloc=cuda export:offset=64K ibv_reg_dmabuf_mr:offset=70000:iova=368 \
		ibv_reg_mr_ex:flags=1:offset=128K
	local same='{addr, length, errno, device, path, lkey: (.lkey // 0), rkey: (.rkey // 0)}'
	assert_calls "map(select(.call | test(\"^ibv\")) | $same | if .errno then del(.path) else . end)" \
		"$(jq -cs "map($same | if .errno then del(.path) else . end)" standin.log)"
	assert_calls '.[1].access' '["LOCAL_WRITE","RELAXED_ORDERING"]'
}

test_library_without_the_newer_calls() {
	standins verbs-old
	assert_unharmed client has=ibv_reg_mr_iova2 has=ibv_reg_dmabuf_mr alloc=host ibv_reg_mr ibv_dereg_mr
	assert_grep 'ibv_reg_mr_iova2 no' stdout
	assert_calls 'map(.call)' '["ibv_reg_mr","ibv_dereg_mr"]'
}

test_mellanox_ofed() {
	standins ofed
	assert_unharmed STANDIN_NIC=odp client alloc=host ibv_exp_reg_mr ibv_dereg_mr ibv_reg_mr \
		ibv_exp_reg_mr:access=0x400000000001 ibv_exp_reg_mr:access=2 ibv_alloc_null_mr caps
	assert_calls 'map([.call, .errno])' "$(jq -cn '[["ibv_exp_reg_mr", null], ["ibv_dereg_mr", null],
		["ibv_reg_mr", null], ["ibv_exp_reg_mr", null], ["ibv_exp_reg_mr", "EINVAL"]]')"
	assert_calls '.[3] | [.access, .path]' '[["LOCAL_WRITE","ON_DEMAND"],"odp"]'
}

# The address is recorded as the program passed it, before there is a buffer.
test_mellanox_ofed_allocates_the_buffer() {
	standins ofed
	traced client ibv_exp_reg_mr:addr=0:length=8K:access=0x2000000001
	assert_calls 'map([.addr, .length, .lkey])' "$(jq -cs 'map(["0x0", .length, .lkey])' standin.log)"
}

test_data_direct() {
	standins verbs mlx5 cuda
	local steps=(alloc=cuda export mlx5dv_reg_dmabuf_mr:flags=1 mlx5dv_reg_dmabuf_mr)
	local outcomes='map(select(.call == "mlx5dv_reg_dmabuf_mr") | .errno // .path)'
	traced STANDIN_NIC=data-direct client "${steps[@]}"
	assert_calls "$outcomes" '["data-direct","dmabuf"]'
	rm -rf trace
	assert_unharmed client "${steps[@]}"
	assert_calls "$outcomes" '["EOPNOTSUPP","dmabuf"]'
}

test_gdrcopy_refusals() {
	standins gdrapi cuda
	assert_unharmed client alloc=cuda gdr_pin_buffer:offset=4K gdr_map:offset=4K \
		gdr_pin_buffer gdr_map gdr_map gdr_pin_buffer_v2:flags=2 alloc=pool gdr_pin_buffer
	assert_calls 'map(.errno)' '[null,"EINVAL",null,null,"EAGAIN","EINVAL","EINVAL"]'
	assert_calls '.[0] | [.path, .memory]' '["gdrcopy","cuda"]'
}

test_gdr_close_releases_the_pins() {
	standins gdrapi cuda
	traced client alloc=cuda gdr_pin_buffer gdr_pin_buffer_v2 gdr_close
	assert_report '.totals | [.registrations, .deregistrations, .live]' '[2,2,0]'
}

test_inline_calls_on_a_device_that_mlx5_opened() {
	standins verbs mlx5
	traced client mlx5dv_open_device ibv_alloc_null_mr device=0 device=0 ibv_alloc_null_mr
	assert_calls 'map(.call)' '["ibv_alloc_null_mr","ibv_alloc_null_mr"]'
}

# As when a Python wheel brings its own. Each copy numbers its keys from the start.
test_two_copies_of_the_library() {
	standins verbs
	cp "$STANDINS/ofed/libibverbs.so.1" libibverbs-wheel.so
	assert_unharmed client alloc=host ibv_reg_mr library=./libibverbs-wheel.so ibv_reg_mr \
		ibv_exp_reg_mr ibv_dereg_mr ibv_dereg_mr library=libibverbs.so.1 ibv_reg_mr ibv_alloc_null_mr
	assert_calls 'map(select(.call != "ibv_dereg_mr") | .lkey / 256)' '[1,1,2,2,3]'
	assert_report '.totals | [.registrations, .deregistrations]' '[5,2]'
}

test_probes_are_neither_registrations_nor_failures() {
	standins verbs mlx5
	local nic
	for nic in odp no-dmabuf; do
		rm -rf trace
		assert_unharmed "STANDIN_NIC=$nic" client probe=nccl probe=ucx probe=mlx5 probe=odp
		assert_eq "$(<stderr)" ""
		assert_calls 'all(.probe)'
		assert_report '.totals | [.probes, .registrations, .failures, .deregistrations, .live]' \
			'[4,0,0,0,0]'
	done
}

test_a_bad_descriptor_is_no_probe() {
	standins verbs cuda
	assert_status 1 traced client alloc=cuda export close ibv_reg_dmabuf_mr
	assert_calls 'last | [.errno, .probe]' '["EBADF",false]'
}

test_queues_are_recorded_only_when_they_fail() {
	standins verbs
	local queues=(ibv_create_{cq,qp,srq}{,_ex})
	ulimit -l 64
	assert_unharmed STANDIN_NIC=memlock client "${queues[@]}" "${queues[@]/%/:entries=4096}"
	assert_eq "$(calls '.[] | select(.errno == "ENOMEM").call')" "$(printf '%s\n' "${queues[@]}")"
	assert_calls length 6
}

test_closing_a_device_ends_its_regions() {
	standins verbs
	assert_unharmed client quiet alloc=host:size=4K device=0 ibv_reg_mr \
		repeat=3 device=0 repeat=100 ibv_reg_mr end ibv_close_device
	# Those of the last round were never released while the process had use for memory.
	assert_report '.totals | [.registrations, .deregistrations, .live, .peak_bytes]' \
		"[301,200,101,$((101 * 4096))]"
	assert_calls '(map(select(.call == "ibv_close_device").lkey) | sort) ==
		(map(select(.call == "ibv_reg_mr").lkey)[1:201] | sort)'
}
