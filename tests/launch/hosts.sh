# shellcheck shell=bash disable=SC2016
# The settings reach a rank on another host. That host is a loopback address, and in place of ssh
# the real launchers get an agent that clears the environment.
# shellcheck source=tests/launch/run.bash
source "$TESTS/launch/run.bash"

export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 THEIRS=kept HOME=$PWD
AGENT=$TESTS/launch/clearing-agent
OPEN_MPI_4=(mpirun.openmpi --mca plm_rsh_agent "$AGENT" -H 127.0.0.2 -np 1)
MPICH=(mpiexec.hydra -launcher rsh -launcher-exec "$AGENT" -localhost 127.0.0.1 -hosts 127.0.0.2)

[[ ! $SANITIZE ]] || skip "the launchers do not run under a sanitizer's runtime"

# assert_arrives LAUNCHER...: leaves the far rank's environment in the file stdout.
assert_arrives() {
	MRTRACE_MAX_SIZE=8M assert_status 0 run -o 'a b' --policy 'odp; pin' -- "$@" /usr/bin/printenv
	assert_grep "^LD_PRELOAD=(.*:)?$SHIM$" stdout
	assert_grep "^MRTRACE_DIR=$PWD/a b$" stdout
	assert_grep '^MRTRACE_POLICY=odp;pin$' stdout
	assert_grep '^MRTRACE_MAX_SIZE=8M$' stdout
	assert_grep '^MRTRACE_RUN_ID=.' stdout
}

assert_arrives_with_theirs() {
	assert_arrives "$@"
	assert_grep '^THEIRS=kept$' stdout
}

assert_open_mpi_forwards() {
	assert_arrives "$@"
	refute_grep '^THEIRS=' stdout
	assert_arrives_with_theirs "$@" -x THEIRS
	assert_arrives_with_theirs "$@" --mca mca_base_env_list THEIRS
	OMPI_MCA_mca_base_env_list=THEIRS assert_arrives_with_theirs "$@"
	assert_arrives_with_theirs sh -c '"$@"' sh "$@" -x THEIRS
	assert_arrives "$@" -x LD_PRELOAD=libm.so.6
	assert_grep '^LD_PRELOAD=libm.so.6:' stdout
	assert_arrives timeout -k 5 100 "$@" --mca mca_base_env_list LD_PRELOAD=libm.so.6
	assert_grep '^LD_PRELOAD=libm.so.6:' stdout

	local show=(/usr/bin/printenv LD_PRELOAD)
	local two=(--oversubscribe "${show[@]}" : -np 1 -x LD_PRELOAD=libm.so.6 "${show[@]}")
	assert_status 0 run -q "$@" "${two[@]}"
	assert_eq "$(grep -c "$SHIM$" stdout)" 2
	assert_grep '^libm.so.6:' stdout

	echo '-x LD_PRELOAD=libz.so.1' >tune
	assert_status 0 run -q "$@" --tune "$PWD/tune" "${two[@]}"
	assert_eq "$(sort stdout)" "libm.so.6:$SHIM"$'\n'"libz.so.1:$SHIM"
}

test_open_mpi_4() {
	needs mpirun.openmpi
	assert_open_mpi_forwards "${OPEN_MPI_4[@]}"
}

test_open_mpi_5() {
	needs micromamba
	PATH=$("$SOURCE/scripts/conda-env" openmpi=5)/bin:$PATH
	assert_open_mpi_forwards mpirun --prtemca plm_ssh_agent "$AGENT" -H 127.0.0.2 -np 1
}

test_open_mpi_4_with_lists_in_files() {
	needs mpirun.openmpi
	echo '-x THEIRS' >tune
	assert_arrives_with_theirs "${OPEN_MPI_4[@]}" --tune "$PWD/tune"
	assert_status 0 run flock lock "${OPEN_MPI_4[@]}" --tune "$PWD/tune" printenv THEIRS
	assert_grep 'traced only if it has LD_PRELOAD;' stderr

	echo '--mca mca_base_env_list THEIRS' >tune
	assert_status 0 run -q "${OPEN_MPI_4[@]}" --tune "$PWD/tune" printenv THEIRS
	refute_grep mrtrace stderr

	echo '--mca btl self' >tune
	assert_arrives "${OPEN_MPI_4[@]}" --tune "$PWD/tune"
	assert_arrives_with_theirs "${OPEN_MPI_4[@]}" --tune "$PWD/tune" --mca mca_base_env_list THEIRS
	mkdir .openmpi
	echo 'mca_base_env_list = THEIRS' >.openmpi/mca-params.conf
	assert_arrives_with_theirs "${OPEN_MPI_4[@]}"
}

test_a_script_with_its_own_list_still_runs() {
	needs mpirun.openmpi
	echo "${OPEN_MPI_4[*]@Q} --mca mca_base_env_list THEIRS printenv THEIRS" >job.sh
	assert_status 0 run sh job.sh
	assert_grep '^kept$' stdout
	assert_grep 'traced only if it has LD_PRELOAD;' stderr
}

# Hydra dies of SIGPIPE if it passes the end of its input on to a job that has already finished.
keep_stdin_open() {
	mkfifo stdin
	exec <>stdin
}

test_mpich() {
	needs mpiexec.hydra
	keep_stdin_open
	assert_arrives_with_theirs "${MPICH[@]}" -n 1
	assert_arrives_with_theirs "${MPICH[@]}" -genvlist THEIRS -n 1
	assert_arrives "${MPICH[@]}" -genvnone -n 1
	refute_grep '^THEIRS=' stdout
	assert_arrives "${MPICH[@]}" -n 1 -envnone
	assert_arrives "${MPICH[@]}" -genv LD_PRELOAD libm.so.6 -genvnone -n 1
	assert_grep '^LD_PRELOAD=libm.so.6:' stdout
	assert_arrives "${MPICH[@]}" -genvlist=THEIRS -n 1 -env LD_PRELOAD=libm.so.6
	assert_grep '^LD_PRELOAD=libm.so.6:' stdout
}

test_a_program_that_only_the_ranks_can_find_keeps_its_arguments() {
	needs mpiexec.hydra mpirun.openmpi
	keep_stdin_open
	local words=(--export out.csv --export=csv --tune x -genvnone -x LD_PRELOAD=a.so LD_PRELOAD=b.so)
	local launcher
	mkdir elsewhere
	ln -s /bin/echo elsewhere/app
	for launcher in 'env -C' 'mpiexec.hydra -n 1 -wdir' 'mpirun.openmpi -np 1 --wdir'; do
		# shellcheck disable=SC2086
		assert_status 0 run $launcher "$PWD/elsewhere" ./app "${words[@]}"
		assert_eq "$(<stdout)" "${words[*]}"
		refute_grep 'its own list' stderr
	done
}

test_the_summary_counts_the_traced_ranks() {
	needs mpirun.openmpi
	standins verbs
	assert_status 0 run mpirun.openmpi --oversubscribe -np 2 client alloc=host ibv_reg_mr : -np 1 true
	assert_grep '2 of 3 ranks' stderr
}
