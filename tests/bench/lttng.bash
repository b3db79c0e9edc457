# shellcheck shell=bash
# A private LTTng session that records the textbook tracer.

lttng_pid=

lttng() {
	command lttng --no-sessiond "$@"
}

# isolate COMMAND...: starts over where a daemon of the machine's cannot be seen, if that is allowed.
isolate() {
	local namespaces=(unshare --map-root-user --mount)
	if [[ ${BENCH_ISOLATED-} ]]; then
		mount -t tmpfs none /run
		mount -t tmpfs none /dev/shm
	elif "${namespaces[@]}" mount -t tmpfs none /run 2>/dev/null; then
		BENCH_ISOLATED=1 exec "${namespaces[@]}" "$@"
	fi
}

start_lttng() {
	[[ ! $lttng_pid ]] || return 0
	export LTTNG_HOME=$SCRATCH/lttng
	mkdir "$LTTNG_HOME"
	lttng-sessiond --no-kernel --group "$(id -gn)" --background --pidfile "$LTTNG_HOME/pid" \
		&>lttng.log || die "lttng-sessiond did not start: $(<lttng.log)"
	lttng_pid=$(<"$LTTNG_HOME/pid")
	# Each processor gets a buffer that holds a whole run: 64 MiB, or 16 where there are many.
	lttng --quiet create bench --output "$SCRATCH/textbook-trace"
	lttng --quiet enable-channel --userspace --num-subbuf $(($(nproc --all) > 8 ? 4 : 16)) \
		--subbuf-size 4M calls
	lttng --quiet enable-event --userspace --channel calls 'textbook:*'
	lttng --quiet start
}

# Checks that the session recorded everything, sets textbook_bytes, and empties it.
drain_lttng() {
	lttng --quiet stop
	textbook_bytes=$(bytes_in textbook-trace)
	if ((textbook_bytes < 1 << 20)) || ! lttng list bench | grep 'Discarded events: 0$' >/dev/null; then
		die "the textbook tracer's session lost events"
	fi
	lttng --quiet clear
	lttng --quiet start
}

stop_lttng() {
	[[ $lttng_pid ]] || return 0
	kill "$lttng_pid" || true
	timeout 10 tail --pid "$lttng_pid" -s 0.1 -f /dev/null || true
}
