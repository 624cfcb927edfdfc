# SPDX-License-Identifier: GPL-3.0-or-later
# No output is lost: an interrupt would cut these transfers short.
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build transfers && prepare_unprivileged_user || bail_out

# cuts MOST KIND COUNT [OPTION...]: at most that many are short, and wprof has counted each.
cuts() {
	exits 0 wprof --folded -o stacks --stats stats "${@:4}" -- ./transfers "$2" "$3" &&
		within "$(<stdout)" 0 "$1" && within "$(stat_of stats calls_cut_short)" "$(<stdout)" "$1"
}

none_is_cut() {
	cuts 0 pipe 60 && cuts 0 sendfile 60 && cuts 0 copy 60 && cuts 0 steady 150
}
check 'with perf events, no large transfer is cut short' needs_perf none_is_cut
check 'with perf events, no large transfer is cut short for an ordinary user' \
	without_privilege needs_perf none_is_cut
check 'with perf events, a write after long computing is not cut short' needs_perf cuts 0 late 8

check 'for root, a write by a thread that switches often is not cut short' needs_root needs_perf cuts 0 server 12

long_environment() {
	BALLAST=$(printf %70000s x) cuts 0 copy 40
}
check 'a long environment does not make a stack count as deep' needs_perf long_environment

python_prints() {
	exits 0 wprof --folded -o stacks -- sh -c \
		'for _ in $(seq 15); do python3 -uc "print(4000000 * chr(120))" | wc -c; done' &&
		all_lines stdout '^4000001$'
}
check "with perf events, none of Python's output is lost in a pipeline" needs python3 needs_perf python_prints

learns() {
	cuts 2 pipe 60 --capture ptrace && cuts 2 copy 60 --capture ptrace && cuts 2 sendfile 100 --capture ptrace &&
		contains stderr 'running time of transfers shows as \[running\]'
}
check 'by interrupts alone, a program has two calls cut short at most, in all its processes' learns

warns() {
	cuts 999 sendfile 100 --capture ptrace -r 499 && at_least "$(<stdout)" 1 &&
		within "$(grep -c 'call of sendfile in transfers return early.*--capture passive' stderr)" 1
}
check 'a cut gets one warning, which names the program, the call and the way to avoid it' warns

spares_workers() {
	./transfers ring 1 || { [ $? = 77 ] && skip 'io_uring is disabled'; } || return
	cuts 0 ring 150 --capture "$1" -r 999 && share stacks '\[lost\]' '^iou-wrk' 0 10 &&
		contains stacks '^iou-wrk[^;]*;\[kernel worker\] ' && lacks stacks '^iou-wrk.*io_uring_enter'
}
in_each_mode "a new io_uring worker is not interrupted, and shows no call of its creator's" spares_workers ptrace

# Perf events may not look into the kernel for this user, so only interrupts can give these stacks.
# Beside a rival that preempts it often, a thread can take longer than one run to be trusted.
sees_into_kernel() {
	exits 0 without_privilege wprof --folded -- dd if=/dev/zero of=/dev/null bs=1 count=8000000 &&
		share stdout ';(read|write)(;\[wait:cpu\])?$' '^dd;' 20 && share stdout '\[running\]' '^dd;' 0 45
}
check "an ordinary user's time in harmless system calls has stacks" eventually sees_into_kernel
finish
