# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of the sampler share: running wprof beside a target, and checking the target afterwards.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# preload LIBRARY: for the rest of this check, wprof runs with a library of the current folder preloaded.
preload() {
	wrapper=(env LD_PRELOAD="$PWD/$1" ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS:-}")
}

# attach OPTION...: starts wprof on $target, writing ./stacks and ./stats, and returns once it is sampling.
attach() {
	local line
	rm -f .log stacks stats
	mkfifo .log
	"${wrapper[@]}" "$wprof_program" -v --folded -o stacks --stats stats -p "$target" "$@" 2>.log \
		</dev/null &
	profiler=$!
	exec {from_profiler}<.log
	while read -r -t 60 -u "$from_profiler" line; do
		echo "$line"
		[[ $line != *'sampling has begun'* ]] || return 0
	done
	return 1
}

# Waits for wprof to succeed, and keeps the rest of its messages in ./log.
await_profiler() {
	timeout 60 cat <&"$from_profiler" | tee log && exec {from_profiler}<&- && wait "$profiler"
}

detach() {
	kill -INT "$profiler" && await_profiler
}

# sample_for SECONDS: lets the profile accumulate time.  This synchronises nothing.
sample_for() {
	sleep "$1"
}

# The target is neither traced nor stopped, and exits with status 0 when it is sent a line.
target_is_unharmed() {
	eventually is_released && send_line && eventually has_exited "$target" && exits 0 wait "$target"
}

# covers_run REGEX [THREADS]: the stacks that match add up to the run's duration, once for each thread.
covers_run() {
	percent_of $(($(stat_of stats duration_us) * ${2:-1})) "$(total stacks "$1")" 97 103
}

# in_each_mode DESCRIPTION FUNCTION [MODE...]: a check for each capture mode, which the function is given.
in_each_mode() {
	local description=$1 function=$2 mode
	shift 2
	[ $# != 0 ] || set -- auto ptrace stop-all passive perf
	for mode; do
		if [ "$mode" = perf ]; then
			check "$description ($mode)" needs_perf "$function" "$mode"
		else
			check "$description ($mode)" "$function" "$mode"
		fi
	done
}
