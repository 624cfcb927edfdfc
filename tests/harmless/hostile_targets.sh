# SPDX-License-Identifier: GPL-3.0-or-later
# Targets that exit, exec, stop, signal and hang at awkward moments.
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

for name in steady churn leader_exits signal_storm orphan stuck_memory odd_names filtered crasher \
	slow_exec; do
	build "$name" || bail_out
done
build exec_chain first -DWORK=first_work && build exec_chain second -DWORK=second_work || bail_out

# was_sampled REGEX: the stacks that match have most of the 0.4 s for which a check samples.
was_sampled() {
	within "$(total stacks "$1")" 300000 60000000
}

takes_churn() {
	start ./churn && attach -r 2000 -d 1 --capture "$1" && await_profiler &&
		at_least "$(stat_of stats threads)" 20 && lacks log 'cannot|refus|denied|traced' -i &&
		within "$(total stacks ';short_lived')" 1 2000000 && share stacks '\[lost\]' '' 0 10 &&
		target_is_unharmed
}
in_each_mode 'short-lived threads and processes are sampled without errors' takes_churn

ends_with_target() {
	start ./steady && attach && send_line && await_profiler && [ -s stacks ]
}
check 'sampling ends when the target exits' ends_with_target

leaves_daemon() {
	start sh -c 'sleep 100 >/dev/null & echo $!; read -r _' && descendants+=("$reply") && attach &&
		send_line && await_profiler && has_state "$reply" S
}
check "sampling does not wait for an exited target's daemons" leaves_daemon

# survives PROGRAM MODE: the program checks itself, and says so by its exit status.
survives() {
	start "$1" && attach -r 5000 -d 0.7 --capture "$2" && await_profiler && target_is_unharmed
}
spares_filtered() { survives ./filtered "$1"; }
in_each_mode 'a seccomp filter sees no system call that the program would not make' spares_filtered \
	ptrace stop-all
passes_signals() { survives ./signal_storm "$1"; }
in_each_mode 'each signal arrives exactly once' passes_signals

dumps_whole_core() {
	local -x ASAN_OPTIONS=disable_coredump=0:${ASAN_OPTIONS:-}
	wrapper=(prlimit --core=unlimited)
	exits 134 "${wrapper[@]}" ./crasher || return
	rm core* || skip 'this system puts no core dump in the working directory'
	exits 134 wprof -r 999 --capture "$1" -o stacks.folded -- ./crasher &&
		within "$(stat -c %s core*)" $((64 << 20)) $((1 << 30))
}
in_each_mode "a target's core dump is complete" dumps_whole_core ptrace stop-all

outlives_leader() {
	start ./leader_exits && attach -r 5000 --capture "$1" && send_line && read_line && sample_for 0.4 &&
		detach && is_released && was_sampled ';survivor;await_line;.*\[wait:read\]$' &&
		attach -d 0.2 --capture "$1" && await_profiler && covers_run ';survivor;' && covers_run '' &&
		target_is_unharmed
}
in_each_mode 'a thread is sampled after the main thread has exited' outlives_leader

names_each_program() {
	exits 9 wprof --capture "$1" --folded -o stacks -- ./first 2 400 ./second &&
		share stacks '^first;' first_work 100 && share stacks '^second;' second_work 100 &&
		within "$(total stacks first_work)" 150000 2000000 &&
		within "$(total stacks second_work)" 150000 2000000
}
in_each_mode 'after an exec by another thread, each program has its own names' names_each_program

keeps_execing() {
	exits 9 wprof --capture "$1" -r 10000 --folded -o stacks -- ./first 60 1 ./second &&
		share stacks '\[lost\]' '' 0 30
}
in_each_mode 'an exec does not hang on a sibling thread that is being sampled' keeps_execing ptrace stop-all

cpu_ms() {
	cat /proc/"$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum / 1e6 }'
}

has_run_until() {
	at_least "$(cpu_ms "$1")" "$2"
}

# PTRACE_SEIZE waits for an exec to finish.  By then wprof has asked one of the other two targets to stop.
gets_past_slow_exec() {
	local other slow to_slow
	cp /bin/true interpreter && echo '#!./interpreter' >script && chmod +x script &&
		start ./steady && other=$target &&
		start ./slow_exec ./script ./interpreter && slow=$target to_slow=$to_target || return
	[ "$reply" != 'no lease' ] || skip 'this file system has no leases'
	start ./steady && attach --no-children --capture "$1" -p "$slow,$other" && sample_for 0.4 &&
		eventually has_run_until "$other" $(($(cpu_ms "$other") + 200)) &&
		eventually has_run_until "$target" $(($(cpu_ms "$target") + 200)) &&
		echo >&"$to_slow" && exits 0 wait "$slow" && detach && target_is_unharmed
}
in_each_mode 'an exec that is stuck holds up no other process' gets_past_slow_exec ptrace stop-all

all_stopped() {
	all_threads 'T [0-9]+'
}

leaves_stopped() {
	STEADY_TOLERATES_EINTR=1 start ./steady && attach -r 2000 --capture "$1" || return
	for _ in {1..30}; do
		kill -STOP "$target" && kill -CONT "$target" || return
	done
	kill -STOP "$target" && eventually all_stopped && sample_for 0.4 && detach && all_stopped &&
		was_sampled '^spinner;.*;spinner;\[wait:stopped\]$' &&
		attach -d 0.2 --capture "$1" && await_profiler && all_stopped &&
		share stacks '\[wait:stopped\]$' '' 100 && kill -CONT "$target" && target_is_unharmed
}
in_each_mode 'a stopped target stays stopped until it is continued' leaves_stopped

names_the_original_syscall() {
	start sh -c 'echo ready; exec sleep 100' && eventually grep nanosleep "/proc/$target/wchan" &&
		kill -STOP "$target" && eventually all_stopped && kill -CONT "$target" &&
		attach -d 0.3 && await_profiler && share stacks '\[wait:clock_nanosleep\]$' '' 50
}
check 'a sleep that was once stopped is not called restart_syscall' names_the_original_syscall

keeps_orphan() {
	start ./orphan && attach --capture "$1" && sample_for 0.1 && send_line && read_line &&
		sample_for 0.4 &&
		detach && was_sampled ';live_on;' && target_is_unharmed
}
in_each_mode 'a child stays in the profile after its parent has exited' keeps_orphan auto passive

adopts_orphan() {
	start "$wprof_program" -r 10 --folded -o stacks -- ./orphan at-once && sample_for 0.8 && send_line &&
		exits 0 wait "$target" && was_sampled ';live_on;'
}
check "a launched command's orphan is found, though its parent was never sampled" adopts_orphan

shows_names_safely() {
	start ./odd_names && attach && sample_for 0.2 && send_line && sample_for 0.8 && detach &&
		printf '%s\n' 'a) R 1 (b' 'semi:colon' 'new?line' '?[31mred' 'bad??' before after odd_names |
		sort | diff - <(cut -d ';' -f 1 stacks | sort -u) &&
		covers_run '^(before|after);' && target_is_unharmed
}
check 'awkward thread names are sanitized, and a sleeping thread can be renamed' shows_names_safely

beside_a_tracer() {
	needs strace && STEADY_TOLERATES_EINTR=1 start ./steady || return
	! grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope || needs_root
	strace -f -qq -e trace=none -e signal=none -p "$target" &
	local tracer=$!
	eventually all_threads '. [1-9][0-9]*' &&
		says strace -d 0.5 --capture "$1" --folded -o stacks --stats stats -p "$target" &&
		covers_run ';main;.*\[wait:read\]$' && covers_run '^spinner;' && kill "$tracer" &&
		target_is_unharmed
}
in_each_mode 'another tracer is named, and blocked threads are still read' beside_a_tracer auto stop-all

gets_past_stuck_memory() {
	# LeakSanitizer would wait for wprof's thread that is stuck in the read.
	local -x ASAN_OPTIONS=detect_leaks=0:${ASAN_OPTIONS:-}
	start ./steady && local other=$target && start ./stuck_memory || return
	[ "$reply" != unsupported ] || skip 'userfaultfd needs privilege'
	attach -d 1 --capture "$1" -p "$other" && await_profiler && within "$(stat_of stats ticks)" 40 110 &&
		covers_run '^spinner;' && covers_run '^stuck_memory;' 2 &&
		share stacks ';poller;' '^poller;' 80 &&
		share stacks '\[lost\];\[wait:pause\]$' '^stuck_memory;' 40 &&
		prints pause --dump -p "$target" &&
		attach --capture "$1" && send_line && read_line && sample_for 0.4 && detach &&
		share stacks ';trap;' '\[wait:pause\]' 30 && target_is_unharmed
}
in_each_mode "a blocked read of a target's memory delays neither other targets nor the end of the run" \
	gets_past_stuck_memory
finish
