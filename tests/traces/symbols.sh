# shellcheck shell=bash
# Names and lines: from the binary, its debug file, a sysroot or the archive, and never wrong ones.
standins verbs

# The functions and lines of the traced program's frames.
names() {
	"$MRTRACE" log --format jsonl "$@" "$TRACE" |
		jq -c '[.stack[] | select(.module | endswith("/program")) | [.function, .line]]'
}

# Traces a copy of the client, and notes its names in `known`.
trace_program() {
	[[ ! $EMULATOR ]] || skip "a copy of a program does not run under an emulator"
	cp "$PROGRAMS/client" program
	objcopy "$@" program
	traced ./program alloc=host ibv_reg_mr
	known=$(names)
	assert_eq "$(jq 'any(.[0] == "main" and .[1] > 0)' <<<"$known")" true
}

assert_no_lines() {
	assert_eq "$(names "$@" | jq -c 'map(.[1]) | unique')" '[null]'
}

test_a_missing_binary_leaves_module_and_offset() {
	trace_program
	mv program moved
	assert_no_lines
	assert_calls '.[0].stack[0] | (.module | endswith("/program")) and .offset > 0'
	"$MRTRACE" log --stacks "$TRACE" >lines
	assert_grep '^    program\+0x[0-9a-f]+$' lines
}

test_a_rebuilt_binary_gives_no_wrong_names() {
	trace_program
	cp "$PROGRAMS/client-linked" program
	assert_eq "$(names | jq -c unique)" '[[null,null]]'
}

test_without_a_build_id_only_an_untouched_binary_is_trusted() {
	trace_program --remove-section .note.gnu.build-id
	cp "$PROGRAMS/client-linked" other
	objcopy --remove-section .note.gnu.build-id other
	touch -r program other
	cp -p other program
	assert_eq "$(names | jq -c unique)" '[[null,null]]'
}

test_a_sysroot_has_the_binary_or_its_debug_file() {
	local id
	trace_program
	id=$(readelf -n program | sed -n 's/.*Build ID: //p')
	mkdir -p "root$PWD" flat "debug/usr/lib/debug/.build-id/${id:0:2}" wrong
	objcopy --only-keep-debug program "debug/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	cp program "root$PWD"
	cp "$PROGRAMS/client-linked" wrong/program
	mv program flat
	for root in root flat debug; do
		assert_eq "$(names --sysroot "$root")" "$known"
	done
	assert_no_lines --sysroot wrong
}

test_a_debug_link_is_followed() {
	trace_program
	objcopy --only-keep-debug program program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug program
	assert_eq "$(names)" "$known"
	rm program.debug
	assert_no_lines
}

test_an_archive_keeps_the_names_of_every_run() {
	trace_program
	traced MRTRACE_RUN_ID=second client alloc=host ibv_reg_mr
	local first
	first=$(report '.other_runs[].run')
	assert_status 0 "$MRTRACE" archive "$TRACE"
	assert_eq "$(wc -l <stdout)" 2
	rm program
	mv "$TRACE" elsewhere
	TRACE=elsewhere
	assert_eq "$(names --run "$first")" "$known"
	"$MRTRACE" archive "$TRACE"
	assert_eq "$(names --run "$first")" "$known"
	assert_eq "$(stat -c %a "$TRACE"/symbols-* | sort -u)" 600
}

test_copies_of_a_program_share_their_call_sites() {
	export MRTRACE_RUN_ID=job
	trace_program
	mkdir copy
	cp program copy
	traced copy/program alloc=host ibv_reg_mr
	assert_report '.sites | map(.process_count)' '[2]'
	assert_calls 'map(.stack[0].module) | unique | length' 2
}

test_nothing_is_downloaded() {
	needs strace
	trace_program
	strip program
	DEBUGINFOD_URLS=file://$PWD/server ASAN_OPTIONS=detect_leaks=0 \
		strace -f -o system-calls -e trace=%network,%file "$MRTRACE" log --stacks "$TRACE" >lines
	assert_grep 'program"' system-calls
	refute_grep 'socket\(|connect\(|debuginfod|/server' system-calls
}
