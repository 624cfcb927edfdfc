# SPDX-License-Identifier: GPL-3.0-or-later
# Code has its own names and lines when functions have been discarded, merged, split or moved.
. "$WPROF_SOURCE/tests/lib/symbols.sh" || exit 99

# The function is larger than the program, so its DWARF, which is left at address 0, overlaps all the rest.
ignores_discarded() {
	{ echo 'volatile int sink; void unused(int n) { volatile char room[999]; room[n] = 0;' &&
		printf 'sink += n;\n%.0s' {1..2000} && echo '}'; } >unused.h &&
		build stacks stacks -include unused.h -ffunction-sections -Wl,--gc-sections "$@" &&
		start ./stacks spin && has_inlines_and_lines && lacks stdout 'unused|truncated|gap'
}
check "a discarded function's lines are not shown" ignores_discarded
check "a discarded function's lines are not shown (compressed DWARF 4)" ignores_discarded -gdwarf-4 -gz
check "a discarded function's .debug_frame is not used" ignores_discarded -fno-asynchronous-unwind-tables

merged() {
	build twins twins -fno-ipa-icf -ffunction-sections -fuse-ld=lld -Wl,--icf=all -Dselect_one=choose_too \
		"${@:2}" &&
		start ./twins && prints ";main;choose;$1;await_line;" -p "$target" -d 0.2 --folded
}
check 'of two merged functions, the one that DWARF says was called is shown' needs ld.lld merged really_run
check 'of two merged functions, the one that DWARF 4 says was called is shown' \
	needs ld.lld merged really_run -gdwarf-4
check 'two merged functions are both named without DWARF' \
	needs ld.lld merged 'not_called \[or really_run\]' -g0
check 'a merged function is not taken for an alias because of its name' \
	needs ld.lld merged really_run -Dnot_called=really
check 'a merged function whose symbol gold has dropped is still shown' \
	needs ld.gold merged really_run -fuse-ld=gold

aliased() {
	build twins twins -fuse-ld=bfd && start ./twins &&
		prints ';(choose|select_one) \(twins.c:[0-9]+\);really_run ' -p "$target" -d 0.2 --folded --lines
}
check 'a function keeps its lines whatever its alias is called' aliased

in_parts() {
	TARGET_CC=clang build stacks stacks -fuse-ld=lld -fbasic-block-sections=all && start ./stacks block &&
		has_names && lacks stdout '__part'
}
check 'the parts of a function have its name with -fbasic-block-sections' needs clang needs ld.lld in_parts

moved() {
	build stacks stacks "$tests_dir/targets/moved_text.c" "$@" && start ./stacks spin &&
		contains "/proc/$target/maps" 'r-xp 0+ 00:00 0 *$' && has_inlines_and_lines &&
		lacks stdout 'jit|truncated|gap'
}
check 'code that was moved to anonymous memory keeps its names' moved
check 'code that was moved to anonymous memory keeps its names (with its headers)' \
	moved -no-pie -Wl,-z,noseparate-code
check 'code that was moved to anonymous memory keeps its names (lld)' needs ld.lld moved -fuse-ld=lld
finish
