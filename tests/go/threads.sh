# SPDX-License-Identifier: GPL-3.0-or-later
# Whole stacks of the threads of Go programs, across C and the runtime's own stacks.
# shellcheck shell=bash source=tests/lib/go.sh
. "$WPROF_SOURCE/tests/lib/go.sh" || exit 99

if ! build_go cgo cgo || ! build_go gowork gowork || ! strip -o stripped gowork ||
	! build_go gowork pie -buildmode=pie -ldflags='-s -w' ||
	! build_go gowork libgowork.so -buildmode=c-shared ||
	! build gohost gohost -L. -lgowork -Wl,-rpath,"$scratch"; then
	exit 99
fi

# seconds FILE NAME...: the time in stacks with these frames.
seconds() {
	echo "$(total "$1" "$(chain "${@:2}")")e-6"
}

whole() {
	share "$1" '\[(truncated|gap|lost)\]' "${2:-.}" 0 1
}

takes_the_run() {
	within "$(seconds cgo.folded "$@")" 1.8 10
}

check "a C call that must not be interrupted is not" exits 0 wprof -q -o cgo.folded -- ./cgo 2
check "its stack goes from Go into C for the whole run" \
	takes_the_run runtime.goexit main.openAll list_datasets query_pool '\[wait:epoll_pwait\]'
check "a callback's stack goes from Go into C and back" \
	takes_the_run runtime.goexit main.visitAll visit_datasets main.onDataset '\[wait:read\]'

# lasts NAME...: such a stack took all of blocked.folded's 300 ms.
lasts() {
	within "$(seconds blocked.folded "$@")" 0.27 0.6 || ! cat blocked.folded
}

blocked_stacks_are_whole() {
	whole blocked.folded &&
		lasts runtime.goexit main.nestCallbacks call_once main.onCall call_once main.onCall \
			main.blockInC block_forever '\[wait:pause\]' &&
		lasts runtime.goexit main.parkInCallback call_once main.onCall main.awaitChannel \
			'\[wait:futex\]' &&
		lasts thread_of_c call_forever call_once main.onCall main.awaitKernel '\[wait:read\]' &&
		lasts thread_of_c call_forever call_once main.onCall main.awaitChannel '\[wait:futex\]' &&
		lasts runtime.goexit main.blockInHandler block_in_handler on_signal block_forever \
			'\[wait:pause\]'
}

blocked=(nested parked c-thread c-thread-parked c-handler)
watch blocked.folded -d 300ms -- ./gowork "${blocked[@]}"
check "blocked: nested and parked callbacks, threads made by C, a signal handler" blocked_stacks_are_whole
watch blocked.folded -d 300ms -- ./gohost "${blocked[*]}"
check "the same in a shared library" blocked_stacks_are_whole
check "which C's main called" lasts _start main runModes main.run '\[wait:read\]'

# busy MODE CALLER... LEAF: its time is in whole stacks, and LEAF is seen, always under the callers.
# The first samples precede the finding of the runtime, for as long as a busy machine makes that take.
busy() {
	start ./stripped "$1" && wprof -q -p "$target" -d 1.5 -r 499 -o busy.wprof "${options[@]}"
	stop_targets
	wprof -q -i busy.wprof --from 700ms -o busy.folded && whole busy.folded && always busy.folded "${@:2}"
}

options=()
check "stripped: spinning in C" busy c-spin runtime.goexit main.spinInC runtime.asmcgocall
check "stripped: calling C" busy c-calls runtime.goexit main.callCOften runtime.cgocall
check "stripped: nested callbacks" busy callbacks runtime.goexit main.loopCallbacks crosscall2 main.onCall
check "stripped: callbacks on a thread made by C" busy c-thread-busy start_thread crosscall2
check "stripped: the vdso" busy clock runtime.goexit main.readClock time.now
check "stripped: collecting garbage" busy garbage runtime.goexit runtime.systemstack runtime.gcDrain
check "stripped: growing stacks" busy grow main.growStack runtime.morestack runtime.copystack
check "stripped: signal handlers" busy signals runtime.goexit main.takeSignals syscall.Tgkill
check "stripped: a parent in vfork" busy spawn runtime.goexit main.spawnChildren syscall.forkAndExecInChild1 \
	syscall.rawVforkSyscall

options=(--capture perf)
if wprof -q "${options[@]}" -o probe.folded -- true 2>/dev/null; then
	check "a long call of C, sampled by perf" busy c-spin runtime.goexit main.spinInC runtime.asmcgocall
else
	skip "a long call of C, sampled by perf" "perf events are not allowed"
fi

# The target reports its callers as the Go runtime sees them.
agrees_with_runtime() {
	watch lines.folded --dump --lines -- "$@" || return
	echo "wanted $ready"
	[[ $ready == *innerInlined* ]] && grep -F "${ready}main.reportCallers (" lines.folded
}

check "names, lines and inlined calls are the runtime's own" agrees_with_runtime ./gowork inlined
check "also stripped" agrees_with_runtime ./stripped inlined
check "also in a PIE without symbols" agrees_with_runtime ./pie inlined
check "also in a shared library" agrees_with_runtime ./gohost inlined

watch dump.folded --dump -- ./gowork c-spin
check "one sample is enough for a thread that runs in C" always dump.folded main.spinInC spin_forever

# spoil OUTPUT PATTERN REPLACEMENT: gowork with bytes that the runtime never looks at changed.
spoil() {
	LC_ALL=C sed "s/$2/$3/g" gowork >"$1" && chmod +x "$1" && ! cmp -s gowork "$1"
}

degrades() {
	start ./unknown nested && exits 0 wprof -p "$target" -d 200ms -o unknown.folded &&
		grep 'unknown was built by go1.*goroutines cannot be sampled' stderr &&
		always unknown.folded '\[truncated\]' runtime.asmcgocall block_forever
}

spoil unknown 'atomicstatus' 'atomicSTATUS' || exit 99
check "an unknown runtime gives a note and marked stacks" degrades
finish
