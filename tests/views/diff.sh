# shellcheck shell=bash disable=SC2016
# mrtrace diff, on made-up jobs and on the shim's traces of the stand-ins.
# shellcheck source=tests/views/views.bash
source "$TESTS/views/views.bash"

# changes FILTER ARGUMENT...
changes() {
	"$MRTRACE" diff --format json "${@:2}" | jq -c "$1"
}

test_two_alike_runs_have_no_changes() {
	make-trace a ranks=4 run=a
	make-trace b ranks=4 run=b
	assert_eq "$(changes '[.changes, .findings, .environment, .failures, .sites] | add' a b)" '[]'
	first_screen a b
	assert_grep 'Nothing of note' screen
}

test_totals_are_those_of_the_reports() {
	make-trace a ranks=2 calls=50
	make-trace trace ranks=3 calls=500 gpu=1 failing=1
	assert_report ".totals as \$own | $(changes '.totals | map_values(.b)' a trace) |
		length == 9 and (to_entries | all(.value == \$own[.key]))"
	assert_eq "$(changes '.totals.registrations.a' a trace)" 60
}

# For random pairs of jobs: the rows add up to the change in the totals, and B against A mirrors A against B.
test_rows_add_up_and_sides_mirror() {
	local round side
	RANDOM=${TEST_SEED:-1}
	for round in {1..12}; do
		for side in a b; do
			make-trace "$side$round" ranks=$((1 + RANDOM % 9)) calls=$((RANDOM % 200)) live=$((RANDOM % 30)) \
				stacks=$((1 + RANDOM % 9)) gpu=$((RANDOM % 2)) failing=$((RANDOM % 9)) function=f$((RANDOM % 2))
		done
		assert_eq "$(changes '. as $all | [("registrations", "bytes", "live") as $key | ("paths", "sites") as $rows |
			$all | ([.[$rows][][$key] | .b - .a] | add // 0) == (.totals[$key] | .b - .a)] +
			[([.failures[].failures | .b - .a] | add // 0) == (.totals.failures | .b - .a)] | all' {a,b}"$round")" true
		local figures='[.totals, (.findings, .environment, .paths, .failures, .sites | sort_by(.id, .name))]'
		assert_eq "$(changes "$figures"' | walk(if type == "object" and has("a") then . + {a: .b, b: .a} else . end)' {a,b}"$round")" \
			"$(changes "$figures" {b,a}"$round")"
	done
}

test_a_larger_job_is_judged_per_process() {
	make-trace a ranks=2
	make-trace b ranks=16
	assert_eq "$(changes .changes a b)" '["A has 2 processes, B 16; totals are judged per process."]'
}

# ranks DIRECTORY COUNT STEP...: one after another, so that the job's peak is that of one.
ranks() {
	local rank
	for ((rank = 0; rank < $2; rank++)); do
		TRACE=$1 traced MRTRACE_RUN_ID="$1" RANK=$rank WORLD_SIZE="$2" client "${@:3}"
	done
}

test_changes_between_jobs_of_two_sizes_are_those_of_a_process() {
	local size
	standins verbs
	steady_clock
	ranks a 2 alloc=host:size=8M ibv_reg_mr ibv_dereg_mr
	for size in 4 2; do
		ranks "b$size" 8 alloc=host:size=${size}M ibv_reg_mr ibv_dereg_mr
		assert_eq "$("$MRTRACE" diff --format json a "b$size" | jq -r '.changes[]')" \
			"Bytes at the peak fell from 8 MiB to $size MiB per process.
Bytes registered fell from 8 MiB to $size MiB per process.
A has 2 processes, B 8; totals are judged per process."
	done
	ranks same 8 alloc=host:size=8M ibv_reg_mr ibv_dereg_mr
	assert_eq "$(changes '.changes | length' a same)" 1
}

test_totals_are_called_similar_only_if_all_are() {
	local large=(alloc=host:size=8M ibv_reg_mr ibv_dereg_mr)
	standins verbs
	steady_clock
	ranks a 1 "${large[@]}" alloc=host:size=4K repeat=4 ibv_reg_mr ibv_dereg_mr end
	ranks b 1 repeat=5 "${large[@]}" end
	assert_eq "$(changes .changes a b)" '["Bytes registered rose from 8.02 MiB to 40 MiB."]'
	ranks left 1 "${large[@]}" alloc=host:size=4K repeat=6 ibv_reg_mr end
	assert_eq "$(changes .changes a left)" '["Regions not released rose from 0 to 6."]'
}

test_an_inexact_peak_gives_way_to_that_of_a_process() {
	make-trace a ranks=2 calls=400 live=100 segment=4000
	make-trace b ranks=2 calls=400 live=200 segment=4000
	rm b/*/segment-000000
	assert_eq "$(changes '.changes | map(test("^Bytes at the peak rose .* per process")) | any' a b)" true
	assert_status 0 "$MRTRACE" diff a b
	assert_grep '^bytes at the peak .* at least [0-9.]+ .iB *$' stdout
}

test_a_good_and_a_bad_host() {
	make-trace trace ranks=16 calls=20 failing=9
	first_screen trace --host node0 --host ' NODE1 '
	assert_grep 'Only B has the error memlock-limit.* locked memory unlimited 8 MiB' screen
	refute_grep incomplete screen
	assert_status 2 "$MRTRACE" diff trace --host node0 --host node7
	assert_grep "no host 'node7'.*: node0 node1$" stderr
}

test_hosts_that_ran_apart_and_runs_in_one_directory() {
	make-trace trace run=old host=good calls=20
	make-trace trace run=new host=bad calls=20 gpu=1 start=60
	assert_eq "$(changes '[.a.run, .b.run]' trace --host good0 --host bad0)" '["old","new"]'
	assert_eq "$(changes .changes trace --run new --run old)" \
		'["A registered GPU memory as dma-buf; B registered none."]'
}

test_bad_usage_is_refused() {
	make-trace a
	assert_status 2 "$MRTRACE" diff a
	assert_grep 'needs two' stderr
	assert_status 2 "$MRTRACE" diff a a a
	assert_status 2 "$MRTRACE" diff --format html a a
	assert_status 2 "$MRTRACE" diff a absent
	assert_grep absent stderr
}

# The two processes are loaded at different addresses, and B's library at a different path.
test_sites_match_across_address_randomisation() {
	standins verbs
	mkdir moved
	cp "$LIBRARIES/libvia.so" moved
	TRACE=a traced client alloc=host ibv_reg_mr "via=$LIBRARIES/libvia.so" ibv_reg_mr_iova2 end
	TRACE=b traced client alloc=host ibv_reg_mr via=moved/libvia.so ibv_reg_mr_iova2 ibv_reg_mr_iova2 end
	assert_eq "$(changes '.sites | map(.registrations)' a b)" '[{"a":1,"b":2}]'
}

test_sites_match_after_a_rebuild_moves_their_lines() {
	local side
	needs cc
	standins verbs
	cat >job.c <<-'END'
		#include <infiniband/verbs.h>
		#line LINE
		int main(void)
		{
			static char buffer[4096];
			struct ibv_pd *pd = ibv_alloc_pd(ibv_open_device(*ibv_get_device_list(NULL)));
			for (int i = 0; i < LINE; i++)
				ibv_reg_mr(pd, buffer, sizeof(buffer), 0);
		}
	END
	for side in a:1 b:2; do
		cc -g "-DLINE=${side#*:}" -o "job-${side%:*}" job.c -libverbs
		TRACE=${side%:*} traced "./job-${side%:*}"
	done
	[[ $(TRACE=a report '.sites[0].site') != "$(TRACE=b report '.sites[0].site')" ]] || fail "the site did not move"
	assert_eq "$(changes '.sites | map(.registrations)' a b)" '[{"a":1,"b":2}]'
}

test_dmabuf_against_peermem() {
	standins verbs cuda
	TRACE=a traced STANDIN_NIC=peermem NCCL_DMABUF_ENABLE=0 client alloc=cuda ibv_reg_mr
	TRACE=b traced client alloc=cuda export ibv_reg_dmabuf_mr
	first_screen a b
	assert_grep 'A registered GPU memory as peer memory, B as dma-buf.* NCCL_DMABUF_ENABLE 0 \(not set\)' screen
}

# nccl/ holds what tests/gpu/nccl.sh recorded on an H200, with the stand-in NIC. Only the directory
# in the traces' paths was changed. tests/gpu/diff.sh records afresh.
test_real_nccl_with_and_without_dmabuf() {
	first_screen "$TESTS"/views/nccl/{dmabuf,no-dmabuf}
	assert_grep 'A registered GPU memory as dma-buf; B registered none' screen
	assert_grep 'Only B has the warning host-staging.* NCCL_DMABUF_ENABLE \(not set\) 0' screen
	first_screen "$TESTS"/views/nccl/{peermem,dmabuf}
	assert_grep 'A registered GPU memory as peer memory, B as dma-buf.* peer-memory module yes no' screen
}

test_text_fits_a_narrow_terminal() {
	local width
	cp -r "$TESTS"/views/nccl/{,no-}dmabuf .
	for width in 40 50 60 70; do
		COLUMNS=$width "$MRTRACE" diff dmabuf no-dmabuf >diff.txt
		assert_grep 'GPU dma-buf' diff.txt
		refute_grep "^.{$((width + 1))}" diff.txt
	done
}
