# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of the sampler share: running wprof beside a target, and checking the target afterwards.
# shellcheck shell=bash source=tests/lib/common.sh disable=SC2034
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# The capture modes that work here, and those of them that give running time a stack.
modes=(auto stop-all passive)
stack_modes=(auto stop-all)
perf_allowed=false
if wprof -q --capture perf -o /dev/null --folded -- true 2>/dev/null; then
	perf_allowed=true
	modes+=(perf)
	stack_modes+=(perf)
else
	skip 'the perf capture mode' 'perf events are forbidden'
fi

# attach OPTION...: starts wprof on $target, for ./stacks and ./stats, and returns once it is sampling.
attach() {
	local line
	rm -f .log stacks stats
	mkfifo .log
	"${wrapper[@]}" "$wprof_program" -v --folded -o stacks --stats stats -p "$target" "$@" 2>.log \
		</dev/null &
	profiler=$!
	started+=("$profiler")
	exec {from_profiler}<.log
	while read -r -t 60 -u "$from_profiler" line; do
		echo "$line"
		[[ $line != *'sampling has begun'* ]] || return 0
	done
	return 1
}
wrapper=()

# Waits for wprof to end by itself, and keeps the rest of its messages in ./log.
await_profiler() {
	timeout 60 cat <&"$from_profiler" >log || return
	exec {from_profiler}<&-
	cat log
	wait "$profiler"
}

detach() {
	kill -INT "$profiler" && await_profiler
}

# Lets a profile gather time.  Nothing is synchronised by this.
gather() {
	sleep "${1:-0.4}"
}

cue() {
	echo >&"$to_target"
}

# eventually COMMAND...: for a state that no pipe can announce.
eventually() {
	local deadline=$((SECONDS + 20))
	until "$@" >/dev/null 2>&1; do
		[ "$SECONDS" -lt "$deadline" ] || break
		sleep 0.02
	done
	"$@"
}

# No thread of the target is traced or stopped.
is_free() {
	! grep -sE '^(TracerPid:\s+[1-9]|State:\s+[Tt])' /proc/"$target"/task/*/status
}

has_gone() {
	[ ! -e "/proc/$1" ] || { grep -q '^State:.*Z' "/proc/$1/status" &&
		grep -q '^Threads:\s*1$' "/proc/$1/status"; }
}

# The target is free, and at the cue it exits with status 0.
ends_well() {
	local status=0
	eventually is_free && cue && eventually has_gone "$target" || return
	exec {to_target}>&- {from_target}<&-
	wait "$target" || status=$?
	echo "the target's exit status is $status"
	[ "$status" = 0 ]
}

# whole_run REGEX [THREADS]: the stacks that match add up to the run's duration, for each thread.
whole_run() {
	local wanted=$(($(stat_of stats duration_us) * ${2:-1}))
	within "$(total stacks "$1")" $((wanted * 97 / 100)) $((wanted * 103 / 100))
}

# in_each_mode DESCRIPTION FUNCTION [MODE...]
in_each_mode() {
	local description=$1 function=$2 mode
	shift 2
	[ $# != 0 ] || set -- "${modes[@]}"
	for mode in "$@"; do
		check "$description ($mode)" "$function" "$mode"
		stop_targets
	done
}
