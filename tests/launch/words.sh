# shellcheck shell=bash disable=SC2016
# Which words of a command `run` changes. The launchers here only print what they get.
# shellcheck source=tests/launch/run.bash
source "$TESTS/launch/run.bash"

NAMES='LD_PRELOAD,ASAN_OPTIONS(,MRTRACE_[A-Z_]+){3}'
THEIRS=LD_PRELOAD=libm.so.6
BOTH=$THEIRS:$SHIM

# words PROGRAM WORD...: what a program of that name gets.
words() {
	printf '#!/bin/sh\nprintf "%%s\\n" "$*"\n' >"$1"
	chmod +x "$1"
	run -q -- "./$1" "${@:2}"
}

assert_untouched() {
	assert_eq "$(words "$@")" "${*:2}"
}

# assert_preload_kept PROGRAM WORD...: every $THEIRS, and nothing else, is changed.
assert_preload_kept() {
	local given=${*:2}
	assert_eq "$(words "$@")" "${given//$THEIRS/$BOTH}"
}

test_slurm_export_lists_are_extended() {
	assert_grep "^--export=$NAMES true --export=NONE$" <(words srun --export=NONE true --export=NONE)
	assert_grep "^-lp test --mem 1G --export $NAMES,A=1 true$" <(words srun -lp test --mem 1G --export A=1 true)
	assert_grep "^-n1 a : --export=$NAMES b$" <(words srun -n1 a : --export=NONE b)
	assert_preload_kept srun "--export=ALL,A_LD_PRELOAD=1,$THEIRS,A=1" true
	assert_grep "^$NAMES$" <(SLURM_EXPORT_ENV=NONE run -q printenv SLURM_EXPORT_ENV)
}

test_an_option_means_nothing_to_another_launcher() {
	assert_untouched mpirun --export=NONE -np 1 app
	assert_untouched srun -genvnone -x "$THEIRS" --comment "$THEIRS" app
	assert_untouched env -u "$THEIRS" "A=b,$THEIRS" app
	assert_untouched env -S "$THEIRS app" "$THEIRS"
	assert_untouched srun.sh --export=NONE
	assert_untouched app mpirun -x "$THEIRS"
}

test_an_unfinished_command_is_left_to_its_launcher() {
	assert_untouched mpirun
	assert_untouched mpirun : : -x
	assert_untouched mpirun --mca mca_base_env_list
	assert_untouched mpiexec -genv LD_PRELOAD :
	assert_untouched srun --export
	assert_untouched timeout -k
	assert_untouched env '' =
}

test_launchers_are_followed_through_wrappers() {
	assert_preload_kept timeout -s INT 60 nice -n 5 env -u A "$THEIRS" mpirun -x "$THEIRS" app
	assert_preload_kept salloc -N 2 taskset -c 0-3 stdbuf -oL srun "--export=ALL,$THEIRS" app
	assert_preload_kept mpirun --map-by node numactl -N 0 env "$THEIRS" a : -x "$THEIRS" b
}

test_whatever_the_options_the_arguments_stay() {
	local -A options=(
		[mpirun]="-np 2|--oversubscribe|--mca a b|-genv A=1|-env A 1|-x A|--np=2|--new value|--"
		[srun]="-n2|-N 2|-l|--exclusive|--mem 1G|--time=5|-K|-Jn|-uc 4|--new value|--"
		[env]="-i|-u A|-C/|--chdir /|--chdir=/|A=1|-v|--new value|--"
	)
	local bait=(--export=NONE --export x -x "$THEIRS" -genvnone --tune x "$THEIRS" env mpirun)
	local launcher round choices before after
	RANDOM=1
	for launcher in mpirun srun env; do
		IFS='|' read -ra choices <<<"${options[$launcher]}"
		for ((round = 0; round < 15; round++)); do
			before='' after=''
			for _ in 1 2 3; do
				before+=" ${choices[RANDOM % ${#choices[@]}]}"
				after+=" ${bait[RANDOM % ${#bait[@]}]} ${bait[RANDOM % ${#bait[@]}]}"
			done
			# shellcheck disable=SC2086
			assert_untouched "$launcher" $before ./absent $after
		done
	done
}
