# shellcheck shell=bash
# What scripts/release made, and the other ways to install: each runs the main job by itself.

DIST=$SOURCE/build-release/dist

# assert_runs_the_job PREFIX
assert_runs_the_job() {
	"$SOURCE/examples/trace-exchange" "$1/bin/mrtrace" . >output
	TRACE=traces MRTRACE=$1/bin/mrtrace assert_report \
		'[(.processes | length), .totals.registrations > 0, .totals.failures]' '[2,true,0]'
	assert_eq "$(realpath "$("$1/bin/mrtrace" run -q printenv LD_PRELOAD)")" "$(realpath "$1/lib/libmrtrace.so")"
	[[ -s $1/share/man/man1/mrtrace.1 && -s $1/share/bash-completion/completions/mrtrace ]]
}

leave_the_checkout() {
	cd "$(mktemp -d)" || exit
	# shellcheck disable=SC2064 # this directory
	trap "rm -rf '$PWD'" EXIT
	export PATH=/usr/bin:/usr/sbin LD_LIBRARY_PATH=
}

test_the_library_needs_only_glibc_2_28() {
	readelf --wide --dynamic --version-info "$DIST/libmrtrace.so" >facts
	assert_grep 'NEEDED.*libc\.so\.6' facts
	refute_grep NEEDED <(grep -vE '\[(lib(c|dl|pthread)|ld-linux.*)\.so\.[0-9]\]' facts)
	assert_eq "$({ grep -oP 'Name: \KGLIBC_\S+' facts && echo GLIBC_2.28; } | sort -V | tail -n 1)" GLIBC_2.28
}

test_the_library_exports_only_what_it_wraps() {
	nm -D --defined-only "$DIST/libmrtrace.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' >exports
	assert_grep '^ibv_reg_mr$' exports
	refute_grep . <(grep -vxFf <(grep -oE '\w+' "$SOURCE/include/mrtrace/calls.h" && printf '%s\n' dlsym dlvsym dlerror __asan_default_options) exports)
}

test_the_library_traces_a_program_on_glibc_2_28() {
	local sysroot
	sysroot=$("$SOURCE/scripts/conda-env" sysroot_linux-64=2.28)/x86_64-conda-linux-gnu/sysroot
	local old=(gcc "--sysroot=$sysroot" "-B$sysroot/usr/lib64" "-L$sysroot/usr/lib64" -x c)
	echo 'void *ibv_reg_mr() { return 0; }' | "${old[@]}" -shared -o libibverbs.so.1 -
	cat >program.c <<-'END'
		#include <dlfcn.h>
		int main(void) {
			void *(*reg_mr)() = dlsym(dlopen("./libibverbs.so.1", RTLD_NOW), "ibv_reg_mr");
			return reg_mr(0L, main, 1L, 0) != 0;
		}
	END
	"${old[@]}" -o program program.c -ldl "-Wl,--dynamic-linker=$sysroot/lib64/ld-linux-x86-64.so.2" \
		"-Wl,--disable-new-dtags,-rpath,$sysroot/lib64"
	preloaded "$DIST/libmrtrace.so" "MRTRACE_DIR=$TRACE" ./program
	assert_calls 'map(.call)' '["ibv_reg_mr"]'
}

test_the_tarball_can_be_moved_and_brings_its_libraries() {
	leave_the_checkout
	tar -xf "$DIST"/mrtrace-*.tar.gz
	mv mrtrace-* 'moved here'
	ldd 'moved here/bin/mrtrace' >libraries
	assert_grep 'libglib.*moved here' libraries
	refute_grep '=>' <(grep -vE 'moved here|/lib[cm]\.so' libraries)
	assert_runs_the_job "$PWD/moved here"
}

test_the_debian_package() {
	leave_the_checkout
	assert_grep libglib <(dpkg-deb --field "$DIST"/mrtrace_*.deb Depends)
	apt-get install --simulate "$DIST"/mrtrace_*.deb
	dpkg-deb --extract "$DIST"/mrtrace_*.deb .
	[[ ! -e usr/lib/mrtrace ]]
	assert_runs_the_job "$PWD/usr"
}

test_a_clone_builds_and_installs() {
	leave_the_checkout
	git clone --quiet "file://$SOURCE" clone
	cmake -S clone -B clone/build -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=Debug
	cmake --build clone/build -j "$(nproc)"
	cmake --install clone/build --prefix "$PWD/prefix"
	rm -rf clone
	assert_runs_the_job "$PWD/prefix"
}
