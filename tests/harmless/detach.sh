# SPDX-License-Identifier: GPL-3.0-or-later
# Whatever happens to wprof, an attached target runs on untraced.
# shellcheck shell=bash source=tests/lib/sampling.sh
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build steady && build vfork_parent || exit 99

ends_on() {
	start ./steady && attach -r 2000 --capture "$2" && gather 0.2 && kill "-$1" "$profiler" &&
		await_profiler &&
		is_free && whole_run '^spinner;' && ends_well
}
ends_on_int() { ends_on INT "$1"; }
in_each_mode 'INT ends the run, and the profile is written' ends_on_int
check 'and so does TERM' ends_on TERM auto
check 'and HUP' ends_on HUP auto

is_stopped() {
	grep -q '^State:\s*T' "/proc/$1/status"
}

# A group without a shell of its own would ignore TSTP.
suspends() {
	set -m
	start ./steady 4 && attach -r 2000 --capture "$1"
	set +m
	for _ in 1 2 3 4 5; do
		kill -TSTP "$profiler" && eventually is_stopped "$profiler" && is_free &&
			kill -CONT "$profiler" || return
		gather 0.05
	done
	detach && whole_run '^spinner;' 4 && ends_well
}
in_each_mode 'TSTP lets go of every thread first, and sampling goes on afterwards' suspends auto stop-all

stops_with_its_job() {
	set -m
	STEADY_TOLERATES_EINTR=1 start "$wprof_program" --folded -o stacks -- ./steady 0
	set +m
	kill "-$1" -- "-$target" && eventually is_stopped "$target" && kill -CONT -- "-$target" && cue &&
		eventually has_gone "$target" && wait "$target"
}
check 'wprof stops with a command that reads the terminal from the background' stops_with_its_job TTIN
check 'or writes to it' stops_with_its_job TTOU

outlives_quit() {
	set -m
	start "$wprof_program" --folded -o stacks -- ./steady 0
	set +m
	kill -QUIT "$target" && cue && exits 0 wait "$target"
}
check 'Ctrl-\ is left to the command' outlives_quit

marks_the_gap() {
	start ./steady && attach --capture passive && kill -STOP "$profiler" && gather 1.5 &&
		kill -CONT "$profiler" &&
		detach && whole_run '^napper;' && share stacks '\[lost\]' '^napper;' 30 &&
		share stacks '\[lost\]' '^steady;' 0 0 && ends_well
}
check 'time for which wprof itself was stopped is [lost], unless the thread slept through it' marks_the_gap

survives_kills() {
	local round
	RANDOM=7
	STEADY_TOLERATES_EINTR=1 start ./steady 2 || return
	for ((round = 0; round < $1; round++)); do
		"$wprof_program" -q -r 10000 --capture "$2" --folded -o /dev/null -p "$target" &
		sleep "0.0$((RANDOM % 5 + 1))$((RANDOM % 10))"
		kill -KILL $!
		wait $! 2>/dev/null
		eventually is_free || return
	done
	ends_well
}
check 'after each of 200 kills, no thread is stopped or traced' survives_kills 200 auto
check 'nor in stop-all' survives_kills 40 stop-all

lets_go_of_state_d() {
	start ./vfork_parent && attach -r 5000 --capture "$1" && cue && hear && gather && detach &&
		grep -q '^State:\s*D' "/proc/$target/status" && is_free &&
		within "$(total stacks ';hold_still;.*\[wait:clone\]$')" 300000 60000000 && ends_well
}
in_each_mode 'a thread in state D is counted, and nothing waits for it' lets_go_of_state_d

never_kills_command() {
	exits 3 wprof -d 0.2 -o stacks --folded -- sh -c 'until [ -s stacks ]; do sleep 0.05; done; exit 3'
}
check '-d writes the profile and waits for a launched command' never_kills_command

forwards() {
	start "$wprof_program" --folded -o stacks -- sh -c \
		"trap 'exit 5' $1; echo ready; while :; do sleep 0.05; done" &&
		gather 0.1 && kill "-$1" "$target" && exits 5 wait "$target" && [ -s stacks ]
}
check 'a launched command gets TERM from wprof' forwards TERM
check 'and HUP' forwards HUP

outruns_the_machine() {
	start ./steady 6 && attach -r 10000 -d 1 --capture "$1" && await_profiler &&
		within "$(stat_of stats duration_us)" 1000000 1500000 && whole_run '^spinner;' 6 &&
		grep -q ' Hz (10000 asked)' log && ends_well
}
in_each_mode 'at a rate out of reach, -d and the totals still hold' outruns_the_machine

finish
