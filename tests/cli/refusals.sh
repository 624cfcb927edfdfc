# SPDX-License-Identifier: GPL-3.0-or-later
# When wprof cannot attach, it names the real cause and the narrowest fix.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

build unattachable && build without_syscall && prepare_unprivileged_user || bail_out

# refused_under REGEX [WRAPPER...]: wprof refuses, in one line, the id that the target printed.
refused_under() {
	wrapper=("${@:2}")
	refuses "$1" -d 1 -p "$reply" && within "$(wc -l <stderr)" 1 && [ ! -s stdout ]
}

# refused_as_root REGEX [WRAPPER...]: sudo would not help, so it is not suggested.
refused_as_root() {
	refused_under "$@" && lacks stderr sudo
}

# with_target USER MODE COMMAND...: starts unattachable as the "current" or the "unprivileged" user.
with_target() {
	local user=()
	[ "$1" = current ] || user=("${unprivileged[@]}")
	start "${user[@]}" ./unattachable "$2" && "${@:3}"
}

check 'a missing process is refused' refuses 'process 2147483647: no such process' -p 2147483647
check 'wprof refuses to sample itself' eval 'wrapper=(sh -c "exec \$0 -p \$\$") && refuses "wprof itself"'
check 'a zombie is refused' with_target current zombie refused_under 'unattachable.*has exited'
check 'a process that is not dumpable is refused' \
	with_target unprivileged undumpable refused_under 'not dumpable' "${unprivileged[@]}"
check "root's process is refused to another user" \
	needs_root with_target current plain refused_under 'belongs to root' "${unprivileged[@]}"
check 'root without CAP_SYS_PTRACE is told to add it' needs_root with_target unprivileged plain \
	refused_as_root 'belongs to nobody.*--cap-add SYS_PTRACE' setpriv --bounding-set -sys_ptrace
check "one's own process under another group is refused" needs_root with_target unprivileged plain \
	refused_under 'another group' setpriv --reuid nobody --regid 1 --clear-groups

accepts_thread_id() {
	without_privilege prints 'outlive_main_thread.*wait:read' --folded -d 0.3 -p "$reply"
}
check 'the id of a thread that outlived the main thread is accepted' \
	with_target unprivileged leaderless accepts_thread_id

beside_a_tracer() {
	prints 'main.*wait:read' --folded -d 0.5 -p "$target" &&
		contains stderr "process $target \(unattachable\) is tracing it"
}
check 'another tracer is named, and blocked threads are still read' with_target current traced beside_a_tracer

# LeakSanitizer is turned off, since it needs ptrace too.
without_ptrace() {
	wrapper=(env "ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0"
		./without_syscall ptrace ./without_syscall process_vm_readv)
	"$@"
}
check 'blocked threads are read under a seccomp filter that forbids ptrace' \
	eval 'start ./unattachable && without_ptrace prints "main.*wait:read" --folded -d 0.3 -p $target'
check 'a seccomp filter that forbids ptrace is named when a thread runs' without_ptrace \
	says 'seccomp.*--capture passive' --folded -d 0.5 --capture ptrace -- \
	sh -c 'timeout 1 sh -c "while :; do :; done"; true'

needs_namespaces() {
	unshare -rmpf --mount-proc unshare -pf true || skip 'it needs user namespaces'
	"$@"
}

# In a private mount namespace, the target's stat file is replaced by one with the flag PF_KTHREAD.
kernel_thread() {
	start ./unattachable && awk '{ $9 = 2097152; print }' "/proc/$target/stat" >stat &&
		refused_under 'kernel thread' unshare -rm \
			sh -c "mount --bind stat /proc/$target/task/$target/stat && exec \"\$@\"" -
}
check 'a kernel thread is refused' needs_namespaces kernel_thread
check "a process outside wprof's user namespace is refused" \
	needs_namespaces with_target current plain refused_as_root 'user namespace' unshare -r

# /proc belongs to the outer of two new PID namespaces, which hides the machine's other processes.
foreign_proc() {
	wrapper=(env "ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0" unshare -rpf --mount-proc unshare -pf)
	needs_namespaces refuses 'another PID namespace' "$@"
}
check "another PID namespace's /proc is refused for a launch" foreign_proc -- true
check "another PID namespace's /proc is refused for an attach" foreign_proc -d 1 -p 2
finish
