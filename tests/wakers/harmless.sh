# SPDX-License-Identifier: GPL-3.0-or-later
# Looking for wakers disturbs no target, and leaves nothing behind.
. "$WPROF_SOURCE/tests/lib/wakers.sh" || exit 99

build wakers && build pingpong && build canary && build debugger_slot || bail_out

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
