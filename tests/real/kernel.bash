# shellcheck shell=bash
# For cases in the Soft-RoCE guest: the kernel's own view of what a job registered.

TRACING=/sys/kernel/tracing

# The uverbs handler sees refused calls too; the driver's function has the arguments.
watch_kernel() {
	if [[ ! -d $TRACING/events/kprobes/asked ]]; then
		# shellcheck disable=SC2016 # these are the kernel's variables
		printf '%s\n' 'p:asked ib_uverbs_reg_mr' 'p:released rxe_dereg_mr' \
			'p:registered rxe_reg_user_mr addr=$arg2 length=$arg3:u64' >>$TRACING/kprobe_events
		echo 1 >$TRACING/events/kprobes/enable
	fi
	: >$TRACING/trace
}

no_region_is_left() {
	[[ ! $(rdma res show mr) ]]
}

# The job has ended, so the kernel has also released what it left registered.
assert_kernel_agrees() {
	local registrations='map(select(.call | test("^ibv_reg_mr")))'
	await no_region_is_left
	cat $TRACING/trace >kernel.log
	"$MRTRACE" log --format jsonl "$TRACE" >calls.jsonl
	assert_eq "$(jq -s "$registrations | length" calls.jsonl)" "$(grep -c ' asked: ' kernel.log)"
	assert_eq "$(jq -rs "${registrations}[] | select(.errno == null) |
		\"addr=\(.addr) length=\(.length)\"" calls.jsonl | sort)" \
		"$(grep -o 'addr=.*' kernel.log | sort)"
	assert_report '.totals | [.registrations > 0, .failures, .deregistrations + .live]' \
		"[true,0,$(grep -c ' released: ' kernel.log)]"
	echo "the kernel and the trace agree on $(grep -c ' asked: ' kernel.log) registrations"
}

# An emulated guest on a busy host does register slowly.
assert_no_alarm() {
	assert_report '.findings | map(select(.severity != "info" and .id != "slow-registration"))' '[]'
}

is_listening() {
	[[ $(ss -Hltn "sport = $1") ]]
}

# pair PORT [VAR=VALUE]... COMMAND...: traces a server, then the same command as its client.
pair() {
	traced "${@:2}" >server.log 2>&1 &
	await is_listening "$1"
	assert_status 0 traced "${@:2}" 192.0.2.1
	wait $! || fail "the server failed:" "$(<server.log)"
}

# Left alone, two ranks on one host would talk through shared memory and register nothing.
# shellcheck disable=SC2034,SC2054
OPEN_MPI=(mpirun.openmpi --allow-run-as-root --oversubscribe -np 2
	--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self)
export UCX_TLS=rc_verbs,ud_verbs,self
