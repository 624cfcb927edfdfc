# SPDX-License-Identifier: GPL-3.0-or-later
# The threads of Go programs have whole stacks, across C and the runtime's own stacks.
. "$WPROF_SOURCE/tests/lib/go.sh" || exit 99

build_go cgo cgo && build_go gowork gowork && strip -o stripped gowork &&
	build_go gowork pie -buildmode=pie -ldflags='-s -w' &&
	build_go gowork libgowork.so -buildmode=c-shared &&
	build gohost gohost -L. -lgowork -Wl,-rpath,"$scratch" || bail_out

stacks_are_whole() {
	share stacks '\[(truncated|gap|lost)\]' . 0 1
}

# lasts FRAME...: stacks with these frames take from $low_us to $high_us.
lasts() {
	within "$(total stacks "$(frames "$@")")" "$low_us" "$high_us" && return
	cat stacks
	return 1
}

# cgo exits with an error if its C code is interrupted.
crosses_into_c() {
	local low_us=1800000 high_us=10000000
	wprof -q --folded -- ./cgo 2 >stacks &&
		lasts runtime.goexit main.openAll list_datasets query_pool '\[wait:epoll_pwait\]' &&
		lasts runtime.goexit main.visitAll visit_datasets main.onDataset '\[wait:read\]'
}
check "a C call is not interrupted, and its stack goes from Go into C, and back in a callback" crosses_into_c

blocked=(nested parked c-thread c-thread-parked c-handler)
low_us=270000 high_us=600000
blocked_stacks_are_whole() {
	profile_go '-d 300ms' "$@" && stacks_are_whole &&
		lasts runtime.goexit main.nestCallbacks call_back main.onCall call_back main.onCall \
			main.blockInC block_forever '\[wait:(pause|ppoll)\]' &&
		lasts runtime.goexit main.parkInCallback call_back main.onCall main.awaitChannel \
			'\[wait:futex\]' &&
		lasts thread_of_c call_forever call_back main.onCall main.awaitKernel '\[wait:read\]' &&
		lasts thread_of_c call_forever call_back main.onCall main.awaitChannel '\[wait:futex\]' &&
		lasts runtime.goexit main.blockInHandler block_in_handler on_signal block_forever \
			'\[wait:(pause|ppoll)\]'
}
check "blocked stacks are whole in callbacks, threads made by C and a signal handler" \
	blocked_stacks_are_whole ./gowork "${blocked[@]}"

in_shared_library() {
	blocked_stacks_are_whole ./gohost "${blocked[*]}" &&
		lasts _start main runModes main.run '\[wait:read\]'
}
check "blocked stacks are whole in a Go shared library that C's main called" in_shared_library

# busy MODE CALLER... FUNCTION: in a stripped program, the function is sampled, and under those callers.
# One marked stack can be several percent of a rare function, so only the others must all have the callers.
# The first 700 ms are left out: on a busy machine, wprof may need that long to find the Go runtime.
capture=auto
busy() {
	start ./stripped "$1" && wprof -q -p "$target" -d 1.5 -r 499 --capture "$capture" -o busy.wprof &&
		stop_targets && wprof -q -i busy.wprof --from 700ms --folded >stacks &&
		stacks_are_whole && share stacks "$(frames "${@:2}")" "$(frames "${@: -1}")" 80 &&
		sed -Ei '/\[(truncated|gap|lost)\]/d' stacks && always_under "${@:2}"
}
whole='running stacks are whole'
check "$whole while spinning in C" busy c-spin runtime.goexit main.spinInC runtime.asmcgocall
check "$whole while calling C" busy c-calls runtime.goexit main.callCOften runtime.cgocall
check "$whole in nested callbacks" busy callbacks runtime.goexit main.loopCallbacks crosscall2 main.onCall
check "$whole in callbacks on a thread made by C" busy c-thread-busy start_thread crosscall2
check "$whole in the vDSO" busy clock runtime.goexit main.readClock time.now
check "$whole in the garbage collector" busy garbage runtime.goexit runtime.systemstack runtime.gcDrain
check "$whole while a stack grows" busy grow main.growStack runtime.morestack runtime.copystack
check "$whole in signal handlers" busy signals runtime.goexit main.takeSignals syscall.Tgkill
check "$whole in the parent of a vfork" \
	busy spawn runtime.goexit main.spawnChildren syscall.forkAndExecInChild1 syscall.rawVforkSyscall
capture=perf check "$whole while spinning in C (perf)" \
	needs_perf busy c-spin runtime.goexit main.spinInC runtime.asmcgocall

# The target's first line is its own stack, as the Go runtime sees it.
agrees_with_runtime() {
	profile_go '--dump --lines' "$1" inlined && echo "wanted $reply" && [[ $reply = *innerInlined* ]] &&
		grep -F "${reply}main.reportCallers (" stacks
}
for program in gowork stripped pie gohost; do
	check "names, lines and inlined calls agree with the Go runtime's ($program)" \
		agrees_with_runtime "./$program"
done
check "one sample is enough for a thread that runs in C" \
	eval 'profile_go --dump ./gowork c-spin && always_under main.spinInC spin_forever'

# Renaming a field in the type descriptors, which the runtime never reads, hides the layout from wprof.
degrades() {
	LC_ALL=C sed s/atomicstatus/atomicSTATUS/g gowork >unknown && chmod +x unknown &&
		start ./unknown nested &&
		says 'unknown was built by go1.*goroutines cannot be sampled' -p "$target" -d 200ms --folded \
			-o stacks && always_under '\[truncated\]' runtime.asmcgocall block_forever
}
check "an unknown Go runtime gives a note and marked stacks" degrades
finish
