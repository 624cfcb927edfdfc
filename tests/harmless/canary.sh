# SPDX-License-Identifier: GPL-3.0-or-later
# Being profiled does not change what a program's system calls return: see targets/canary.c.
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build canary && build canary canary-O0 -O0 && build without_syscall || bail_out

sleeps=(epoll sigtimedwait semtimedop recv-timeout aio nanosleep poll epoll-sigchld epoll-race timeout-late
	select-late)
restartable=(read-zero getrandom ioctl)
transfers=(waitall write-slow write-fast)

# run_canary PROGRAM MODE [PROBE...]: leaves its counts in ./log.  It exits 1 if a probe was disturbed.
run_canary() {
	wprof --folded -r 999 --stats stats --capture "$2" -- "$1" 2 "${@:3}" >stacks 2>log
	within $? 0 1 && cat log && contains log '^canary: total'
}

# disturbed PROBE: prints how many of its system calls were disturbed.
disturbed() {
	awk -v probe="$1" '$1 == "canary:" && $2 == probe { print $(NF - 1) }' log
}

undisturbed() {
	run_canary "$@" && within "$(disturbed total)" 0
}

sleeps_are_safe() {
	undisturbed "$@" "${sleeps[@]}" && share stacks '\[truncated\]|\[lost\]|\[gap\]' '\[wait:[^c]' 0 1
}
check 'sleeps are undisturbed and have whole stacks (auto)' sleeps_are_safe ./canary auto
check 'sleeps are undisturbed and have whole stacks (auto, -O0)' sleeps_are_safe ./canary-O0 auto
check 'sleeps are undisturbed and have whole stacks (ptrace)' sleeps_are_safe ./canary ptrace
check 'sleeps are undisturbed and have whole stacks (stop-all)' sleeps_are_safe ./canary stop-all
check 'no system call is disturbed (passive)' undisturbed ./canary passive
check 'no system call is disturbed (perf)' needs_perf undisturbed ./canary perf

check 'by default no system call is disturbed' needs_perf undisturbed ./canary auto \
	"${sleeps[@]}" "${restartable[@]}" "${transfers[@]}" io_uring connect sendfile

cut_twice_at_most() {
	run_canary ./canary ptrace "${transfers[@]}" io_uring connect sendfile &&
		within "$(stat_of stats calls_cut_short)" "$(disturbed total)" 4
}
check 'by interrupts alone, few calls are cut short, and each is counted' cut_twice_at_most

# The parent shares a CPU with a rival, so it would stay traced for long.  About one child in five would
# disturb the wait; now only one can that is forked and exits between an interrupt and its stop.
spares_parent() {
	build ignored_child && start taskset -c "$first_cpu" ./ignored_child 1.5 &&
		attach -r 999 --capture ptrace && sample_for 0.1 && send_line && read_line && await_profiler &&
		within "$reply" 0 8 && at_least "$(stat_of stats interrupts)" 20
}
check "an ignored SIGCHLD does not interrupt the wait of its thread's sibling" spares_parent

# On aarch64 wprof itself has to tell its own interrupt from the program's signals.
keeps_wake_ups() {
	build masked_wait && says '^signals [1-9][0-9]* missed 0 failed 0' --folded -r 999 --capture stop-all -- \
		./masked_wait 1 "$@"
}
check 'a signal ends epoll_pwait, and nothing else does' keeps_wake_ups
check 'a signal ends epoll_pwait, and nothing else does (alternate stack)' keeps_wake_ups altstack

# From here on perf events are forbidden, so wprof has to interrupt running threads.
wrapper=(./without_syscall perf_event_open)

restarts() {
	undisturbed ./canary auto "$1" && at_least "$(stat_of stats calls_restarted)" 1
}
check 'without perf events, a read of /dev/zero is restarted' restarts read-zero
check 'without perf events, getrandom is restarted' restarts getrandom

# An interrupt lands in a brief system call only if it is sent from another CPU, which may never happen.
restarts_if_hit() {
	undisturbed ./canary auto "$1" || return
	[ "$(stat_of stats calls_restarted)" != 0 ] || skip 'undisturbed, but no interrupt needed a restart'
	at_least "$(stat_of stats calls_restarted)" 1
}
check 'without perf events, a wait that has just begun is restarted' restarts_if_hit epoll-race
check 'without perf events, an ioctl is restarted' restarts_if_hit ioctl

# Each read lasts many ticks, and would never end if it were restarted at each.
copies_whole_blocks() {
	says '^10\+0 records in' --folded -r 999 -- dd if=/dev/zero of=/dev/null bs=128M count=10 &&
		share stdout '\[lost\]' '' 0 10
}
check 'a long restarted system call is not interrupted again until it returns' copies_whole_blocks

resumes_sampling() {
	build wiped_key && wprof --folded -- ./wiped_key >stacks &&
		within "$(total stacks ';compute')" 400000 2000000
}
check 'sampling resumes after a restarted system call whose buffer has been wiped' resumes_sampling
check '--capture perf says what forbids it' refuses 'seccomp|perf_event_paranoid' --capture perf -- true
finish
