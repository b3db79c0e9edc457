# shellcheck shell=bash
# Places that cannot take a trace, and places that are shared with others.
# shellcheck source=tests/harm/harm.bash
source "$TESTS/harm/harm.bash"

# goes_on REGEX [VAR=VALUE]... hazard STEP...: one line says why tracing ended, and rules still apply.
goes_on() {
	assert_unharmed "${@:2}"
	assert_eq "$(wc -l <stderr)" 1
	assert_grep "^mrtrace: .*$1" stderr
	assert_status 126 traced MRTRACE_POLICY=fail:errno=ENOMEM:min=8K "${@:2}" pair=8192
	assert_grep 'ibv_reg_mr of 8192 bytes: Cannot allocate memory' stderr
}

# records_all STEP...: into $TRACE, through several segments.
records_all() {
	unnoticed "$SMALL" hazard "$@" hold=1 churn=10000 pair=2
	assert_totals 10002 10001 0
}

test_a_missing_directory_is_made() {
	TRACE=$PWD/a/b/c
	unnoticed hazard pair=1
	assert_totals 1 1 0
}

test_a_directory_that_cannot_be_made() {
	touch file
	TRACE=$PWD/file/trace goes_on 'file/trace.*Not a directory' hazard pair=1 pair=2
	TRACE=/proc/trace goes_on '/proc/trace.*No such file' hazard pair=1 pair=2
	TRACE=$PWD/$(printf 'long/%.0s' {1..1000}) goes_on '' hazard pair=1 pair=2
}

test_a_directory_that_is_deleted_during_the_run() {
	needs_native
	goes_on 'trace' "$SMALL" 'HAZARD_SHELL=rm -rf trace' hazard pair=1 shell "$CHURN"
}

test_a_working_directory_that_is_deleted() {
	mkdir gone
	(cd gone && rmdir ../gone && preloaded "$PRELOAD" hazard pair=1 pair=2) >stdout 2>stderr
	assert_grep 'pair=2 done' stdout
	assert_eq "$(grep -c '^mrtrace: ' stderr)" 1
}

test_without_mmap() {
	needs_native
	records_all no-mmap
}

test_mmap_stops_working() {
	needs_native
	unnoticed "$SMALL" hazard hold=1 no-mmap "$CHURN"
	assert_totals 20001 20000 0
}

test_without_fallocate() {
	needs_native
	records_all no-fallocate
}

# Writing past the limit raises SIGXFSZ, which kills.
test_a_low_limit_on_file_size() {
	needs_native
	local size
	for size in 1024 32768; do
		goes_on 'File too large' prlimit "--fsize=$size" hazard pair=1 "$CHURN"
		goes_on 'File too large' prlimit "--fsize=$size" hazard no-mmap pair=1 "$CHURN"
	done
}

# Not even the line on stderr fits.
test_no_file_may_grow() {
	needs_native
	needs_no_sanitizer
	assert_eq "$(traced prlimit --fsize=0 hazard pair=1 2>stderr)" 'pair=1 done'
}

test_the_program_lowers_its_limit_on_file_size() {
	needs_native
	goes_on 'File too large' hazard pair=1 limit-files=1024 "$CHURN"
	goes_on 'File too large' hazard no-mmap pair=1 limit-files=1024 "$CHURN"
}

test_a_low_limit_on_descriptors() {
	needs_native
	unnoticed "$SMALL" prlimit --nofile=16 hazard "$CHURN"
	assert_totals 20000 20000 0
	goes_on 'Too many open files' prlimit --nofile=16 hazard use-up-descriptors pair=1 pair=2
}

test_descriptors_run_out_during_the_run() {
	needs_native
	assert_unharmed "$SMALL" prlimit --nofile=64 hazard pair=1 use-up-descriptors "$CHURN"
	# The shim may get by on the descriptors that it has; if not, it must say so.
	[[ $(report .totals.registrations) == 20001 ]] || assert_grep 'Too many open files' stderr
}

# Somebody's files, with the names that a trace uses.
make_victim() {
	mkdir victim
	echo precious | tee victim/{metadata,segment-0000{00..40}} >/dev/null
	victim_state >victim.before
}

victim_state() {
	find victim -printf '%p %s %m\n' | sort
	cat victim/* 2>&1 || true
}

assert_victim_is_intact() {
	victim_state | diff victim.before -
}

test_a_link_in_place_of_the_default_directory() {
	make_victim
	ln -s victim mrtrace-run7
	assert_status 0 preloaded "$PRELOAD" MRTRACE_RUN_ID=run7 hazard pair=1
	assert_victim_is_intact
	assert_grep '^mrtrace: .*mrtrace-run7' stderr
}

test_a_link_that_the_user_names_is_followed() {
	mkdir scratch
	ln -s scratch trace
	assert_unharmed hazard pair=1
	TRACE=scratch assert_totals 1 1 0
}

# plant COMMAND: runs it in mid-trace, with $own set to the directory of the process.
plant() {
	needs_native
	make_victim
	assert_status 0 traced "$SMALL" "HAZARD_SHELL=own=\$(echo trace/*); $1" \
		hazard pair=1 shell close-all "$CHURN"
	assert_victim_is_intact
}

# shellcheck disable=SC2016 # for the job's shell
test_the_directory_of_the_process_becomes_a_link() {
	plant 'mv $own moved && ln -s ../victim $own'
}

# shellcheck disable=SC2016
test_links_with_the_names_of_later_segments() {
	plant 'ln -s $PWD/victim/segment-00000[1-9] $own'
}

# shellcheck disable=SC2016
test_files_with_the_names_of_segments() {
	plant 'ln -f victim/segment-00000? $own'
}

vm_test_a_link_of_another_user_in_a_shared_directory() {
	make_victim
	mkdir -m 1777 shared
	ln -s ../victim shared/trace
	chown -h nobody shared/trace
	TRACE=$PWD/shared/trace goes_on 'shared/trace' hazard pair=1
	assert_victim_is_intact
}

vm_test_equal_pids_share_a_directory() {
	local host length=0
	for host in one two two; do
		traced MRTRACE_RUN_ID=one-job unshare --pid --uts --fork --mount-proc sh -c \
			"hostname $host && exec hazard pair=$((++length))" >/dev/null
	done
	assert_report '.processes | map([.host, .pid]) | sort' '[["one",1],["two",1],["two",1]]'
	assert_totals 3 3 0
}

vm_test_read_only() {
	mkdir trace
	mount -t tmpfs -o ro none trace
	goes_on 'Read-only file system' hazard pair=1 pair=2
}

vm_test_no_permission() {
	mkdir -m 555 trace
	goes_on 'Permission denied' setpriv --bounding-set=-dac_override hazard pair=1 pair=2
}

# mount_disk TYPE SIZE [MKFS-OPTION]...: at disk/.
mount_disk() {
	modprobe -d "$RXE_VM_KERNEL" -a loop crc32c_generic "$1"
	mkdir disk
	truncate -s "$2" image
	"mkfs.$1" -q "${@:3}" image
	mount -o loop image disk
	TRACE=$PWD/disk/trace
}

mount_ext4() {
	mount_disk ext4 1700K -m 0 -O ^has_journal "$@"
}

# A container's root, with its writable layer on disk/.
mount_overlay() {
	modprobe -d "$RXE_VM_KERNEL" overlay
	mkdir lower disk/upper disk/work root
	mount -t overlay -o lowerdir=lower,upperdir=disk/upper,workdir=disk/work none root
	TRACE=$PWD/root/trace
}

# A store into a mapped page that the disk has no room for would raise SIGBUS.
fills_up() {
	goes_on 'No space left' hazard hold=1 "$CHURN"
	assert_report '.totals | .registrations > 100 and .registrations < 20001 and .failures == 0'
}

vm_test_tmpfs_fills_up() {
	mkdir trace
	mount -t tmpfs -o size=1536k none trace
	fills_up
}

vm_test_ext4_fills_up() {
	mount_ext4
	fills_up
}

vm_test_ext4_without_fallocate_fills_up() {
	mount_ext4 -O ^extent,^64bit
	fills_up
}

vm_test_xfs_fills_up() {
	mount_disk xfs 300M
	fallocate -l $(($(df --output=avail disk | tail -n 1) - 1500))K disk/filler
	fills_up
}

vm_test_a_container_on_ext4_gets_a_mapping() {
	mount_ext4
	mount_overlay
	# shellcheck disable=SC2016 # for the job's shell
	traced 'HAZARD_SHELL=grep segment- /proc/$PPID/maps' hazard pair=1 shell >stdout
	assert_grep 'rw-s.*segment-' stdout
}

# btrfs needs a new block for each change, also to one that has been written before.
vm_test_a_container_on_a_copy_on_write_store_fills_up() {
	mount_disk btrfs 16M --mixed
	mount_overlay
	# shellcheck disable=SC2016 # for the job's shell
	local fill='sync; for i in 1 2 3; do dd if=/dev/zero of=disk/$i bs=4K 2>/dev/null; sync; done'
	assert_status 0 traced "HAZARD_SHELL=$fill" hazard hold=1 shell "$CHURN"
	assert_grep '^mrtrace: .*No space left' stderr
}

vm_test_a_network_file_system() {
	TRACE=$(findmnt -nt 9p -O rw -o TARGET)/on-9p
	unnoticed hazard hold=1 churn=200
	assert_totals 201 200 0
	rm -rf "$TRACE"
}
