# SPDX-License-Identifier: GPL-3.0-or-later
# The test harness: a scratch directory, `check`, and TAP output.  tests/README says how to use it.

set -u -o pipefail
scratch=$(mktemp -d) && cd "$scratch" && mkdir .harness || exit 99
checks=0
descendants=() # processes for stop_targets to kill, besides this shell's own children
trap clean_up EXIT
trap 'exit 99' INT TERM

clean_up() {
	stop_targets
	cd / && rm -rf "$scratch"
}

# Kills what this shell has started, and removes the perf maps that are named after those processes.
stop_targets() {
	local pid
	for pid in $(jobs -p) "${descendants[@]}"; do
		kill -KILL "$pid" && wait "$pid"
		rm -f "/tmp/perf-$pid.map"
	done 2>/dev/null
	descendants=()
}

# The DEBUG trap of a check.  It keeps the latest command at each depth of function calls in $steps.
# An && chain stops at its first failure, so that command is then the latest.
record_step() {
	local depth=${#FUNCNAME[@]} place=${BASH_SOURCE[1]##*/tests/}:$1 deeper
	# The steps of `check DESCRIPTION eval STRING` run directly in run_command.
	[[ ${FUNCNAME[1]} != run_command || $BASH_COMMAND = *'"$@"' ]] || place=$check_place
	[[ $BASH_COMMAND != return && $place != *lib/check.sh:* && $place != *lib/common.sh:* ]] || return 0
	for deeper in "${!steps[@]}"; do
		[ "$deeper" -le "$depth" ] || unset 'steps[deeper]'
	done
	steps[depth]="tests/${place#tests/}: $BASH_COMMAND"
}

run_command() {
	"$@"
}

# run_check COMMAND...: the subshell keeps a check's variables, options and targets from the next check.
run_check() (
	local check_place=${BASH_SOURCE[-1]##*/tests/}:${BASH_LINENO[-2]} steps=()
	steps[0]="tests/${check_place#tests/}: $*"
	descendants=()
	trap 'trap - DEBUG; printf "at %s\n" "${steps[@]}" >"$scratch/.harness/steps"; stop_targets' EXIT
	set -o functrace
	trap 'record_step "$LINENO"' DEBUG
	run_command "$@"
)

# Without this, `! misspelt_command` would pass.
command_not_found_handle() {
	echo "$1: command not found" | tee "$scratch/.harness/not-found" >&2
	return 127
}

list_files() {
	find "$scratch" -mindepth 1 -maxdepth 1 | sort
}

# is_wanted DESCRIPTION: it contains one of the lines of WPROF_CHECK, if that is set.
is_wanted() {
	local text
	while IFS= read -r text; do
		[[ $1 != *"$text"* ]] || return 0
	done <<<"${WPROF_CHECK:-}"
	return 1
}

# check DESCRIPTION COMMAND...: one test point.  The files that it adds to $scratch are removed afterwards.
check() {
	local description=$1 notes=$scratch/.harness files status=0
	is_wanted "$description" || return 0
	checks=$((checks + 1))
	files=$(list_files)
	rm -f "$notes"/*
	run_check "${@:2}" >"$notes/output" 2>&1 || status=1
	if [ -e "$notes/skipped" ]; then
		echo "ok $checks - $description # SKIP $(<"$notes/skipped")"
	elif [ $status = 0 ] && [ ! -e "$notes/not-found" ]; then
		echo "ok $checks - $description"
	else
		echo "not ok $checks - $description"
		{ tail -n 60 "$notes/output" && cat "$notes/steps"; } | cut -c 1-400 | sed 's/^/# /'
	fi
	list_files | comm -13 <(echo "$files") - | xargs -r -d '\n' rm -rf
}

# skip REASON: ends the current check, which counts as skipped.
skip() {
	echo "$1" >"$scratch/.harness/skipped"
	[ "${check_place:-}" ] || bail_out
	exit 0
}

# skip_all REASON: for use before the first check.
skip_all() {
	echo "1..0 # SKIP $1"
	exit 0
}

# Ends the file, because the set-up that its checks share has failed.
bail_out() {
	echo "Bail out! The set-up failed at ${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}."
	exit 99
}

finish() {
	[ $checks != 0 ] || [ "${WPROF_CHECK:-}" ] || bail_out
	echo "1..$checks"
}
