# shellcheck shell=bash

# examine STATUS [OPTION]...: runs the doctor for the assertions below.
examine() {
	assert_status "$1" mrtrace doctor --format json "${@:2}"
	mv stdout doctor.json
}

# assert_check ID STATUSES [REGEX]: the regular expression is for its summaries and fixes.
assert_check() {
	jq --arg id "$1" '[.checks[] | select(.id == $id)]' doctor.json >check.json
	assert_eq "$1: $(jq -r 'map(.status) | join(" ")' check.json)" "$1: $2"
	assert_grep "${3-}" check.json
}

# assert_paths PINNED ODP DMABUF PEERMEM GDRCOPY
assert_paths() {
	assert_eq "$(jq -r '[.paths["host-pinned", "odp", "dmabuf", "peermem", "gdrcopy"].answer] | join(" ")' doctor.json)" "$*"
}

assert_peermem_needed() {
	assert_eq "$(jq -r .peermem_needed.answer doctor.json)" "$1"
}
