# SPDX-License-Identifier: GPL-3.0-or-later
# Whatever happens to wprof, an attached target runs on untraced.
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build steady && build vfork_parent && build churn && build unattachable &&
	build stop_in_read stop_in_read.so -shared -fPIC -U_FORTIFY_SOURCE || bail_out

# The checks in this folder rely on is_released, so it is tested first.  churn's threads keep exiting.
notices_stop() {
	start ./churn && is_released && kill -STOP "$target" && eventually has_state "$target" T &&
		! is_released
}
check 'is_released fails for a stopped target' notices_stop

notices_tracer() {
	start ./unattachable traced && is_released && target=$reply && has_state "$target" R && ! is_released
}
check 'is_released fails for a traced target' notices_tracer
check 'is_released fails for a target that has exited' eval 'start echo && wait && ! is_released'

# ends_on SIGNAL MODE
ends_on() {
	start ./steady && attach -r 2000 --capture "$2" && sample_for 0.2 && kill "-$1" "$profiler" &&
		await_profiler && is_released && covers_run '^spinner;' && target_is_unharmed
}
ends_on_int() { ends_on INT "$1"; }
in_each_mode 'INT ends the run, and the profile is written' ends_on_int
check 'TERM ends the run, and the profile is written' ends_on TERM auto
check 'HUP ends the run, and the profile is written' ends_on HUP auto

# `set -m` gives wprof a process group of its own.  In an orphaned group TSTP would be ignored.
suspends() {
	set -m && start ./steady 4 && attach -r 2000 --capture "$1" && set +m || return
	for _ in 1 2 3 4 5; do
		kill -TSTP "$profiler" && eventually has_state "$profiler" T && is_released &&
			kill -CONT "$profiler" && sample_for 0.05 || return
	done
	detach && covers_run '^spinner;' 4 && target_is_unharmed
}
in_each_mode 'TSTP releases every thread first, and sampling goes on afterwards' suspends ptrace stop-all

has_perf_events() {
	grep -q perf_event "/proc/$profiler/maps"
}

closes_events() {
	set -m && start ./steady 4 && attach --capture "$1" && set +m && eventually has_perf_events &&
		kill -TSTP "$profiler" && eventually has_state "$profiler" T && ! has_perf_events &&
		kill -CONT "$profiler" && eventually has_perf_events && detach
}
in_each_mode 'a suspended wprof leaves no perf event on any thread' closes_events perf

launch_as_job() {
	set -m && start "$wprof_program" --folded -o stacks -- ./steady 0 && set +m
}

stops_with_its_job() {
	STEADY_TOLERATES_EINTR=1 launch_as_job && kill "-$1" -- "-$target" &&
		eventually has_state "$target" T && kill -CONT -- "-$target" && send_line &&
		eventually has_exited "$target" && wait "$target"
}
check 'wprof stops with a command that reads the terminal from the background' stops_with_its_job TTIN
check 'wprof stops with a command that writes to the terminal from the background' stops_with_its_job TTOU

outlives_quit() {
	launch_as_job && kill -QUIT "$target" && send_line && exits 0 wait "$target"
}
check 'QUIT is left to a launched command' outlives_quit

stop_at_once() {
	kill -STOP "$profiler"
}

# marks_lost_time COMMAND...: the command stops wprof.
marks_lost_time() {
	start ./steady && attach --capture passive && "$@" && eventually has_state "$profiler" T && sleep 1.5 &&
		kill -CONT "$profiler" && detach && covers_run '^napper;' &&
		share stacks '\[lost\]' '^napper;' 30 && share stacks '\[lost\]' '^steady;' 0 0 &&
		target_is_unharmed
}
check 'time for which wprof itself was stopped is [lost], unless the thread slept through it' \
	marks_lost_time stop_at_once

stopped_within_tick() {
	preload stop_in_read.so && marks_lost_time touch stop-now
}
check 'time for which wprof was stopped in the middle of a tick is [lost]' stopped_within_tick

# survives_kills COUNT MODE: wprof is killed between 10 and 59 ms after its start.
survives_kills() {
	local round
	RANDOM=7
	STEADY_TOLERATES_EINTR=1 start ./steady 2 || return
	for ((round = 0; round < $1; round++)); do
		"$wprof_program" -q -r 10000 --capture "$2" --folded -o /dev/null -p "$target" &
		sleep "0.0$((RANDOM % 5 + 1))$((RANDOM % 10))"
		kill -KILL $! && exits 137 wait $! && eventually is_released || return
	done
	target_is_unharmed
}
check 'after each of 200 kills of wprof, no thread is stopped or traced (ptrace)' survives_kills 200 ptrace
check 'after each of 40 kills of wprof, no thread is stopped or traced (stop-all)' survives_kills 40 stop-all

releases_state_d() {
	start ./vfork_parent && attach -r 5000 --capture "$1" && send_line && read_line && sample_for 0.4 &&
		detach && has_state "$target" D && is_released &&
		within "$(total stacks ';block_in_vfork;.*\[wait:clone\]$')" 300000 60000000 &&
		target_is_unharmed
}
in_each_mode 'a thread in state D is counted, and wprof does not wait for it' releases_state_d

check '-d writes the profile and waits for a launched command' \
	exits 3 wprof -d 0.2 -o stacks --folded -- sh -c 'until [ -s stacks ]; do sleep 0.05; done; exit 3'

forwards() {
	start "$wprof_program" --folded -o stacks -- sh -c \
		"trap 'exit 5' $1; echo ready; while :; do sleep 0.05; done" &&
		sample_for 0.1 && kill "-$1" "$target" && exits 5 wait "$target" && [ -s stacks ]
}
check 'wprof forwards TERM to a launched command' forwards TERM
check 'wprof forwards HUP to a launched command' forwards HUP

misses_ticks() {
	start ./steady 6 && attach -r 10000 -d 1 --capture "$1" && await_profiler &&
		within "$(stat_of stats duration_us)" 1000000 1500000 && covers_run '^spinner;' 6 &&
		contains log ' Hz \(10000 asked\)' && target_is_unharmed
}
in_each_mode 'at a rate that cannot be reached, -d and the totals still hold' misses_ticks
finish
