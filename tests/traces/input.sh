# shellcheck shell=bash
# What the tool makes of its input: directories, runs, dropped detail, damage and limits.

# poke FILE OFFSET BYTES: overwrites, with printf's escapes.
poke() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_an_empty_directory_gets_the_usual_reasons() {
	local command
	mkdir "$TRACE"
	for command in log report archive; do
		assert_status 2 "$MRTRACE" "$command" "$TRACE"
		assert_grep 'LD_PRELOAD did not reach' stderr
	done
	assert_status 2 "$MRTRACE" report missing
	assert_grep 'missing: No such file' stderr
	assert_status 2 "$MRTRACE" report stderr
	assert_grep 'Not a directory' stderr
}

test_without_an_operand_the_newest_default_directory_is_read() {
	make-trace mrtrace-a run=a start=5
	make-trace mrtrace-b run=b
	assert_eq "$("$MRTRACE" report --format json | jq -r .run)" a
}

test_directories_are_merged_and_copies_count_once() {
	make-trace a ranks=2 calls=2 missing=0
	make-trace b ranks=2 calls=2 missing=1
	cp -r b copy
	assert_eq "$("$MRTRACE" report --format json a b/ copy a | jq -c '[.traced_ranks, .totals.calls]')" \
		'[2,4]'
}

test_of_two_copies_the_one_that_reaches_further_is_read() {
	local copy order
	make-trace whole calls=2000 failing=0 segment=40000
	for copy in early holed capped; do
		cp -r whole "$copy"
	done
	rm early/*/segment-00000[1-9]
	poke holed/*/segment-000001 16384 'not a packet'
	rm capped/*/segment-000000
	for order in {early,holed,capped}' whole' 'whole '{early,holed,capped}; do
		# shellcheck disable=SC2086
		assert_eq "$("$MRTRACE" report --format json $order | jq -c '[.totals, .dropped_calls, .problems]')" \
			"$(TRACE=whole report '[.totals, 0, []]')"
	done
	# The one with fewer events, if it is the later.
	rm capped/*/segment-00000[12]
	assert_status 1 "$MRTRACE" report --fail-on error early capped
}

test_two_runs_are_never_summed() {
	make-trace "$TRACE" run=old calls=2
	make-trace "$TRACE" run=new calls=3 start=60
	assert_report '[.run, .totals.calls, .other_runs[].run]' '["new",3,"old"]'
	assert_status 0 "$MRTRACE" report "$TRACE"
	assert_grep 'Only run new .*--run picks: old' stdout
	assert_status 0 "$MRTRACE" log --run old "$TRACE"
	assert_eq "$(wc -l <stdout)" 2
	assert_grep 'other run' stderr
	assert_status 2 "$MRTRACE" log --run older "$TRACE"
	assert_grep '^  old ' stderr
}

test_processes_without_a_run_id_are_one_run_while_they_overlap() {
	make-trace "$TRACE" run= calls=4000
	make-trace "$TRACE" run= calls=2 start=1
	assert_report '[(.processes | length), (.other_runs | length)]' '[2,0]'
	make-trace "$TRACE" run= calls=2 start=600
	assert_report '[(.processes | length), .other_runs[].process_count]' '[1,2]'
}

test_a_capped_trace_has_the_totals_of_a_whole_one() {
	local steps=(quiet alloc=host ibv_reg_mr ibv_reg_mr:access=2 repeat=30000 ibv_reg_mr ibv_dereg_mr end)
	local figures='[(.totals | del(.register_ns, .release_ns, .longest_ns)), (.failures[] | [.errno, .site])]'
	standins verbs
	unset STANDIN_LOG
	TRACE=whole assert_status 1 traced client "${steps[@]}"
	assert_status 1 traced MRTRACE_MAX_SIZE=1M client "${steps[@]}"
	assert_report "$figures" "$(TRACE=whole report "$figures")"
	assert_report '.dropped_calls > 0 and any(.notes[]; test("MRTRACE_MAX_SIZE"))'
	assert_calls 'map(select(.recalled).errno) | unique' '[null,"EINVAL"]'
}

test_a_cut_off_file_gives_what_it_has() {
	make-trace "$TRACE" ranks=2 calls=1000
	truncate -s 30001 "$TRACE"/host-4001-*/segment-000000
	assert_report '.processes | map([.damaged, (.totals.calls / 400 | floor)])' '[[false,2],[true,1]]'
	assert_status 0 "$MRTRACE" log "$TRACE"
	assert_grep 'host-4001-.*cut off at byte' stderr
}

test_reading_goes_on_after_damage() {
	make-trace "$TRACE" calls=2000
	poke "$TRACE"/*/segment-000000 32768 'not a packet'
	assert_report '.totals.calls | . > 1600 and . < 2000'
	assert_status 0 "$MRTRACE" report "$TRACE"
	assert_grep '16 KiB could not be read: damaged at byte 32768' stdout
	assert_grep '^Memory +at least ' stdout
}

# zero_block NUMBER
zero_block() {
	local files=("$TRACE"/*/segment-000000)
	dd if=/dev/zero of="${files[0]}" bs=4096 seek="$1" count=1 conv=notrunc status=none
}

test_a_zeroed_block_gives_only_true_figures() {
	standins verbs
	unset STANDIN_LOG
	traced client quiet alloc=host ibv_reg_mr repeat=2000 ibv_reg_mr ibv_dereg_mr end ibv_dereg_mr
	zero_block 12
	assert_report '[.totals.peak_bytes / 1048576, .totals.live, .peak_is_exact, (.problems | length)]' \
		'[2,0,false,1]'
	assert_status 0 "$MRTRACE" report "$TRACE"
	assert_grep 'segment-000000: .* could not be read: damaged' stdout
	assert_grep '^Memory +at least 2 MiB at the peak; what was left at exit is unknown' stdout
	assert_status 0 "$MRTRACE" log --key 0x100 "$TRACE"
	assert_grep 'may be in the calls that could not be read' stdout
}

test_a_process_whose_end_is_unreadable_is_not_called_killed() {
	standins verbs
	traced client quiet alloc=host ibv_reg_mr repeat=70 ibv_reg_mr ibv_dereg_mr end
	zero_block 2
	assert_status 0 "$MRTRACE" report "$TRACE"
	assert_grep 'the end of the trace could not be read' stdout
	refute_grep 'killed,' stdout
}

has_a_call_in_flight() {
	[[ $(report '[.totals.calls, .in_flight]' 2>/dev/null) == '[1,1]' ]]
}

test_half_a_packet_is_damage_only_once_its_writer_is_gone() {
	local files size
	standins verbs
	traced STANDIN_NIC=hang=dereg client alloc=host ibv_reg_mr ibv_dereg_mr &>/dev/null &
	await has_a_call_in_flight
	files=("$TRACE"/*/segment-000000)
	head -c 24 "${files[0]}" >start
	# Part of a header, and then the rest of it with part of an event.
	for size in 8 24; do
		head -c "$size" start | tail -c 16 >>"${files[0]}"
		assert_report '[.problems, .totals.live]' '[[],1]'
	done
	kill -KILL "$(report '.processes[0].pid')"
	wait
	assert_report '.problems | map(test("cut off at byte"))' '[true]'
}

test_zeros_after_the_last_packet_are_damage() {
	make-trace "$TRACE" calls=10
	truncate -s +4096 "$TRACE"/*/segment-000000
	assert_report '[.totals.calls, (.problems | length)]' '[10,1]'
}

test_a_packet_header_that_is_older_than_its_events_is_damage() {
	make-trace "$TRACE" calls=2000
	poke "$TRACE"/*/segment-000000 $((32768 + 8)) '\x80\x00\x00\x00'
	assert_report '.problems | map(test("damaged at byte 32784"))' '[true]'
}

test_other_files_are_no_obstacle() {
	make-trace "$TRACE" calls=10
	mkdir "$TRACE"/{empty,pipe,junk,folder,folder/segment-000000}
	mkfifo "$TRACE"/{pipe/segment-000000,pipe/metadata,symbols-x.json}
	perl -e 'srand 1; print map { chr rand 256 } 1 .. 100000' | tee "$TRACE"/symbols-y.json >"$TRACE"/junk/segment-000000
	ln -s . "$TRACE"/loop
	ln -s nowhere "$TRACE"/dangling
	assert_report '[.totals.calls, (.problems | length)]' '[10,2]'
}

test_a_newer_format_is_refused() {
	make-trace "$TRACE"
	poke "$TRACE"/*/segment-000000 4 '\x02'
	assert_status 2 "$MRTRACE" report "$TRACE"
	assert_grep 'format 2.*newer mrtrace' stderr
}

test_a_huge_file_that_is_no_trace_is_refused_at_once() {
	mkdir -p "$TRACE"/process
	truncate -s 1T "$TRACE"/process/segment-000000
	assert_status 2 timeout 60 "$MRTRACE" report "$TRACE"
	assert_grep 'no readable trace' stderr
}

test_more_processes_than_descriptors() {
	make-trace "$TRACE" ranks=100 calls=2
	ulimit -n 32
	assert_report .totals.calls 200
}
