# SPDX-License-Identifier: GPL-3.0-or-later
# Code that manages its stack in its own way has its true callers, or a marked gap, and never a dead frame.
. "$WPROF_SOURCE/tests/lib/symbols.sh" || exit 99

[ "$HOSTTYPE" = x86_64 ] || skip_all 'its targets are written for x86-64'
build assembly && build other_stack || bail_out

# See toolchains.sh for the output.  One of the four functions cannot be unwound, nor any without registers.
is_right_at_every_step() {
	"$WPROF_BUILD/tests/stepper" "$1" tour | tee steps &&
		awk '$2 > 500 && $3 >= ($1 == "blocked" ? 75 : 90) && $4 == 0 { good++ }
			END { exit good != 3 }' steps
}
check 'assembly code that aligns its stack has true callers at every instruction' \
	is_right_at_every_step ./assembly

stripped_is_right() {
	build assembly stripped -s && is_right_at_every_step ./stripped
}
check 'assembly code that aligns its stack has true callers at every instruction (stripped)' stripped_is_right

skips_dead_frames() {
	start ./assembly spin && wprof -q -p "$target" -d 0.3 -r 499 --capture "$1" -o seen.folded &&
		share seen.folded ';main;call_each;\[gap\];old_sp_hidden' ';old_sp_hidden' 100 &&
		lacks seen.folded 'dead|litter'
}
check 'dead frames are not shown past a gap (ptrace)' skips_dead_frames ptrace
check 'dead frames are not shown past a gap (perf)' needs_perf skips_dead_frames perf

whole='_start;.*;main;on_stack;second;on_stack;third;'
crosses_stacks() {
	start ./other_stack "$1" && prints "$whole" -p "$target" -d 0.5 --folded "${@:2}" &&
		share stdout "$whole" ';third;' 50
}
check 'CFI is followed through three stacks of a running thread' crosses_stacks spin --capture ptrace
check 'CFI is followed through three stacks of a blocked thread' crosses_stacks block

marks_other_stacks() {
	start ./other_stack spin && prints . -p "$target" -d 0.3 --folded --capture perf &&
		share stdout '^other_stack;(\[truncated\];(on_stack;[a-z]+;)*|_start;.*;)on_stack;third;' ';third;' 100
}
check 'a sample by perf, which has only one stack, is marked' needs_perf marks_other_stacks

splits_stack() {
	build other_stack split -fsplit-stack -fuse-ld=gold || skip 'cannot build with it'
	start ./split && prints '_start;.*;__morestack;.*third;sleep;' -p "$target" -d 0.3 --folded
}
check 'a stack is whole with -fsplit-stack' splits_stack
finish
