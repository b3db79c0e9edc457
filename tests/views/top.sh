# shellcheck shell=bash
# mrtrace top, on a running job.
standins verbs

# tmux is the terminal. Its server is this test's own.
terminal() {
	tmux -f /dev/null -S "$SOCKET" "$@"
}

screen_has() {
	terminal capture-pane -p >screen
	grep -qE -- "$1" screen
}

open_terminal() {
	needs tmux
	SOCKET=$(mktemp -u)
	trap 'terminal kill-server; rm -f "$SOCKET"; jobs -p | xargs -r kill' EXIT
	terminal new-session -d -x 80 -y 24 "$1; echo status \$?; stty -a | grep -o -- '-*echo '; sleep 100"
}

test_it_waits_for_a_job_follows_it_and_ends_with_it() {
	"$MRTRACE" top --interval 50ms trace >frames &
	local top=$!
	await grep -q "trace does not exist yet" frames
	traced MRTRACE_QUIET=1 client quiet alloc=host ibv_reg_mr:access=2 ibv_reg_mr \
		repeat=3000 ibv_reg_mr ibv_dereg_mr sleep=20ms end &
	await grep -qE '^Per second: [1-9][0-9.,]* registered .* [1-9][0-9.,]* deregistered' frames
	await grep -q '^Live 1 MiB, peak 2 MiB; .* 1 failure' frames
	kill "$(calls '.[0].pid')"
	wait "$top"
	assert_grep '1 process on .*: 1 running' frames
	assert_grep '^ibv_reg_mr +EINVAL +1 ' frames
	assert_grep '1 process on .*: 1 cut-off' frames
}

test_a_hung_call_is_shown_with_its_age() {
	traced STANDIN_NIC=hang=dereg client alloc=host ibv_reg_mr ibv_dereg_mr &
	"$MRTRACE" top --interval 0.05 trace >frames &
	await grep -qE '^ibv_dereg_mr +[0-9.]+ s +1 MiB .* < main' frames
	kill "$(calls '.[0].pid')"
	wait $!
	assert_grep '^ibv_dereg_mr +cut-off' frames
}

test_many_ranks_fit_the_terminal_and_q_restores_it() {
	make-trace trace ranks=200 calls=4 failing=7 killed=9
	open_terminal "$MRTRACE top trace"
	await screen_has 'Per second'
	await screen_has '^\.\.\. and [0-9]+ more'
	assert_grep '200 of 200 ranks on 25 hosts' screen
	assert_grep '^ibv_reg_mr +ENOMEM +1 +memlock-limit +rank 7' screen
	terminal resize-window -x 100 -y 50
	await screen_has '^rank 25 '
	terminal send-keys q
	await screen_has '^echo'
	assert_grep '^status 0' screen
}

# wait_out_a_finished_run COMMAND
wait_out_a_finished_run() {
	traced MRTRACE_RUN_ID=old client alloc=host:size=3M ibv_reg_mr
	open_terminal "$MRTRACE $1 trace"
	await screen_has 'has ended; --run old shows it'
	assert_grep 'Waiting for a new run' screen
	traced MRTRACE_RUN_ID=new client alloc=host:size=5M ibv_reg_mr
	await screen_has '^status 0'
	assert_grep ' 5 MiB' screen
	refute_grep ' 3 MiB|already ended' screen
}

test_on_a_terminal_it_waits_for_the_run_after_a_finished_one() {
	wait_out_a_finished_run 'top --interval 50ms'
}

test_so_does_log_follow() {
	wait_out_a_finished_run 'log --follow'
}

test_a_finished_run_is_shown_as_such_where_nothing_waits() {
	make-trace trace run=old ranks=2
	assert_status 0 "$MRTRACE" top trace
	assert_grep '^Run old had already ended' stdout
	open_terminal "$MRTRACE top --count 5 trace && $MRTRACE top --run old trace"
	await screen_has '^status 0'
	terminal capture-pane -p -S - >screen
	assert_eq "$(grep -c '^Run old had already ended' screen)" 2
}

test_bad_usage_is_refused() {
	assert_status 2 "$MRTRACE" top --interval soon trace
	assert_grep "not 'soon'" stderr
	assert_status 2 "$MRTRACE" top --interval 0 trace
	assert_status 2 "$MRTRACE" top --count -1 trace
}
