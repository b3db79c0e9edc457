# shellcheck shell=bash
# The rows that need a GPU, and the file that carries them to a host without libunwind or LTTng.

host_libraries=${LD_LIBRARY_PATH-} # real programs must not pick up those that came with LTTng

pack() {
	local root=$SCRATCH/pack programs
	cmake --build "$BUILD" --target test_programs >&2
	mkdir -p "$root"/{lib,tests/{bin,bench,standins},lttng/{bin,lib}}
	cp -L "$BUILD/lib/libmrtrace.so" "$root/lib"
	cp -a "$BUILD"/tests/bench/{bin,lib} "$root/tests/bench"
	cp -a "$BUILD/tests/bin/nccl-init" "$root/tests/bin"
	cp -a "$BUILD/tests/standins/verbs" "$root/tests/standins"

	mapfile -t programs < <(type -P lttng lttng-sessiond && find /usr/lib* -name lttng-consumerd)
	cp "${programs[@]}" "$root/lttng/bin"
	cp "$(find /usr/share/xml/lttng -name session.xsd)" "$root/lttng"
	# The host has its own C and C++ runtimes.
	ldd "${programs[@]}" "$BUILD/tests/bench/lib/libbench_textbook.so" |
		awk '$2 == "=>" && $1 !~ /^lib(c|m|gcc_s|stdc\+\+)\.so/ { print $3 }' | sort -u |
		xargs cp -t "$root/lttng/lib"
	tar -C "$root" -czf "$1" .
}

unpack() {
	BUILD=$SCRATCH/build
	mkdir "$BUILD"
	tar -C "$BUILD" -xf "$1"
	export PATH=$BUILD/lttng/bin:$PATH LTTNG_CONSUMERD64_BIN=$BUILD/lttng/bin/lttng-consumerd
	export LTTNG_SESSION_CONFIG_XSD_PATH=$BUILD/lttng
	export LD_LIBRARY_PATH=${host_libraries:+$host_libraries:}$BUILD/lttng/lib
}

row_gpu() {
	pair_row 'pair on a GPU pointer' 2 bench_pairs gpu=1 paths=16 pairs=20000
	pair_row 'the same with a ten-rule policy' 2 "MRTRACE_POLICY=$TEN_RULES" \
		bench_pairs gpu=1 paths=16 pairs=20000
}

# time_once plain|traced COMMAND...
time_once() {
	local preload=
	[[ $1 == plain ]] || preload=$SHIM
	LD_LIBRARY_PATH=$host_libraries MRTRACE_DIR=$TRACE bench_measure 1 "$preload" "${@:2}" | cut -d ' ' -f 1
}

# Prints the time of the first of two ranks. The NIC is the stand-in.
time_nccl() {
	local settings=(LD_LIBRARY_PATH="$BUILD/tests/standins/verbs:$host_libraries" "${NCCL_SETTINGS[@]}")
	rm -f nccl.id
	time_once "$1" env "${settings[@]}" NCCL_HOSTID=host1 nccl-init 1 2 nccl.id /dev/null >/dev/null &
	time_once "$1" env "${settings[@]}" NCCL_HOSTID=host0 nccl-init 0 2 nccl.id /dev/null
	wait $!
}

row_nccl() {
	# shellcheck source=tests/gpu/gpu.bash
	source "$SOURCE/tests/gpu/gpu.bash"
	rm -rf "$TRACE"
	time_nccl plain >/dev/null
	in_turn time_nccl plain traced
	[[ -d $TRACE ]] || die "the shim recorded nothing"
	within_noise 'NCCL init, two ranks' ns
}

time_torch() {
	time_once "$1" python3 -c 'import torch'
}

row_torch() {
	time_torch plain >/dev/null
	in_turn time_torch plain traced
	within_noise 'import torch' ns
}
