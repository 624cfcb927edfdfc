# SPDX-License-Identifier: GPL-3.0-or-later
# Completion of wprof's arguments in bash.
# shellcheck shell=bash

# _wprof_offer PREFIX COMPGEN-ARGUMENT...
_wprof_offer() {
	mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# _wprof_value OPTION PREFIX: fails if the option takes no value.
_wprof_value() {
	case $1 in
	-p | --pid)
		local processes=(/proc/[0-9]*)
		_wprof_offer "${2##*,}" -P "${2%"${2##*,}"}" -W "${processes[*]#/proc/}"
		;;
	-n | --name) _wprof_offer "$2" -W "$(cat /proc/[0-9]*/comm 2>/dev/null | grep -x '[[:alnum:]_.-]*')" ;;
	-i | --input | -o | --output | --diff | --stats)
		compopt -o filenames 2>/dev/null
		_wprof_offer "$2" -f
		;;
	--cgroup | --debug-dir)
		compopt -o filenames 2>/dev/null
		_wprof_offer "$2" -d
		;;
	--user) _wprof_offer "$2" -u ;;
	--capture) _wprof_offer "$2" -W 'auto ptrace stop-all perf passive' ;;
	--unwinder) _wprof_offer "$2" -W 'auto libdw libunwind' ;;
	-f | --format) _wprof_offer "$2" -W 'text folded svg html pprof speedscope trace json recording' ;;
	--fail-on | --keep-if) _wprof_offer "$2" -W 'deadlock hung stall=' ;;
	--unit) _wprof_offer "$2" -W 'us samples' ;;
	--diff-scale) _wprof_offer "$2" -W 'none duration total' ;;
	--group) _wprof_offer "$2" -W 'name thread process cmdline tree runtime host none' ;;
	--frames) _wprof_offer "$2" -W 'all script native' ;;
	-r | -F | --rate | -d | --duration | --every | --min-wait | --from | --to) COMPREPLY=() ;;
	--keep | --push | --label) COMPREPLY=() ;;
	--scope | --thread | --focus | --ignore | --progress) COMPREPLY=() ;;
	*) return 1 ;;
	esac
}

# _wprof_command INDEX: the launched command starts at that word.
_wprof_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)); then
		_wprof_offer "${COMP_WORDS[COMP_CWORD]}" -c
	else
		compopt -o default 2>/dev/null
		COMPREPLY=()
	fi
}

_wprof() {
	local index word option='' current=${COMP_WORDS[COMP_CWORD]}

	# Bash makes three words of --option=value.
	for ((index = 1; index < COMP_CWORD; index++)); do
		word=${COMP_WORDS[index]}
		if [[ $word = = ]]; then
			continue
		elif _wprof_value "$option" "$word" || [[ $word = [0-9]* ]]; then
			option=''
		elif [[ $word = -- ]]; then
			_wprof_command $((index + 1))
			return
		elif [[ $word != -* ]]; then
			_wprof_command "$index"
			return
		else
			option=$word
		fi
	done
	_wprof_value "$option" "${current#=}" && return
	if [[ $current && $current != -* ]]; then
		_wprof_command "$COMP_CWORD"
	else
		_wprof_offer "$current" -W "$("$1" --help 2>/dev/null |
			sed -n 's/^  [-a-zA-Z, ]\{4\}\(--[a-z-]*\).*/\1/p')"
	fi
}

complete -F _wprof wprof
