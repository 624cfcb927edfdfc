# SPDX-License-Identifier: GPL-3.0-or-later
# One program, built in many ways, has the same stacks: when sampled, and at every instruction.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

build stacks && build wild_call || bail_out

# own_frames FILE: keeps the thread's name, the program's own frames, and the marks of what is missing.
own_frames() {
	awk '{
		value = $NF; sub(/ [^ ]*$/, ""); count = split($0, frames, ";"); line = frames[1]
		for (i = 2; i <= count; i++)
			if (frames[i] ~ /^(s_|main$|\[(gap|truncated|running)\])/ && frames[i] != "s_inlined")
				line = line ";" frames[i]
		if (!/\[lost\]/) print line, value
	}' "$1"
}

threads=(spin clock block huge alloca signal altstack fiber)
right='^(main;main;s_block|fiber;s_fiber;s_block|(block;s_thread;s_recurse;s_recurse;s_recurse'
right+='|huge;s_thread;s_huge|alloca;s_thread;s_alloca|(signal|altstack);s_thread;s_raise;s_handler);s_block'
right+='|spin;s_thread;s_repeat(;s_work(;s_leaf)?)?|clock;s_thread;s_repeat(;s_clock)?)'

# has_right_stacks [OPTION...] PROGRAM: 99% of each thread's time is in a right stack.  The rest is marked.
# An ordinary user's perf event gives no stack when it expires in the kernel, as in a context switch.
has_right_stacks() {
	local thread
	start "${@: -1}" "${threads[@]}" &&
		wprof -q -p "$target" -r 999 -d 0.25 -o all.folded "${@:1:$#-1}" &&
		stop_targets && own_frames all.folded >own.folded || return
	for thread in main "${threads[@]}"; do
		share own.folded "$right\$" "^$thread;(main|s_|\[(gap|truncated))" 99 &&
			share own.folded '\[running\]' "^$thread;" 0 25 || return
	done
	all_lines own.folded "$right [0-9]+\$|\[(gap|truncated|running)\]"
}

# tests/stepper prints "UNWINDER STEPS PERCENT_WHOLE FALSE_FRAMES" three times.  "blocked" is given only
# SP and PC, as for a blocked thread, which is often too little inside the dynamic linker's lazy binder.
# On aarch64 it is too little wherever the return address is only in the link register.
is_right_at_every_step() {
	local least=90
	[ "$HOSTTYPE" != aarch64 ] || least=50
	"$WPROF_BUILD/tests/stepper" "$@" tour | tee steps &&
		awk -v least=$least '$2 > 1000 && $3 >= ($1 == "blocked" ? least : 99) && $4 == 0 { good++ }
			END { exit good != 3 }' steps
}

# built_by 'COMPILER FLAG...' TEST: runs the test on that build, unless it cannot make even an empty program.
built_by() {
	local words
	read -ra words <<<"$1"
	"${words[@]}" -o variant -x c - <<<'int main(void) { return 0; }' || skip 'cannot build with it'
	[ "${words[0]}" != musl-gcc ] || unset 'threads[-1]' # musl has no makecontext, which fiber uses
	TARGET_CC=${words[0]} build stacks variant "${words[@]:1}" && "$2" ./variant
}

no_eh_frame='-fno-asynchronous-unwind-tables -fno-unwind-tables'
for command in 'gcc -O2' 'gcc -O0' 'gcc -fno-omit-frame-pointer -fcf-protection -fstack-clash-protection' \
	'gcc -flto -fno-plt' 'gcc -no-pie -fno-pie -Wl,--no-eh-frame-hdr' 'gcc -static' 'gcc -static-pie' \
	'gcc -m32' 'gcc -m32 -O0 -static' "gcc $no_eh_frame"{,' -g0',' -g0 -s'} \
	'gcc -fuse-ld=gold' 'gcc -mbranch-protection=standard'{,' -O0'," $no_eh_frame -g0"} 'clang -fuse-ld=lld' musl-gcc 'musl-gcc -static'; do
	check "stacks are right at every instruction ($command)" built_by "$command" is_right_at_every_step
	[[ $command = *' -s' ]] ||
		check "sampled stacks are right ($command)" built_by "$command" has_right_stacks
done
check 'stacks are right at every instruction of the dynamic linker' is_right_at_every_step -a ./stacks
for unwinder in libdw libunwind; do
	check "sampled stacks are right (--unwinder $unwinder)" \
		has_right_stacks --unwinder "$unwinder" ./stacks
done

has_deep_stacks() {
	start ./stacks deep bottomless &&
		prints '^bottomless;\[truncated\];s_recurse;.*;s_block;' -p "$target" --dump --folded &&
		within "$(grep '^deep;.*;s_thread;' stdout | grep -o ';s_recurse' | wc -l)" 10000
}
check 'a stack of 10,000 frames is whole, and one beyond the limit is marked' has_deep_stacks

# The header's third and fourth bytes give the encodings of its search table.  255 means that there is none.
without_search_table() {
	cp stacks variant &&
		patch_file variant $(($(readelf -lW stacks | awk '$1 == "GNU_EH_FRAME" { print $2 }') + 2)) \
			'\0377\0377' && is_right_at_every_step ./variant
}
check 'stacks are right at every instruction if .eh_frame_hdr has no search table' without_search_table

passes_wild_call() {
	start ./wild_call && prints ';main;guilty;\[gap\];[^;]*;handler;' --dump --folded -p "$target"
}
check 'a signal handler has its true callers after a call through a null pointer' passes_wild_call
finish
