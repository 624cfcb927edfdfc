# SPDX-License-Identifier: GPL-3.0-or-later
# Looking for wakers disturbs no target, and leaves nothing behind.
. "$WPROF_SOURCE/tests/lib/wakers.sh" || exit 99

build wakers && build pingpong && build canary && build debugger_slot && build watched_word || bail_out

canary_is_undisturbed() {
	exits 0 wprof --wakers --capture perf --folded -- ./canary 0.7 && contains stderr '^canary: total' &&
		contains stderr 'wakers, by'
}
check 'no system call is disturbed (tracepoint)' by_tracepoint canary_is_undisturbed
check 'no system call is disturbed (watchpoints)' by_watchpoints canary_is_undisturbed

mounts_nothing() {
	cat /proc/self/mounts >before &&
		wprof -q --wakers --folded -- sh -c 'cat /proc/self/mounts >during' >/dev/null &&
		cat /proc/self/mounts >after && same_text before during && same_text before after
}
check 'no mount appears, during the run or after it' by_tracepoint mounts_nothing

has_free_slots() {
	within "$(./debugger_slot "$target")" "$1"
}

# The check's own watchpoints can take a slot just as wprof wants it, so it looks only now and then.
leaves_a_slot() {
	local all profiler
	start_target wakers crowd && all=$(./debugger_slot "$target") || return
	"${unprivileged[@]}" "$wprof_program" -q --wakers --folded -p "$target" >/dev/null &
	profiler=$!
	eventually has_free_slots $((all - 3)) && sleep 0.6 && has_free_slots $((all - 3)) &&
		kill -KILL "$profiler" && eventually has_free_slots "$all"
}
check 'a debugger keeps a debug register, and gets all back when wprof is killed' by_watchpoints leaves_a_slot

# write_is traps|free
write_is() {
	send_line && read_line && [ "$reply" = "$1" ]
}

# The signal goes to wprof's process group, as a shell's `kill -STOP %1` would send it.
disarms_while_stopped() {
	local profiler
	start_target watched_word || return
	setsid "${unprivileged[@]}" "$wprof_program" -q --wakers --folded -p "$target" >stacks &
	profiler=$!
	eventually write_is traps && kill -STOP -- "-$profiler" && eventually write_is free &&
		has_state "$profiler" T && kill -CONT "$profiler" && eventually write_is traps &&
		kill -TERM "$profiler" && wait "$profiler" && write_is free
}
check 'a watched word costs nothing while wprof is under SIGSTOP, and is watched again afterwards' \
	by_watchpoints disarms_while_stopped

# wprof is a copy in the scratch directory, so the pattern matches its program too.
omits_own_process() {
	start_target watched_word && prints '^waiter;' --wakers --folded -d 0.5 --name "$(realpath "$scratch")/*" &&
		lacks stdout '^wprof'
}
check "the process that disarms watchpoints is not in the profile" by_watchpoints omits_own_process

survives_kill() {
	local wrapper=(timeout -s KILL 0.4 "${wrapper[@]}")
	start_target pingpong 100000 && exits 137 wprof --wakers -p "$target" && is_released &&
		kill -USR1 "$target" && read_line && sleep 0.1 && kill -USR1 "$target" && read_line &&
		at_least "${reply% *}" 1
}
check 'a target runs on when wprof is killed (tracepoint)' by_tracepoint survives_kill
check 'a target runs on when wprof is killed (watchpoints)' by_watchpoints survives_kill

# Even a tenth of that rate is over the budget.
covers_a_share() {
	start ./pingpong 100000 &&
		says 'looked for in only .* to stay cheap' --wakers --folded -r 999 -d 1 --stats stats -p "$target" &&
		percent_of "$(stat_of stats wakers_sought_us)" "$(stat_of stats wakers_watched_us)" 0 80 &&
		lacks stdout '^(p[io]ng);.*\[woken by:\1\]'
}
check 'at a high rate of wakes only some are traced, and wprof says what share' by_tracepoint covers_a_share
finish
