# Bash completion for mrtrace. It reads the commands, options and choices from --help.
# shellcheck shell=bash

_mrtrace() {
	local cur prev words cword split choices help i
	_init_completion -s || return

	if ((cword == 1)); then
		choices=$("$1" --help | sed -nE '/^Examples:/q; /^Commands:/,$s/^  ([-a-z]+) .*/\1/p')
		mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
		return
	fi
	for ((i = 2; i < cword; i++)); do
		if [[ ${words[1]} == run && ${words[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	help=$("$1" "${words[1]}" --help 2>/dev/null | sed '/^Examples:/q')
	if [[ $prev =~ ^-[-a-z]+$ ]]; then
		choices=$(sed -nE "s/^  (-., )?$prev(, --[-a-z]+)?=([-a-z]+(\|[-a-z]+)+) .*/\3/p" <<<"$help")
	fi
	if [[ ! $choices && $cur == -* && $split == false ]]; then
		choices=$(sed -nE 's/^  (-., )?(--[-a-z]+).*/\2/p' <<<"$help")
	fi
	if [[ $choices ]]; then
		mapfile -t COMPREPLY < <(compgen -W "${choices//|/ }" -- "$cur")
	else
		_filedir
	fi
}

complete -F _mrtrace mrtrace
