# shellcheck shell=bash
# What all commands have in common: help, bad usage, output that goes nowhere, completion.

commands() {
	mrtrace --help | sed -nE '/^Options:/q; /^Commands:/,$s/^  ([a-z]+) .*/\1/p'
}

test_every_command_has_help_with_examples() {
	local command
	assert_eq "$(commands | sort | xargs)" "archive diff doctor log policy report run top"
	for command in $(commands); do
		assert_status 0 mrtrace "$command" --help
		assert_grep "^  .*mrtrace $command" <(sed -n '/^Examples:/,$p' stdout)
		assert_eq "$(mrtrace help "$command")" "$(<stdout)"
	done
}

test_the_man_page_has_every_command_and_option() {
	local command option
	for command in $(commands); do
		sed -n "/^## mrtrace $command\\b/,/^#/p" "$SOURCE/docs/man/mrtrace.1.scd" >section
		[[ -s section ]] || fail "mrtrace(1) lacks $command"
		for option in $(mrtrace "$command" --help | sed -nE 's/^  (-., )?(--[-a-z]+).*/\2/p'); do
			[[ $option == --help ]] || assert_grep "\\*$option\\*" section
		done
	done
}

test_bad_usage_exits_with_2() {
	assert_status 2 mrtrace
	assert_grep '^Usage:' stderr
	assert_status 2 mrtrace reprot
	assert_grep "did you mean 'report'" stderr
	assert_status 2 mrtrace xylophone
	assert_grep "see 'mrtrace --help'" stderr
	assert_status 2 mrtrace doctor --colour
	assert_grep "^mrtrace doctor: .*--colour.*'mrtrace doctor --help'" stderr
	assert_status 0 mrtrace --version
	assert_grep '^mrtrace [0-9]+\.[0-9]+\.[0-9]+$' stdout
}

test_a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
	mkfifo pipe
	# shellcheck disable=SC2094 # opens the pipe for writing, then takes its only reader away
	exec 3<>pipe 4>pipe 3<&-
	env --ignore-signal=PIPE mrtrace policy >&4 2>stderr
	assert_eq "$(<stderr)" ""
	assert_status 2 sh -c 'mrtrace policy >/dev/full'
	assert_grep 'No space left on device' stderr
}

# completions LINE: what pressing tab at its end offers.
completions() {
	bash -c 'source /usr/share/bash-completion/bash_completion
		source "$1/analyzer/completion.bash"
		COMP_LINE=$2 COMP_POINT=${#2}
		read -ra COMP_WORDS <<<"${2//=/ = }"
		[[ $2 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_mrtrace mrtrace
		echo "${COMPREPLY[*]}"' bash "$SOURCE" "$1" 2>/dev/null
}

test_completion_follows_the_help() {
	mkdir traces
	assert_eq "$(completions 'mrtrace r')" "report run"
	assert_eq "$(completions 'mrtrace run --pol')" "--policy --policy-file"
	assert_eq "$(completions 'mrtrace doctor --format ')" "text json"
	assert_eq "$(completions 'mrtrace doctor --format=j')" json
	assert_eq "$(completions 'mrtrace report --format h')" html
	assert_eq "$(completions 'mrtrace report tra')" traces
	assert_grep '^printenv\b' <(completions 'mrtrace run -- printen')
}
