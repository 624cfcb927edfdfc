# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of names share.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# look [OPTION...]: one sample of the target, in ./seen, and the messages in ./messages.
look() {
	wprof -p "$target" --dump --folded "$@" >seen 2>messages || return
	cat seen messages
}

# sees REGEX [OPTION...]
sees() {
	local pattern=$1
	shift
	look "$@" && grep -Eq -- "$pattern" seen
}

# For `stacks spin`: how its stacks read with symbols, with DWARF too, and with neither.
named=';main;s_block;'
has_names() {
	sees "$named" "$@"
}

has_inlines_and_lines() {
	wprof -q -p "$target" --folded --lines -r 999 -d 0.25 "$@" | tee seen &&
		grep -Eq ';s_repeat \(stacks\.c:[0-9]+\);s_inlined \(stacks\.c:[0-9]+\);s_work ' seen
}

has_only_offsets() {
	sees '^main;.*;\[stacks\+0x[0-9a-f]+\];\[stacks\+0x[0-9a-f]+\];.*read' "$@" &&
		! grep -Eq 's_block|truncated|gap' seen
}

# split_off PROGRAM DEBUG_FILE [OPTION...]: strips a program, and links it to a file of what it lost.
split_off() {
	objcopy --only-keep-debug "${@:3}" "$1" "$2" && objcopy --strip-all --add-gnu-debuglink="$2" "$1"
}

build_id() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# file_by_build_id DEBUG_FILE DIR
file_by_build_id() {
	local id
	id=$(build_id "$1")
	mkdir -p "$2/.build-id/${id:0:2}" && mv "$1" "$2/.build-id/${id:0:2}/${id:2}.debug"
}

# begin_profile [OPTION...]: begins to sample the target, into a file for each short period.
begin_profile() {
	rm -rf periods && mkdir periods
	"$wprof_program" -p "$target" -d 60 --every 1s -o 'periods/%s.folded' "$@" 2>messages &
	profiler=$!
	started+=("$profiler")
}

# comes_to_see REGEX
comes_to_see() {
	local tries
	for ((tries = 0; tries < 300; tries++)); do
		grep -Eqs -- "$1" periods/*.folded && return
		sleep 0.1
	done
	cat periods/*.folded messages
	return 1
}

end_profile() {
	kill -TERM "$profiler" && wait "$profiler"
}
