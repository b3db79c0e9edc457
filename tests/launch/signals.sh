# shellcheck shell=bash disable=SC2016
# Signals and the terminal reach the command as if `mrtrace run` did not stand between.
# shellcheck source=tests/launch/run.bash
source "$TESTS/launch/run.bash"

test_signals_reach_the_command() {
	local signal status
	for signal in TERM HUP USR1 INT; do
		env --default-signal "${RUN[@]}" sh -c \
			'trap "exit 9" "$0"; touch "$0"; while :; do sleep 0.05; done' "$signal" &
		await test -e "$signal"
		kill "-$signal" $!
		status=0
		wait $! || status=$?
		assert_eq "$status" 9
	done
}

test_the_command_inherits_which_signals_are_ignored_and_blocked() {
	local with=(env '--ignore-signal=HUP,CHLD' --block-signal=USR2) show=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
	assert_eq "$("${with[@]}" "${RUN[@]}" -q "${show[@]}")" "$("${with[@]}" "${show[@]}")"
}

test_sigkill_takes_the_command_along() {
	"${RUN[@]}" sh -c 'echo $$ >pid; exec sleep 100' &
	await test -s pid
	kill -KILL $!
	await sh -c '! grep -qs "^State:.[^Z]" "/proc/$(cat pid)/status"'
}

# at_terminal TYPIST SCRIPT: a shell with job control runs the script, in which "$@" is `run -q`.
# What the function TYPIST prints is typed, and the file `screen` gets what the terminal shows.
at_terminal() {
	printf 'set -m\n%s\n' "$2" >script.sh
	{ "$1" && await test -e finished; } |
		env --default-signal SHELL=/bin/bash timeout 100 \
			script -qec "bash script.sh ${RUN[*]@Q} -q; touch finished" /dev/null >screen
}

# state_is STATE PID
state_is() {
	grep -qs "^State:.$1" "/proc/$2/status"
}

interrupt() {
	await test -e ready
	printf '\3'
}

# assert_one_interrupt COMMAND: it runs count.pl.
assert_one_interrupt() {
	cat >count.pl <<-'END'
		setpgrp if @ARGV;
		$SIG{INT} = sub { $count++ };
		open READY, ">ready";
		select undef, undef, undef, 0.01 until $count;
		select undef, undef, undef, 0.1 for 1 .. 5;
		open COUNT, ">count";
		print COUNT $count;
	END
	at_terminal interrupt "trap : INT; $1"
	assert_eq "$(<count)" 1
}

test_an_interrupt_at_the_terminal_arrives_once() {
	assert_one_interrupt '"$@" perl count.pl'
}

test_an_interrupt_reaches_a_command_in_its_own_process_group() {
	assert_one_interrupt '"$@" perl count.pl own-group'
}

test_an_interrupt_reaches_such_a_command_in_a_pipeline() {
	assert_one_interrupt '"$@" perl count.pl own-group | env --ignore-signal=INT cat'
}

test_an_interrupt_reaches_a_command_in_its_own_session() {
	assert_one_interrupt '"$@" setsid perl count.pl'
}

suspend_then_answer() {
	await test -s pid
	printf 'one\n'
	await test -e ready
	printf '\32'
	await test -e suspended
	await state_is T "$(<pid)"
	touch seen
	printf 'two\n'
}

# assert_suspends_and_reads [WRAPPER]
assert_suspends_and_reads() {
	echo 'echo $$ >pid; read -r first; : >ready; read -r second; echo "got $first $second"' >ask.sh
	at_terminal suspend_then_answer "
		\"\$@\" ${1-} sh ask.sh
		echo \"stopped with \$?\"
		touch suspended
		until test -e seen; do sleep 0.05; done
		fg"
	assert_grep 'stopped with 148' screen
	assert_grep 'got one two' screen
}

test_the_command_reads_the_terminal_and_can_be_suspended() {
	assert_suspends_and_reads
}

test_so_it_does_under_timeout() {
	assert_suspends_and_reads 'timeout 90'
}

test_so_it_does_in_a_process_group_of_its_own_making() {
	assert_suspends_and_reads "perl -e 'setpgrp; exec @ARGV'"
}

# MPICH looks once, as it starts, and gives the ranks no input if it is in the background.
test_timeout_has_the_terminal_from_the_start() {
	printf '#!/bin/sh\nread -r _ _ _ _ group _ _ foreground _ </proc/$$/stat\necho "$group $foreground" >groups; echo $$ >pid\n' >timeout
	chmod +x timeout
	at_terminal true '"$@" nice ./timeout 9 app'
	assert_eq "$(<groups)" "$(<pid) $(<pid)"
}

# start_job [PERL]: as a job of its own, since the kernel lets no orphaned process group stop.
start_job() {
	set -m
	env --default-signal "${RUN[@]}" -q perl -e "${1-};" -e '
		open PID, ">pid"; print PID $$; close PID;
		select undef, undef, undef, 0.01 until -e "end";
		exit 9' &
	set +m
	await test -s pid
}

assert_job_ends() {
	local status=0
	touch end
	await eval "! state_is '[^Z]' $!"
	wait $! || status=$?
	assert_eq "$status" 9
}

test_a_stop_and_a_continue_reach_the_command() {
	start_job
	kill -TSTP $!
	await state_is T "$(<pid)"
	await state_is T $!
	kill -CONT $!
	assert_job_ends
}

test_the_tool_goes_on_if_the_command_handles_the_stop() {
	start_job '$SIG{TSTP} = sub { open HANDLED, ">handled" }'
	kill -TSTP $!
	await test -e handled
	assert_job_ends
}

test_the_command_alone_can_be_stopped_and_continued() {
	start_job
	kill -STOP "$(<pid)"
	await state_is T "$(<pid)"
	kill -CONT "$(<pid)"
	assert_job_ends
}
