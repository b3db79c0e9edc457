# shellcheck shell=bash
# Real Slurm with two nodes, both inside the Soft-RoCE guest.

start_slurm() {
	needs slurmctld slurmd srun sbatch
	export SLURM_CONF=$PWD/slurm.conf
	cat >"$SLURM_CONF" <<-END
		ClusterName=test
		SlurmctldHost=localhost(127.0.0.1)
		AuthType=auth/none
		CredType=cred/none
		ProctrackType=proctrack/pgid
		MailProg=/bin/true
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool-%n
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd-%n.pid
		SlurmdParameters=config_overrides
		MessageTimeout=60
		NodeName=node[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[7001-7002]
		PartitionName=all Nodes=ALL Default=YES
	END
	echo CgroupPlugin=cgroup/v1 >cgroup.conf
	slurmctld -D &>slurmctld.log &
	slurmd -D -N node1 &>node1.log &
	slurmd -D -N node2 &>node2.log &
	await nodes_are_idle
}

nodes_are_idle() {
	[[ $(sinfo --noheader --format '%D %t') == '2 idle' ]]
}

assert_both_ranks_in() {
	TRACE=$1 assert_report '[(.processes | map(.rank) | sort), .totals.registrations]' '[[0,1],2]'
}

# One case, since the daemons take a while to start.
vm_test_srun_and_sbatch() {
	local job=("$PROGRAMS/client" alloc=host ibv_reg_mr)
	start_slurm

	assert_status 0 srun -N 2 mrtrace run -- "${job[@]}"
	refute_grep mrtrace stderr
	assert_both_ranks_in mrtrace-1.0

	assert_status 0 mrtrace run -o outside -- srun -N 2 --export=LD_LIBRARY_PATH "${job[@]}"
	assert_grep '2 of 2 ranks' stderr
	assert_both_ranks_in outside

	assert_status 0 mrtrace run -q -- srun --export=ALL,LD_PRELOAD=libm.so.6 printenv LD_PRELOAD
	assert_eq "$(<stdout)" "libm.so.6:$SHIM"

	sbatch -N 2 --export=LD_LIBRARY_PATH --output=batch.log \
		--wrap "${MRTRACE@Q} run -o batch -- /usr/bin/srun ${job[*]@Q}"
	await grep -qs '2 of 2 ranks' batch.log
	assert_both_ranks_in batch
}
