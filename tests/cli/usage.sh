# SPDX-License-Identifier: GPL-3.0-or-later
# Usage errors.  The help, the manual and the completions agree.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

manual=$WPROF_SOURCE/man/wprof.1
completion=$WPROF_SOURCE/scripts/completion/wprof

# misused REGEX ARGUMENT...: wprof gives one line on standard error, and launches nothing.
misused() {
	refuses "$@" && [ "$(wc -l <stderr)" = 1 ] && [ ! -s stdout ] && [ ! -e launched ]
}

while IFS='|' read -r arguments message; do
	read -ra words <<<"$arguments"
	check "wprof $arguments is a usage error" misused "^wprof: .*$message" "${words[@]}" </dev/null
done <<'END'
--bogus touch launched|unknown option '--bogus'
-qZ touch launched|unknown option '-Z'
--no touch launched|could be --no-children, --no-live or --no-idle
--lines=3 touch launched|--lines takes no value
-d|--duration needs a time
-d 0 touch launched|above zero
-d 10x touch launched|not '10x'
-r 0 touch launched|1 to 10000
-F 10001 touch launched|1 to 10000
-p|--pid needs process ids
-p -d 1|pidof.*not '-d'
-p nginx|pidof.*not 'nginx'
-p 0|not '0'
-p 4294967297|not '4294967297'
-p 2147483647 -- touch launched|attach or launch
-i a.folded -- touch launched|launches nothing
-i - -i -|standard input
-i a.folded -d 1|--duration is for sampling
2147483647|use -p 2147483647
a.wprof|use -i a.wprof
--|no command
-f png touch launched|folded, .*not 'png'
-f text --folded touch launched|two formats
-o out.png touch launched|out.png
-o missing/out.txt touch launched|missing/out.txt
--output= touch launched|--output needs a value
--capture fast touch launched|perf or passive, not 'fast'
--on-cpu --off-cpu touch launched|keep nothing
--live --no-live touch launched|contradicts
--dump --live touch launched|leave out --live
--fail-on slow touch launched|deadlock, hung or stall=TIME.*not 'slow'
--fail-on stall=0 touch launched|not 'stall=0'
--dump --fail-on hung touch launched|only --fail-on deadlock
--goroutines --min-wait 1 touch launched|leave out --min-wait, or --tasks and --goroutines
--goroutines --fail-on stall=1 touch launched|leave out --fail-on, or --tasks and --goroutines
--every 1 touch launched|--every needs files
--keep 3 -o a.svg touch launched|--keep limits .* add --every
--keep 0 --every 1 -o %S.svg touch launched|from 1 to
--keep-if hung touch launched|--keep-if chooses .* add --every
--keep-if hung --every 1 --push http://localhost touch launched|--keep-if chooses
--goroutines --keep-if hung --every 1 -o %S.svg touch launched|leave out --keep-if
--dump --push http://localhost touch launched|leave out --push
--label env touch launched|KEY=VALUE.*not 'env'
--label thread=a touch launched|KEY=VALUE.*not 'thread=a'
--label 1a=b touch launched|KEY=VALUE
-n x touch launched|attach or launch
--from 1 touch launched|add -i FILE
-i a.wprof --from 2 --to 1|earlier than --to
--diff-scale total touch launched|add --diff
--debug-dir missing touch launched|--debug-dir needs a directory
--stats out.txt -o out.txt touch launched|both name out.txt
--user root -p 2147483647|launched command
END

no_target() {
	exits 125 setsid --wait timeout 60 "$wprof_program" </dev/null &&
		contains stderr '-p PID' '-- COMMAND' '-i FILE'
}
check 'with no target and no terminal, the ways to name one are shown' no_target

check '-V prints the version' prints '^wprof [0-9]+\.[0-9]+\.[0-9]+$' -V
check 'the help fits 80 columns' eval 'prints Usage --help && [ ! -s stderr ] && lacks stdout ".{81}"'

leads_with_common_options() {
	prints Usage --help && head -n 24 stdout >first-screen &&
		contains first-screen '^  wprof -p 1234 ' ' --pid ' ' --duration ' '^ +--dump ' ' --output '
}
check 'the first screen of the help has examples and the common options' leads_with_common_options
check 'help that cannot be written is a failure' eval 'wprof --help >/dev/full; within $? 125'

# The options of release 0.1.0, and each abbreviation that was unique among them.
keeps_abbreviations() {
	local option other length prefix
	local first=(pid cgroup input user no-children goroutines rate duration dump capture unwinder
		debug-dir debuginfod output format folded unit every diff diff-scale live no-live
		stats group lines waits blame kernel scope on-cpu off-cpu no-idle thread focus ignore
		min-wait from to quiet verbose help version)
	for option in "${first[@]}"; do
		# A longer one is ambiguous only if the shortest is, and with the same options.
		for ((length = 1; length < ${#option}; length++)); do
			prefix=${option:0:length}
			for other in "${first[@]}"; do
				[[ $other = "$option" || $other != "$prefix"* ]] || continue 2
			done
			{ "$wprof_program" "--$prefix=" 2>&1 || true; } |
				grep -E -- "--$option (needs|takes)" || return
			break
		done
	done
}
check 'abbreviations that worked in the first release keep their meanings' keeps_abbreviations

long_options() {
	grep -oE -- '--[a-z][a-z-]*' | sort -u
}
wprof --help >help && grep -E '^  (-.,|   ) --' help | cut -c 1-24 | long_options >options &&
	grep -E '^  (-.,|   ) --[a-z-]* [A-Z]' help | cut -c 1-24 | long_options >options-with-values &&
	contains options-with-values '^--duration$' || bail_out
check 'the manual has an entry for each option, and no other' diff options <(
	sed -n '/^\.SH OPTIONS/,/^\.SH/ { /^\.TP/ { n; s/\\-/-/g; p } }' "$manual" | long_options)
check 'the zsh completion has each option, and no other' \
	diff options <(cut -d '[' -f 1 "$completion.zsh" | long_options)

# offers WORD...: what bash would offer for the last word.
offers() (
	# shellcheck source=scripts/completion/wprof.bash
	. "$completion.bash"
	COMP_WORDS=(wprof "$@") COMP_CWORD=$#
	_wprof wprof
	printf '%s\n' "${COMPREPLY[@]}" | sort -u
)
check 'bash offers each option' diff options <(offers -d 1 --)
check 'bash offers a pid after a comma' grep -x "7,$$" <(offers -p "7,$$")
check 'bash offers a value after =' grep -x passive <(offers --capture = pa)
check 'bash offers commands' grep -x sleep <(offers --lines -- slee)

takes_value() {
	local option
	[ "$(offers --quiet --lin)" = --lines ] || return
	for option in $(<options-with-values); do
		[[ $(offers "$option" --lin) != *--lines* ]] || return
	done
}
check 'bash knows which options take a value' takes_value

# same_names OPTION: wprof's error message lists the option's values.
same_names() {
	local names name
	names=$(wprof "$1" '?' 2>&1 | sed 's/.* needs //; s/, not .*//; s/ (default)//; s/,\| or//g')
	for name in $names; do
		grep -Eq "^\.BR? ${name//-/\\\\-}( |\$)" "$manual" || return
	done
	diff <(tr ' ' '\n' <<<"$names" | sort) <(offers "$1" '') && grep -F "($names)" "$completion.zsh"
}
for option in --capture --unwinder --format --unit --diff-scale --group; do
	check "the manual and both shells know the values of $option" same_names "$option"
done

# zsh_offers LINE TEXT: on a pseudo-terminal, Tab turns the line into one that holds the text.
zsh_offers() {
	mkdir -p functions && cp "$completion.zsh" functions/_wprof
	timeout 60 zsh -fs "$1" "$2" <<-'END'
		zmodload zsh/zpty
		zpty shell TERM=vt100 zsh -fi
		zpty -w shell 'fpath=($PWD/functions $fpath); autoload compinit'
		zpty -w shell 'compinit -uD; print ready$((1))'
		zpty -r shell seen '*ready1*'
		zpty -w shell "$1"$'\t\C-aprint -l '
		zpty -w shell 'print done$((1))'
		zpty -r shell seen '*done1*'
		print -r -- $seen
		[[ $seen = *$2* ]]
	END
}
check 'zsh completes an option' needs zsh zsh_offers 'wprof -d 1 --gor' --goroutines
check 'zsh completes a value' needs zsh zsh_offers 'wprof --capture pa' passive
finish
