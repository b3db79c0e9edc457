# shellcheck shell=bash disable=SC2154
# The HTML report in Chromium. Each visit also fails on a console message or a request.
# shellcheck source=tests/views/views.bash
source "$TESTS/views/views.bash"

test_a_healthy_job_says_so_in_both_themes() {
	make-trace trace calls=40
	browse 'text .finding .badge' 'text nav a' 'count svg .area' \
		'scheme dark' 'click #theme' 'count [data-theme=light]' 'click #theme' 'count [data-theme=dark]'
	assert_eq "${seen[*]}" '["No findings"] ["Findings","Timeline","Stacks","Paths","Sites","Processes","Regions"] 1 1 1'
}

test_a_failing_job_has_its_findings_first() {
	make-trace trace ranks=4 calls=40 gpu=1 failing=2
	browse 'text section:first-of-type .finding.error .fix' 'count svg .area' 'count svg .failed' \
		'text .cell.troubled b' 'click #failures tbody tr' 'text #failures .stack li:nth-child(-n+2)'
	assert_eq "$(jq -r '.[0]' <<<"${seen[0]}")" "$(report '.findings[0].fix')"
	assert_eq "${seen[*]:1:2}" '2 1'
	assert_eq "$(jq length <<<"${seen[3]}")" 1
	assert_eq "${seen[4]}" '["ncclCommRegister in libnccl.so.2","exchange in train"]'
}

test_tables_sort_and_search() {
	local names='text #processes tbody td:first-child' first='text #processes tbody tr:first-child td:first-child'
	make-trace trace ranks=30 calls=20 failing=17
	browse "$first" 'count #processes tbody tr' \
		'click #processes th:nth-child(6) button' "$first" \
		'click #processes th:first-child button' 'text #processes tbody tr:nth-child(11) td:first-child' \
		'click #processes th:first-child button' "$first" \
		'click #processes .more button' 'count #processes tbody tr' \
		'type #processes input = NODE3  rank' "$names" \
		'type #processes input = 4017' "$names" \
		'type #processes input = nothing like it' "$names"
	assert_eq "${seen[*]:0:6}" '["rank 0"] 12 ["rank 17"] ["rank 10"] ["rank 29"] 30'
	assert_eq "${seen[6]}" '["rank 29","rank 28","rank 27","rank 26","rank 25","rank 24"]'
	assert_eq "${seen[*]:7}" '["rank 17"] []'
}

test_the_flame_graph_weighs_zooms_and_highlights() {
	make-trace trace calls=30 live=30 gpu=1
	browse 'text .flame button' 'hover .flame button' 'text #tip' \
		'click #stacks .choice button:nth-child(2)' 'hover [aria-label=ibv_reg_mr]' 'text #tip' \
		'click [aria-label=ibv_reg_mr]' 'text .flame button:not(.dim)' \
		'type #stacks input = nccl' 'text .flame button:not(.dim)'
	assert_eq "$(jq -c '.[:5]' <<<"${seen[0]}")" '["all","[train]","main","exchange","ncclCommRegister"]'
	assert_eq "${seen[1]}" '["all4.38 MiB, 100.0% of all"]'
	assert_eq "${seen[*]:2}" '["ibv_reg_mr15, 50.0% of all"] ["ibv_reg_mr"] ["ncclCommRegister"]'
}

test_a_huge_flame_graph_drops_thin_frames_but_not_their_weight() {
	make-trace trace calls=16000 stacks=8000 depth=4 live=0 numbered=1
	browse 'text #stacks small' 'click #stacks .choice button:nth-child(2)' 'hover [aria-label=main]' 'text #tip'
	assert_grep 'all adds the thinnest' browsed
	assert_eq "${seen[1]}" '["maintrain8,000, 100.0% of all"]'
	assert_eq "$(view folded-count | wc -l)" 8000
}

test_the_odd_ones_of_4096_ranks_stand_out() {
	make-trace trace ranks=4096 calls=4 live=1 depth=4 failing=1234 missing=77
	make-trace other calls=400 live=300 depth=4 ranks=1 host=spare
	rm -r trace/*-4000-*
	mv other/* trace
	browse 'count .cell' 'count .cell.troubled' 'count .cell.missing' 'count .cell.odd' \
		'text .ranks aside .toned' 'count tbody tr' \
		'click .cell.troubled' 'text #processes tbody tr:first-child td:first-child'
	assert_eq "${seen[*]:0:5}" '4096 1 1 1 ["rank 1234","rank 0"]'
	((seen[5] < 100)) || fail "the page starts with ${seen[5]} rows"
	assert_eq "${seen[6]}" '["rank 1234"]'
	(($(stat -c %s report.html) < 1 << 20)) || fail "the page is too large for a ticket"
}

test_the_ranks_of_absent_hosts_do_not_fill_the_picture() {
	make-trace all ranks=64 calls=4
	mkdir trace
	mv all/*-400[0-7]-* trace
	browse 'count .cell' 'text .notes dd'
	assert_eq "${seen[0]}" 8
	assert_grep 'No trace of ranks 8-63' browsed
}

test_a_job_that_only_failed_has_a_page() {
	make-trace trace calls=0 failing=0
	browse 'value data#registrations, data#failures' 'count svg'
	assert_eq "${seen[*]}" '[0,1] 0'
}
