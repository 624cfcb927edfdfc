# SPDX-License-Identifier: GPL-3.0-or-later
# Being watched does not change what a program sees of its calls: see targets/canary.c.
# shellcheck shell=bash source=tests/lib/sampling.sh
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build canary && build canary canary-O0 -O0 && build without_call || exit 99

sleeps=(epoll sigtimedwait semtimedop recv-timeout aio nanosleep poll epoll-sigchld epoll-race timeout-late
	select-late)
repeatable=(read-zero getrandom ioctl)
beyond_repair=(waitall write-slow write-fast)

# sing PROGRAM MODE PROBE...: leaves the canary's counts in ./log.
sing() {
	"${wrapper[@]}" timeout 60 "$wprof_program" --folded -r 999 --stats stats --capture "$2" -- "$1" 2 \
		"${@:3}" \
		>stacks 2>log
	cat log
	grep -q '^canary: total' log
}

disturbed() {
	awk -v probe="$1" '$1 == "canary:" && $2 == probe { print $(NF - 1) }' log
}

undisturbed() {
	sing "$@" && within "$(disturbed total)" 0 0
}

sleeps_are_safe() {
	undisturbed "$@" "${sleeps[@]}" && share stacks '\[truncated\]|\[lost\]|\[gap\]' '\[wait:[^c]' 0 1
}
check 'no sleeping call is disturbed, and the stacks are whole' sleeps_are_safe ./canary auto
check 'nor at -O0' sleeps_are_safe ./canary-O0 auto
check 'nor by stop-all' sleeps_are_safe ./canary stop-all

check 'passive disturbs nothing at all' undisturbed ./canary passive

at_most_once() {
	local probe
	sing ./canary auto "${sleeps[@]}" "${repeatable[@]}" "${beyond_repair[@]}" || return
	for probe in "${sleeps[@]}" "${repeatable[@]}"; do
		within "$(disturbed "$probe")" 0 0 || return
	done
	for probe in "${beyond_repair[@]}"; do
		within "$(disturbed "$probe")" 0 1 || return
	done
	within "$(stat_of stats calls_cut_short)" "$(disturbed total)" 6
}

each_at_most_once() {
	sing ./canary auto io_uring connect sendfile && within "$(disturbed total)" 0 3 &&
		within "$(stat_of stats calls_cut_short)" "$(disturbed total)" 3
}

if $perf_allowed; then
	check 'nor does perf' undisturbed ./canary perf
	check 'by default a transfer is cut short once at most, and that is counted' at_most_once
	check 'and so are io_uring_enter, sendfile and a timed connect' each_at_most_once
fi

wrapper=(./without_call perf_event_open)

# restarts LEAST PROBE: an interrupt hits a brief call only from another processor, so that may never happen.
restarts() {
	undisturbed ./canary auto "$2" && within "$(stat_of stats calls_restarted)" "$1" 1000000
}
check 'without perf events, a read of /dev/zero is restarted' restarts 1 read-zero
check 'and getrandom' restarts 1 getrandom
check 'and a wait that has just begun' restarts 0 epoll-race
check 'and an ioctl' restarts 0 ioctl

warns() {
	sing ./canary auto write-fast && within "$(stat_of stats calls_cut_short)" "$(disturbed total)" \
		1000000 &&
		within "$(grep -c -- '--capture passive' log)" 1 1
}
check 'without perf events, a short write is counted and gets one warning' warns

# Each read lasts many ticks, and would never end if it were restarted at each.
copies_whole_blocks() {
	"${wrapper[@]}" timeout 60 "$wprof_program" --folded -r 999 -- dd if=/dev/zero of=/dev/null bs=128M \
		count=10 \
		>stacks 2>log
	cat log
	grep -q '^10+0 records in' log && share stacks '\[lost\]' '' 0 10
}
check 'a long restarted call is left alone until it returns' copies_whole_blocks

ends_hold() {
	build wiped_key && "${wrapper[@]}" timeout 60 "$wprof_program" --folded -- ./wiped_key >stacks &&
		within "$(total stacks ';compute')" 400000 2000000
}
check 'and no longer, though it leaves no sign of that' ends_hold

explains_refusal() {
	exits 125 "${wrapper[@]}" "$wprof_program" --capture perf -- true &&
		grep -E 'seccomp|perf_event_paranoid' stderr
}
check '--capture perf says what forbids it' explains_refusal

finish
