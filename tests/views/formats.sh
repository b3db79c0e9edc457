# shellcheck shell=bash disable=SC2154
# The formats of the report against each other, and against the tools that read them.
# shellcheck source=tests/views/views.bash
source "$TESTS/views/views.bash"

metric() {
	awk -v name="mrtrace_$1{" 'index($0, name) == 1 { sum += $NF } END { printf "%d\n", sum }' metrics
}

folded_sum() {
	view "$1" | awk '{ sum += $NF } END { printf "%d\n", sum }'
}

events() {
	jq -c ".traceEvents | $1" perfetto.json
}

# Of each rank's 100 calls, 10 register for good and the rest are 45 pairs.
test_all_formats_agree_on_the_totals() {
	local name names=(registrations failures deregistrations bytes peak_bytes live live_bytes)
	local -A total
	make-trace trace ranks=20 calls=100 gpu=1 failing=3 killed=4 missing=5
	for name in "${names[@]}" register_ns; do
		total[$name]=$(report ".totals.$name")
	done
	assert_eq "${total[registrations]} ${total[deregistrations]} ${total[live]} ${total[failures]}" '1045 855 190 1'

	view prometheus >metrics
	local metrics=(registrations_total failures_total deregistrations_total registered_bytes_total
		peak_bytes live_regions live_bytes)
	for name in "${!names[@]}"; do
		assert_eq "$(metric "${metrics[name]}")" "${total[${names[name]}]}"
		[[ ${names[name]} == peak_bytes ]] ||
			assert_eq "$(metric "path_${metrics[name]}")" "${total[${names[name]}]}"
	done
	assert_grep "^mrtrace_registration_seconds_total.* 0\\.0*${total[register_ns]}$" metrics

	browse "${names[@]/#/value data#}" 'text data#bytes, data#peak_bytes, data#live_bytes' 'text data#registrations'
	assert_eq "${seen[*]:0:7}" "$(for name in "${names[@]}"; do echo "[${total[$name]}]"; done | xargs)"
	assert_eq "${seen[8]}" '["1,045"]'

	local sizes
	mapfile -t sizes < <(jq -r '.[]' <<<"${seen[7]}")
	view text >report.txt
	assert_grep "1,045 registrations \\(${sizes[0]}\\), 855 deregistrations, 1 failure" report.txt
	assert_grep " ${sizes[1]} at the peak; ${sizes[2]} in 190 regions" report.txt

	assert_eq "$(folded_sum folded) $(folded_sum folded-count) $(folded_sum folded-time)" \
		"${total[bytes]} ${total[registrations]} ${total[register_ns]}"
	view perfetto >perfetto.json
	assert_eq "$(events '[map(select(.ph == "b").args.bytes) | length, add] + [map(select(.cat == "failure")) | length]')" \
		"[${total[registrations]},${total[bytes]},${total[failures]}]"
}

test_perfetto_has_calls_lifetimes_and_counters() {
	make-trace trace ranks=2 calls=4 live=2 killed=1
	view perfetto >perfetto.json
	local pid
	pid=$(events '.[] | select(.args.name == "rank 0 (node0, pid 4000)").pid')
	assert_eq "$(events "map(select(.pid == $pid and .ph == \"X\").name)")" \
		'["ibv_reg_mr","ibv_reg_mr","ibv_reg_mr","ibv_dereg_mr"]'
	assert_eq "$(events "map(select(.pid == $pid and .ph == \"C\").args.bytes / 1024)")" '[64,192,448,192,0]'
	assert_eq "$(events 'map(select(.cat == "region")) | group_by(.id2) | map([map(.ph), .[0].ts <= .[1].ts]) | [length, unique]')" \
		'[6,[[["b","e"],true]]]'
	assert_eq "$(events "map(select(.ph == \"B\") | [.name, .pid == $pid])")" '[["ibv_reg_mr",false]]'
	assert_eq "$(events 'map(.ts) | max * 1000 | round')" "$(report .duration_ns)"
}

test_folded_stacks_run_from_the_outermost_frame() {
	make-trace trace calls=6 live=6 depth=3 gpu=1
	assert_eq "$(view folded-count | sort)" 'main;exchange;ncclCommRegister;ibv_reg_dmabuf_mr 3
main;exchange;ncclCommRegister;ibv_reg_mr 3'
}

test_promtool_accepts_the_metrics() {
	needs promtool
	make-trace trace ranks=4 calls=20 gpu=1 failing=1 killed=2 missing=3
	view prometheus >metrics
	promtool check metrics < <(view prometheus)
	assert_grep '^mrtrace_cause_findings\{run="made-up",id="memlock-limit",severity="error"\} 1$' metrics
	assert_eq "$(metric missing_ranks) $(metric calls_in_flight)" '1 1'
	assert_eq "$(sed 's/ [^ ]*$//' metrics | sort | uniq -d)" ''
}

# shellcheck disable=SC2016
test_hostile_text_stays_text() {
	local bad=$'=1+1 </script><img src=x onerror=alert`1`><!-- @DATA@ "q\' \\ ;$HOME %s \e[31m\e]0;t\a\r\n\xc2\x9b\xff\xc0'
	local shown='=1+1 </script><img src=x onerror=alert`1`><!-- @DATA@ "q'\'' \ ;$HOME %s \x1b[31m\x1b]0;t\x07\x0d\x0a\xc2\x9b\xff\xc0'
	local format
	needs promtool
	make-trace plain ranks=3 calls=20
	make-trace trace ranks=3 calls=20 failing=1 killed=2 "command=$bad" "function=$bad" "run=$bad" \
		"host=${bad//\//}" "program=/opt/$bad"
	for format in text json html perfetto folded prometheus; do
		view "$format" >"out.$format"
	done
	"$MRTRACE" diff plain trace >out.diff
	"$MRTRACE" diff --format json plain trace >out.diff-json
	"$MRTRACE" top --count 1 trace >out.top
	for format in out.*; do
		iconv -f UTF-8 -t UTF-8 "$format" >/dev/null
		! grep -aP '[\x00-\x09\x0b-\x1f\x7f-\x9f]' "$format" || fail "$format has control characters"
	done

	assert_eq "$(jq -r .command out.json)" "$shown"
	assert_eq "$(jq -r .otherData.run out.perfetto)" "$shown"
	assert_eq "$(jq -r '.environment[] | select(.name == "command").b' out.diff-json)" "$shown"
	for format in text diff top; do
		grep -qF "${shown%%\\x*}" "out.$format" || fail "out.$format lacks the text"
	done
	assert_eq "$(awk -F ';' '{ print NF, $3 }' out.folded)" "5 ${shown//;/:}"
	promtool check metrics <out.prometheus
	assert_eq "$(sed -n 's/^mrtrace_live_bytes{run=\(.*\)} .*/\1/p' out.prometheus | jq -r .)" "$shown"

	browse 'click #failures tbody tr' 'click #sites tbody tr' 'click #processes tbody tr' \
		'click #regions tbody tr' 'hover .cell' 'hover .flame button:nth-child(4)' \
		'text h1, #tip b, #processes .detail dd code' 'count img, main script, #tip script'
	assert_eq "$(jq -r 'select(length == 3) | unique[]' <<<"${seen[0]}")" "$shown"
	assert_eq "${seen[1]}" 0
}

test_every_view_says_that_it_shows_one_of_two_runs() {
	local format
	make-trace trace run=old calls=20
	make-trace trace run=new calls=20 start=60
	for format in perfetto folded prometheus; do
		assert_status 0 view "$format"
		assert_grep 'Only run new is counted' stderr
	done
	assert_status 0 "$MRTRACE" top trace
	assert_grep 'Only run new is counted' stdout
	assert_status 0 "$MRTRACE" diff trace trace
	assert_grep 'newest run new' stdout
	browse 'text .notes'
	assert_grep 'Only run new is counted' browsed
}

test_a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
	local format
	make-trace trace calls=5000
	for format in html perfetto folded prometheus; do
		{ view "$format" 2>stderr || true; } | head -c 1 >/dev/null
		assert_eq "$(<stderr)" ''
		! view "$format" >/dev/full 2>stderr || fail "$format ignores a full disk"
		assert_grep 'cannot write' stderr
	done
}
