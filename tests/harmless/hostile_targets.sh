# SPDX-License-Identifier: GPL-3.0-or-later
# Targets that exit, exec, stop, signal and hang at awkward moments.
# shellcheck shell=bash source=tests/lib/sampling.sh
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

for name in steady churn leader_exits signal_storm orphan stuck_memory odd_names filtered crasher \
	slow_exec; do
	build "$name" || exit 99
done
build exec_chain first -DWORK=first_work && build exec_chain second -DWORK=second_work || exit 99

takes_churn() {
	start ./churn && attach -r 2000 -d 1 --capture "$1" && await_profiler &&
		within "$(stat_of stats threads)" 20 100000 && ! grep -iE 'cannot|refus|denied|traced' log &&
		within "$(total stacks ';mayfly')" 1 2000000 && share stacks '\[lost\]' '' 0 10 && ends_well
}
in_each_mode 'threads and processes come and go' takes_churn

ends_with_target() {
	start ./steady && attach --capture "$1" && cue && await_profiler && [ -s stacks ]
}
in_each_mode 'sampling ends when the target exits' ends_with_target auto

leaves_daemon() {
	start sh -c 'sleep 100 >/dev/null & echo $!; read -r _' && started+=("$ready") && attach && cue &&
		await_profiler &&
		! has_gone "$ready"
}
check 'and does not wait for its daemons' leaves_daemon

spares_filtered() {
	start ./filtered && attach -r 5000 -d 0.7 --capture "$1" && await_profiler && ends_well
}
in_each_mode 'a seccomp filter sees no call that the program would not make' spares_filtered auto stop-all

dumps_whole_core() {
	local -x ASAN_OPTIONS=disable_coredump=0:${ASAN_OPTIONS:-}
	rm -f core*
	exits 134 prlimit --core=unlimited timeout 60 "$wprof_program" -r 999 --capture "$1" -o \
		stacks.folded -- ./crasher &&
		within "$(stat -c %s core*)" $((64 << 20)) $((1 << 30))
}
if { prlimit --core=unlimited ./crasher || compgen -G 'core*'; } >/dev/null 2>&1; then
	in_each_mode 'a core dump is whole' dumps_whole_core auto stop-all
else
	skip 'a core dump' 'this system puts none in the working directory'
fi

outlives_leader() {
	start ./leader_exits && attach -r 5000 --capture "$1" && cue && hear && gather && detach && is_free &&
		within "$(total stacks ';survivor;await_cue;.*\[wait:read\]$')" 300000 60000000 &&
		attach -d 0.2 --capture "$1" && await_profiler && whole_run ';survivor;' && whole_run '' &&
		ends_well
}
in_each_mode 'the main thread has exited' outlives_leader

names_each_program() {
	exits 9 wprof --capture "$1" --folded -o stacks -- ./first 2 400 ./second &&
		share stacks '^first;' first_work 100 && share stacks '^second;' second_work 100 &&
		within "$(total stacks first_work)" 150000 2000000 &&
		within "$(total stacks second_work)" 150000 2000000
}
in_each_mode 'after an exec by another thread, each program has its own names' names_each_program

execs_on() {
	exits 9 wprof --capture "$1" -r 10000 --folded -o stacks -- ./first 60 1 ./second &&
		share stacks '\[lost\]' '' 0 30
}
in_each_mode 'no exec hangs on a sampled sibling' execs_on auto stop-all

run_ms() {
	cat /proc/"$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum / 1e6 }'
}

has_run_until() {
	[ "$(run_ms "$1")" -ge "$2" ]
}

# Seizing waits for an exec, and one of the other two targets has been asked to stop by then.
gets_past_slow_exec() {
	start ./steady || return
	local other=$target
	start ./slow_exec ./script ./interpreter || return
	local slow=$target to_slow=$to_target
	start ./steady && attach --no-children --capture "$1" -p "$slow,$other" && gather &&
		eventually has_run_until "$other" $(($(run_ms "$other") + 200)) &&
		eventually has_run_until "$target" $(($(run_ms "$target") + 200)) &&
		echo >&"$to_slow" && exits 0 wait "$slow" && detach && ends_well
}
cp /bin/true interpreter && echo '#!./interpreter' >script && chmod +x script || exit 99
start ./slow_exec ./script ./interpreter
if [ "$ready" = ready ]; then
	cue && wait "$target"
	in_each_mode 'an exec that is stuck holds up no other process' gets_past_slow_exec auto stop-all
else
	skip 'an exec that is stuck' 'this file system has no leases'
fi

all_stopped() {
	! grep -sE '^State:\s+[^T[:space:]]' /proc/"$target"/task/*/status
}

leaves_stopped() {
	STEADY_TOLERATES_EINTR=1 start ./steady && attach -r 2000 --capture "$1" || return
	for _ in {1..30}; do
		kill -STOP "$target" && kill -CONT "$target"
	done
	kill -STOP "$target" && eventually all_stopped && gather && detach && all_stopped &&
		within "$(total stacks '^spinner;.*;spinner;\[wait:stopped\]$')" 300000 60000000 &&
		attach -d 0.2 --capture "$1" && await_profiler && all_stopped &&
		share stacks '\[wait:stopped\]$' '' 100 &&
		kill -CONT "$target" && ends_well
}
in_each_mode 'a stopped target stays as its owner left it' leaves_stopped

names_the_original_call() {
	start sh -c 'echo ready; exec sleep 100' && eventually grep -q nanosleep "/proc/$target/wchan" &&
		kill -STOP "$target" && eventually all_stopped && kill -CONT "$target" &&
		attach -d 0.3 && await_profiler && share stacks '\[wait:clock_nanosleep\]$' '' 50
}
check 'a sleep that was once stopped is not called restart_syscall' names_the_original_call

passes_signals() {
	start ./signal_storm && attach -r 5000 -d 0.7 --capture "$1" && await_profiler && ends_well
}
in_each_mode 'each signal arrives exactly once' passes_signals

keeps_orphan() {
	start ./orphan && attach --capture "$1" && gather 0.1 && cue && hear && gather && detach &&
		within "$(total stacks ';live_on;')" 300000 60000000 && ends_well
}
in_each_mode 'an orphan that was seen stays in the profile' keeps_orphan auto passive

adopts_orphan() {
	start "$wprof_program" -r 10 --folded -o stacks -- ./orphan at-once && gather 0.8 && cue &&
		exits 0 wait "$target" && within "$(total stacks ';live_on;')" 300000 60000000
}
check 'under a launched command, so does one that was not' adopts_orphan

shows_names_safely() {
	start ./odd_names && attach && gather 0.2 && cue && gather 0.8 && detach || return
	cut -d ';' -f 1 stacks | sort -u >names
	printf '%s\n' 'a) R 1 (b' 'semi:colon' 'new?line' '?[31mred' 'bad??' before after odd_names | sort |
		diff - names &&
		whole_run '^(before|after);' && ends_well
}
check 'awkward names are shown harmlessly, and a sleeper can be renamed' shows_names_safely

all_traced() {
	! grep -q '^TracerPid:\s*0' /proc/"$target"/task/*/status
}

beside_a_tracer() {
	STEADY_TOLERATES_EINTR=1 start ./steady || return
	strace -f -qq -e trace=none -e signal=none -p "$target" &
	local tracer=$!
	started+=("$tracer")
	eventually all_traced &&
		wprof -d 0.5 --capture "$1" --folded --stats stats -p "$target" >stacks 2>log && cat log &&
		whole_run ';main;.*\[wait:read\]$' && whole_run '^spinner;' && grep -q "strace" log &&
		kill "$tracer" && ends_well
}
if have strace && { [ "$(id -u)" = 0 ] || ! grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope; }; then
	in_each_mode 'another tracer is named, and blocked threads are still read' beside_a_tracer auto \
		stop-all
else
	skip 'beside another tracer' 'strace cannot attach'
fi

gets_past_stuck_memory() {
	# LeakSanitizer would wait for the thread that is stuck.
	local -x ASAN_OPTIONS=detect_leaks=0:${ASAN_OPTIONS:-}
	start ./steady || return
	local other=$target
	start ./stuck_memory && attach -d 1 --capture "$1" -p "$other" && await_profiler &&
		within "$(stat_of stats ticks)" 40 110 && whole_run '^spinner;' &&
		whole_run '^stuck_memory;' 2 &&
		share stacks ';poller;' '^poller;' 80 &&
		share stacks '\[lost\];\[wait:pause\]$' '^stuck_memory;' 40 &&
		wprof --dump -p "$target" | grep pause &&
		attach --capture "$1" && cue && hear && gather && detach &&
		share stacks ';trap;' '\[wait:pause\]' 30 &&
		ends_well
}
start ./stuck_memory
if [ "$ready" = ready ]; then
	stop_targets
	in_each_mode 'a read that blocks holds up neither other processes nor the end' gets_past_stuck_memory
else
	skip 'a read that blocks' 'userfaultfd needs privilege'
fi

finish
