# SPDX-License-Identifier: GPL-3.0-or-later
# What the suite checks by shares of short runs, asked so that the speed of an emulator does not matter.
. "$WPROF_SOURCE/tests/lib/guest.sh" || exit 99

signed=()
[ "$HOSTTYPE" != aarch64 ] || signed=(-mbranch-protection=standard)
build stacks stacks.bin "${signed[@]}" || bail_out
root='^[a-z]+;[^;]*;[^;]*;s_thread;(run_case;)?' # below clone and start_thread, which may have no names
blocked=('^main;_start;.*;main;s_block;read;' "${root}s_recurse;s_recurse;s_recurse;s_block;read;"
	"${root}s_huge;s_block;read;" "${root}s_alloca;s_block;read;" '^fiber;([^;]*;)?s_fiber;s_block;read;'
	'^'{signal,altstack}';[^;]*;[^;]*;s_thread;(run_case;)?s_raise;[^ ]*;s_handler;s_block;read;')

blocked_stacks() {
	start ./stacks.bin block huge alloca signal altstack fiber && shows "--capture $1" "${blocked[@]}"
}
check 'blocked stacks are whole (passive)' blocked_stacks passive
check 'blocked stacks are whole (stop-all)' blocked_stacks stop-all

running_stacks() {
	start ./stacks.bin spin clock && shows "--capture $1" "${root}s_repeat;(s_inlined;)?s_work" \
		"${root}s_repeat;(s_inlined;)?s_clock;[^;]*clock_gettime[^;]*;[^;]*(vdso|clock_gettime)"
}
for mode in auto ptrace stop-all perf; do
	check "running stacks are whole, in the vdso too ($mode)" running_stacks $mode
done

# The program calls pause, whose number is ioctl's on aarch64.
spares_32_bits() {
	[ "$HOSTTYPE" = aarch64 ] || skip 'only aarch64 has programs that wprof cannot read'
	clang --target=armv7-linux-gnueabi -nostdlib -static -o old -x assembler - \
		<<<'.global _start; _start: mov r7, #29; svc #0; b _start' && start sh -c 'echo; exec ./old' &&
		eventually grep -qx old "/proc/$target/comm" && eventually is_blocked &&
		says '32-bit program' -p "$target" -d 1 --folded --capture stop-all --stats stats &&
		contains stdout '\[wait:unknown\]' && within "$(stat_of stats interrupts)" 0
}
check 'a 32-bit Arm program gets a note, and no interrupt' needs clang needs ld.lld spares_32_bits

# The probes that are left out judge how long a call takes, or may be cut short by design.
spares_canary() {
	build canary && says '^canary: total 0 disturbed' --folded -r 499 --stats stats --capture "$1" -- \
		./canary 2 epoll sigtimedwait semtimedop recv-timeout aio nanosleep poll epoll-race &&
		contains stderr '^canary: epoll-race +[1-9]' && at_least "$(stat_of stats "$2")" 1
}
check 'the canary is undisturbed (auto)' spares_canary auto samples
check 'the canary is undisturbed (stop-all)' spares_canary stop-all interrupts

names_owners() {
	build locks && start ./locks && shows --blame \
		'^'{plain,recursive,robust,inheriting}';.*\[on:mutex [a-z]+_lock\];\[behind:holder\]' \
		'^reader;.*\[on:rwlock written_lock\];\[behind:holder\]' \
		'^printer;.*\[on:stdio [^]]+\];\[behind:holder\]' '^worker;.*\[on:condvar queue_filled\]' \
		'^joiner;.*\[on:join joined\];\[behind:joined\]'
}
check "glibc's locks, streams and joins lead to their owners" names_owners

names_waker() {
	build wakers && start ./wakers cond &&
		shows --wakers '^waiter;.*\[woken by:(rare|chatty)\];.*;post(;| )'
}
check '--wakers names a waker, and where it was' names_waker

blames_flusher() {
	build rpc && start sh -c 'echo; exec ./rpc 300' &&
		shows --blame '^client;.*\[behind:server\]' \
			'^server;.*handle_request.*\[on:mutex journal_lock\];\[behind:flusher\].*flush_journal'
}
check "rpc's client waits for a server, which waits for the flusher's lock" blames_flusher

# On aarch64 each of these waits is in a function without a frame.
go_stacks() {
	(cd "$tests_dir/targets/gowork" && go build -ldflags=-w -o "$scratch/gowork" .) &&
		start ./gowork nested parked c-thread c-handler waits && shows '--capture passive' \
		';runtime.goexit;main.nestCallbacks;(.*;call_back;.*;main.onCall;){2}.*;block_forever' \
		';thread_of_c;.*crosscall2;.*main.awaitKernel;.*\[wait:read\]' \
		';runtime.goexit;.*main.blockInHandler;.*on_signal;.*block_forever' \
		';runtime.mcall;.*;runtime.notesleep;runtime.futexsleep;runtime.futex;\[wait:futex\]' &&
		shows --goroutines '^goroutine;runtime.goexit;.*main.awaitChannel;.*\[wait:chan receive\]' &&
		stop_targets && start ./gowork c-spin clock &&
		shows '' ';runtime.goexit;.*main.spinInC;.*spin_forever' \
			';runtime.goexit;.*main.readClock;.*(vdso|clock_gettime)'
}
check "Go's stacks are whole, through C and back, and its goroutines are found" needs go go_stacks

python_stacks() {
	cat >work.py <<-'END'
		import threading
		lock = threading.Lock()
		def spin():
		    while True: pass
		def wait():
		    lock.acquire()
		lock.acquire()
		threading.Thread(target=wait).start()
		print(flush=True)
		spin()
	END
	start python3 work.py && shows '' ';_start;.*;PyEval_EvalCode;.*;work.<module>_\[py\];work.spin_' \
		';threading.Thread.run_.*;work.wait_\[py\];.*\[wait:futex\]'
}
check "Python's frames are among the native ones, running and blocked" needs python3 python_stacks
finish
