# shellcheck shell=bash disable=SC2016
# `mrtrace run` on one host: the environment, signals, the exit status and the summary.
# shellcheck source=tests/launch/run.bash
source "$TESTS/launch/run.bash"

test_it_traces_and_sums_up_on_stderr() {
	standins verbs
	assert_status 0 run -- client alloc=host ibv_reg_mr ibv_dereg_mr
	refute_grep mrtrace stdout
	assert_grep '1 registration' stderr
	TRACE=$(echo mrtrace-*)
	assert_grep "mrtrace report .*$TRACE" stderr
	assert_report .totals.registrations 1
}

test_a_job_that_registers_nothing_leaves_nothing() {
	assert_status 0 run true
	assert_grep '[Nn]othing was traced' stderr
	assert_status 0 run -o unused -q true
	assert_eq "$(<stderr)" ""
	assert_eq "$(echo *)" "stderr stdout"
}

test_the_directory_holds_when_the_job_moves() {
	standins verbs
	TRACE=$PWD/'new/a b:é'
	run -o 'new/a b:é' -- env -C / client alloc=host ibv_reg_mr
	assert_report .totals.registrations 1
	MRTRACE_DIR=by-variable run -- env -C / client alloc=host ibv_reg_mr
	TRACE=by-variable assert_report .totals.registrations 1
}

test_the_summary_is_of_this_run_alone() {
	standins verbs
	run -o trace -- client alloc=host ibv_reg_mr ibv_reg_mr ibv_reg_mr
	assert_status 0 run -o trace -- client alloc=host ibv_reg_mr
	assert_grep '\b1 registration' stderr
	assert_status 0 run -o trace -- true
	refute_grep '[13] registration' stderr
}

test_names_outlast_the_program() {
	standins verbs
	cp "$PROGRAMS/client" program
	run -o trace -- ./program alloc=host ibv_reg_mr
	rm program
	assert_calls 'any(.[0].stack[]; .function == "main" and .line > 0)'
}

test_the_command_gets_its_words_and_input_unchanged() {
	assert_eq "$(run -q printf '[%s]' -o -- '' 'a b' $'\xff' --export=x)" $'[-o][--][][a b][\xff][--export=x]'
	assert_eq "$(LC_ALL=C run -q -- printf '[%s]' -- -n é)" '[--][-n][é]'
	assert_eq "$(echo input | run -q cat)" input
	assert_eq "$(run -q ls /proc/self/fd)" "$(ls /proc/self/fd)"
}

test_it_exits_as_the_command_did() {
	assert_status 7 run sh -c 'exit 7'
	assert_status 127 run ./missing
	assert_grep 'cannot run ./missing: No such file' stderr
	refute_grep traced stderr
	assert_status 126 run /dev/null
	assert_status 7 env --ignore-signal=CHLD "${RUN[@]}" sh -c 'exit 7'
	assert_status 7 sh -c 'exec "$@" 2>&-' sh "${RUN[@]}" sh -c 'exit 7'
	# A shell cannot tell an exit with 143 from a death by SIGTERM.
	assert_eq "$(perl -e 'print system @ARGV' "${RUN[@]}" -q sh -c 'kill -TERM $$')" 15
}

test_an_existing_preload_is_kept_and_ours_comes_once() {
	local first=${SANITIZER_RUNTIME:+$SANITIZER_RUNTIME:}
	assert_eq "$(plain env "LD_PRELOAD=${first}libm.so.6 libz.so.1" mrtrace run -q mrtrace run -q printenv LD_PRELOAD)" \
		"${first}libm.so.6:libz.so.1:$SHIM"
}

test_a_program_with_address_sanitizer_starts() {
	[[ $SANITIZE != *thread* ]] || skip "two sanitizers cannot share a process"
	echo 'int main(void) { return 0; }' | gcc -fsanitize=address -o checked -x c -
	assert_status 0 run ./checked
	assert_status 0 run env ASAN_OPTIONS=detect_leaks=0 ./checked
	assert_grep 'detect_leaks=0' <(run -q printenv ASAN_OPTIONS)
}

test_it_can_be_installed_where_the_loader_cannot_name_it() {
	standins verbs
	mkdir -p 'my tools:1'/{bin,lib}
	cp "$MRTRACE" 'my tools:1/bin'
	cp "$SHIM" 'my tools:1/lib'
	RUN[-2]=$PWD/'my tools:1/bin/mrtrace'
	XDG_CACHE_HOME=$PWD/cache assert_status 0 run -o trace client alloc=host ibv_reg_mr
	refute_grep 'ld\.so' stderr
	assert_report .totals.registrations 1

	rm 'my tools:1/lib/libmrtrace.so'
	assert_status 2 run true
	assert_grep 'cannot find .*libmrtrace.so' stderr
}

test_bad_settings_are_refused_before_anything_starts() {
	assert_status 2 run
	assert_status 2 run -o '' touch started
	assert_status 2 run -o -- touch started
	assert_status 2 run --policy dmabuff touch started
	assert_grep dmabuf\\b stderr
	assert_status 2 run --policy-file missing --policy-file /dev/null touch started
	assert_status 2 run --policy-file '' touch started
	MRTRACE_POLICY=odp:mn=1 assert_status 2 run touch started
	MRTRACE_MAX_SIZE=lots assert_status 2 run touch started
	assert_grep '^mrtrace run: MRTRACE_MAX_SIZE is not a size such as 64M$' stderr
	MRTRACE_OUTPUT=files assert_status 2 run touch started
	MRTRACE_DRYRUN=1 assert_status 2 run touch started
	assert_grep 'MRTRACE_DRY_RUN' stderr
	[[ ! -e started ]]
}

test_rules_travel_as_text_and_options_replace_variables() {
	printf '# comment\r\n ODP : min=1M \r\n' >rules
	MRTRACE_POLICY=no-odp MRTRACE_POLICY_FILE=missing assert_status 0 \
		run -n -p pin -p dmabuf --policy-file rules env
	assert_grep '^MRTRACE_POLICY=pin;dmabuf;odp:min=1M$' stdout
	assert_grep '^MRTRACE_DRY_RUN=1$' stdout
	refute_grep MRTRACE_POLICY_FILE stdout
}

test_every_policy_option_counts() {
	printf 'pin # no newline' >first
	echo no-odp >second
	assert_eq "$(run -q --policy-file first -p 'odp # why' --policy-file second -p dmabuf printenv MRTRACE_POLICY)" \
		'odp;dmabuf;pin;no-odp'
}

test_a_policy_applies_unless_the_run_is_dry() {
	standins verbs
	assert_status 1 run --policy fail:errno=EIO client alloc=host ibv_reg_mr
	assert_grep 'ibv_reg_mr EIO' stdout
	assert_status 0 run --dry-run --policy fail:errno=EIO client alloc=host ibv_reg_mr
}

test_ranks_inside_a_launcher_share_a_run_and_print_nothing() {
	local rank
	standins verbs
	for rank in 1 0; do
		SLURM_JOB_ID=77 SLURM_STEP_ID=3 SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=2 \
			assert_status 0 run client alloc=host ibv_reg_mr
		assert_eq "$(<stderr)" ""
	done
	TRACE=mrtrace-77.3 assert_report '[.processes[].rank] | sort' '[0,1]'
}

test_names_are_stored_for_ranks_that_have_no_job_id() {
	local rank
	standins verbs
	cp "$PROGRAMS/client" program
	for rank in 1 0; do
		PMI_RANK=$rank PMI_SIZE=2 MPI_LOCALRANKID=$rank assert_status 0 run ./program alloc=host ibv_reg_mr
		assert_eq "$(<stderr)" ""
	done
	rm program
	TRACE=mrtrace-local assert_calls 'any(.[0].stack[]; .function == "main" and .line > 0)'
}
