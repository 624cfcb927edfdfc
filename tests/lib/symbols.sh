# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of symbols and debug files share.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# dump_has REGEX [OPTION...]: one sample of the target has such a stack.
dump_has() {
	prints "$1" -p "$target" --dump --folded "${@:2}"
}

# The next three say how `stacks spin` looks with a symbol table, with DWARF too, and with neither.
has_names() {
	dump_has ';main;s_block;' "$@"
}

inlined_frames=';s_repeat \(stacks\.c:[0-9]+\);s_inlined \(stacks\.c:[0-9]+\);s_work '
with_lines=(--folded --lines -r 999 -d 0.25)
has_inlines_and_lines() {
	prints "$inlined_frames" -p "$target" "${with_lines[@]}" "$@"
}

has_only_offsets() {
	dump_has '^main;.*;\[stacks\+0x[0-9a-f]+\];\[stacks\+0x[0-9a-f]+\];.*read' "$@" &&
		lacks stdout 's_block|truncated|gap'
}

# split_debug_file PROGRAM DEBUG_FILE [OPTION...]: moves symbols and DWARF to a file, with a debug link.
split_debug_file() {
	objcopy --only-keep-debug "${@:3}" "$1" "$2" && objcopy --strip-all --add-gnu-debuglink="$2" "$1"
}

# begin_profile [OPTION...]: samples the target in the background, into a file for each second.
begin_profile() {
	mkdir periods || return
	"$wprof_program" -p "$target" -d 60 --every 1s -o 'periods/%s.folded' "$@" 2>messages &
	profiler=$!
}

some_period_has() {
	cat periods/*.folded >stacks_so_far && contains stacks_so_far "$1"
}

# await_stack REGEX: waits until the profile that begin_profile started has such a stack.
await_stack() {
	eventually some_period_has "$1"
}

end_profile() {
	kill -TERM "$profiler" && wait "$profiler"
}
