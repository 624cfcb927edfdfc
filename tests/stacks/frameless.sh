# SPDX-License-Identifier: GPL-3.0-or-later
# A thread that blocks in a function without a frame has its true caller, or a marked gap.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

build frameless || bail_out

both_wait() {
	wprof -q -p "$target" --folded "$@" >stacks &&
		contains stacks '^once;.*;run_once;call_once_only;syscall;\[wait:futex\]' '^twice;.*\[wait:futex\]'
}

without_interrupts() {
	start ./frameless && eventually is_blocked && both_wait --dump --capture passive &&
		contains stacks '^twice;.*;run_twice;(call_twice|\[gap\]);syscall;'
}
check 'the caller of a frameless wrapper is found, or marked as missing, without an interrupt' without_interrupts

finds_both_callers() {
	both_wait --dump && contains stacks '^twice;.*;run_twice;call_twice;syscall;'
}

with_interrupts() {
	start ./frameless && eventually is_blocked && eventually finds_both_callers
}
check 'the caller of a frameless wrapper is found by default' with_interrupts
finish
