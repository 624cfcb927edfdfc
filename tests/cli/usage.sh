# SPDX-License-Identifier: GPL-3.0-or-later
# Usage errors, and the help held against the manual and the completions.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

manual=$WPROF_SOURCE/man/wprof.1
completion=$WPROF_SOURCE/scripts/completion/wprof

# One line on standard error, and nothing was launched.
misused() {
	refuses "$@" && [ "$(wc -l <stderr)" = 1 ] && [ ! -s stdout ] && [ ! -e launched ]
}

while IFS='|' read -r arguments message; do
	read -ra words <<<"$arguments"
	check "wprof $arguments" misused "^wprof: .*$message" "${words[@]}"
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
-i a.folded b.folded|one file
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
--every 1 touch launched|--every needs files
--from 1 touch launched|add -i FILE
-i a.wprof --from 2 --to 1|earlier than --to
--diff-scale total touch launched|add --diff
--debug-dir missing touch launched|--debug-dir needs a directory
--stats out.txt -o out.txt touch launched|both name out.txt
--user root -p 2147483647|launched command
END

no_target() {
	exits 125 setsid --wait timeout 60 "$wprof_program" </dev/null &&
		grep -F -- '-p PID' stderr && grep -F -- '-- COMMAND' stderr && grep -F -- '-i FILE' stderr
}
check 'with no target and no terminal, the forms are shown' no_target

version() {
	exits 0 wprof -V && grep -Ex 'wprof [0-9]+\.[0-9]+\.[0-9]+' stdout
}
check 'the version' version

help() {
	exits 0 wprof --help && [ ! -s stderr ] && ! grep -E '.{81}' stdout && cp stdout help
}
check 'the help fits 80 columns' help

full_disk() {
	wprof --help >/dev/full
	[ $? = 125 ]
}
check 'help that cannot be written is a failure' full_disk

long_options() {
	grep -oE -- '--[a-z][a-z-]*' | sort -u
}
grep -E '^  (-.,|   ) --' help | cut -c 1-24 | long_options >options
check 'the help lists options' grep -x -- --duration options
check 'the manual has an entry for each, and no other' diff options <(
	sed -n '/^\.SH OPTIONS/,/^\.SH/ { /^\.TP/ { n; s/\\-/-/g; p } }' "$manual" | long_options)
check 'so has the completion for zsh' diff options <(cut -d '[' -f 1 "$completion.zsh" | long_options)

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
	grep -E '^  (-.,|   ) --[a-z-]* [A-Z]' help | cut -c 1-24 | long_options | while read -r option; do
		! offers "$option" --lin | grep -x -- --lines || return
	done
}
check 'bash knows which options take a value' takes_value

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
if have zsh; then
	check 'zsh completes an option' zsh_offers 'wprof -d 1 --gor' --goroutines
	check 'zsh completes a value' zsh_offers 'wprof --capture pa' passive
else
	skip 'zsh completes' 'needs zsh'
fi
finish
