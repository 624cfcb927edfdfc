# SPDX-License-Identifier: GPL-3.0-or-later
# One program, built in many ways, has the same stacks: when sampled, and at every instruction.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# Keeps the thread's name, the program's own frames and the marks of what is missing.
own_frames() {
	awk '{
		value = $NF; sub(/ [^ ]*$/, ""); count = split($0, frames, ";"); line = frames[1]
		for (i = 2; i <= count; i++)
			if (frames[i] ~ /^(s_|main$|\[(gap|truncated)\])/ && frames[i] != "s_inlined")
				line = line ";" frames[i]
		if (!/\[lost\]/) print line, value
	}' "$1"
}

right='^(main;main;s_block|fiber;s_fiber;s_block|(block;s_thread;s_recurse;s_recurse;s_recurse'
right+='|huge;s_thread;s_huge|alloca;s_thread;s_alloca|(signal|altstack);s_thread;s_raise;s_handler);s_block'
right+='|spin;s_thread;s_repeat(;s_work(;s_leaf)?)?|clock;s_thread;s_repeat(;s_clock)?)$'

# has_right_stacks SCENE...: each has time, and all but 1% of it is whole.  What is not whole is marked.
has_right_stacks() {
	local scene
	start ./stacks "$@" && wprof -q -p "$target" -r 999 -d 0.25 -o all.folded "${options[@]}" || return
	stop_targets
	own_frames all.folded >own.folded
	for scene in main "$@"; do
		share own.folded "$right" "^$scene;" 99 || return
	done
	! sed 's/ [^ ]*$//' own.folded | grep -Ev "$right|\[(gap|truncated)\]"
}

# No engine ever shows a false frame.  Given SP and PC alone, a frame in the lazy binder is often in doubt.
is_right_at_every_step() {
	"$WPROF_BUILD/tests/stepper" "$@" tour >steps || return
	cat steps
	awk '$2 > 1000 && $3 >= ($1 == "blocked" ? 90 : 99) && $4 == 0 { good++ }
		END { exit good != 3 }' steps
}

# try COMPILER FLAG...
try() {
	local compiler=$1 scenes=(spin clock block huge alloca signal altstack)
	shift
	if ! TARGET_CC=$compiler build stacks stacks "$@" 2>/dev/null; then
		skip "$compiler $*" 'it cannot be built here'
		return
	fi
	[ "$compiler" = musl-gcc ] || scenes+=(fiber)
	check "$compiler $*: every instruction" is_right_at_every_step ./stacks
	[[ " $* " = *' -s '* ]] || check "$compiler $*: sampled" has_right_stacks "${scenes[@]}"
}

options=()
no_eh_frame=(-fno-asynchronous-unwind-tables -fno-unwind-tables)
try gcc -O0
try gcc -fno-omit-frame-pointer -fcf-protection -fstack-clash-protection
try gcc -flto -fno-plt
try gcc -no-pie -fno-pie -Wl,--no-eh-frame-hdr
try gcc -static
try gcc -static-pie
try gcc -m32
try gcc -m32 -O0 -static
try gcc "${no_eh_frame[@]}"
try gcc "${no_eh_frame[@]}" -g0
try gcc "${no_eh_frame[@]}" -g0 -s
try gcc -fuse-ld=gold
try clang -fuse-ld=lld
try musl-gcc
try musl-gcc -static
try gcc -O2

check 'every instruction from the start of the loader' is_right_at_every_step -a ./stacks

for engine in libdw libunwind; do
	options=(--unwinder "$engine")
	check "--unwinder $engine" has_right_stacks spin clock block huge alloca signal altstack fiber
done

has_deep_stacks() {
	start ./stacks deep bottomless && wprof -q -p "$target" --dump -o deep.folded || return
	grep '^deep;.*;s_thread;' deep.folded | grep -o ';s_recurse' | wc -l | grep -x 10000 &&
		grep -q '^bottomless;\[truncated\];s_recurse;.*;s_block;' deep.folded
}
check '10,000 frames are whole, and a cut at the limit is marked' has_deep_stacks

# The header's third byte says how its table is encoded, and 255 that there is none.
drop_table() {
	local offset
	offset=$(readelf -lW stacks | awk '$1 == "GNU_EH_FRAME" { print $2 }')
	printf '\377\377' | dd of=stacks bs=1 seek=$((offset + 2)) conv=notrunc status=none
}
stop_targets
drop_table
check '.eh_frame_hdr without its table' is_right_at_every_step ./stacks

passes_wild_call() {
	build wild_call && start ./wild_call && wprof --dump --folded -p "$target" | tee seen &&
		grep -q ';main;guilty;\[gap\];[^;]*;handler;' seen
}
check 'a handler of a call through a null pointer has its true callers' passes_wild_call

finish
