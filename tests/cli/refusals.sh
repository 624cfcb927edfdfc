# SPDX-License-Identifier: GPL-3.0-or-later
# A refused attach names its real cause and the narrowest fix.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

build aloof && build without_call && prepare_ordinary_user || exit 99

# refused_under REGEX COMMAND...: wprof, run through the command, refuses the target in one line.
refused_under() {
	exits 125 timeout 60 "${@:2}" ./wprof -d 1 -p "$ready" &&
		grep -Eq -- "$1" stderr && [ "$(wc -l <stderr)" = 1 ] && [ ! -s stdout ]
}

refused_as_root() {
	refused_under "$@" && ! grep sudo stderr
}

# shows REGEX COMMAND...: the command writes a stack that matches.
shows() {
	exits 0 "${@:2}" && cat stdout && grep -Eq -- "$1" stdout
}

# LeakSanitizer needs ptrace too.
filtered() {
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 \
		timeout 60 ./without_call ptrace ./without_call process_vm_readv ./wprof "$@"
}

check 'no such process' refuses 'process 2147483647: no such process' -p 2147483647
# shellcheck disable=SC2016
check 'wprof does not sample itself' exits 125 timeout 60 sh -c 'exec ./wprof -p $$'

start ./aloof zombie
check 'a zombie' refused_under 'aloof.*has exited'

start "${ordinary[@]}" ./aloof undumpable
check 'not dumpable' refused_under 'not dumpable' "${ordinary[@]}"

start "${ordinary[@]}" ./aloof leaderless
check 'the id of a thread that outlived the main one' \
	shows 'outlive_main_thread.*wait:read' "${ordinary[@]}" timeout 60 ./wprof --folded -d 0.3 -p "$ready"

start ./aloof traced
check 'blocked threads are read beside another tracer' \
	shows 'main.*wait:read' wprof --folded -d 0.5 -p "$target"
cp stderr said
check 'and that tracer is named' grep "process $target (aloof) is tracing it" said
stop_targets

start ./aloof
check 'blocked threads are read under a seccomp filter' \
	shows 'main.*wait:read' filtered --folded -d 0.3 -p "$target"
filtered --folded -d 0.5 -- timeout 1 sh -c 'while :; do :; done' >/dev/null 2>said
check 'and the filter is named when a thread runs' grep 'seccomp.*--capture passive' said

if [ "$(id -u)" = 0 ]; then
	check "root's process" refused_under 'belongs to root' "${ordinary[@]}"
	start "${ordinary[@]}" ./aloof
	check 'root without CAP_SYS_PTRACE' \
		refused_as_root 'belongs to nobody.*--cap-add SYS_PTRACE' setpriv --bounding-set -sys_ptrace
	check "one's own process under another group" \
		refused_under 'another group' setpriv --reuid nobody --regid 1 --clear-groups
else
	skip "other users' processes" 'needs root'
fi

# In a private mount namespace, the target's stat file is given the flag of a kernel thread.
if unshare -rm true 2>/dev/null; then
	start ./aloof
	awk '{ $9 = 2097152; print }' "/proc/$target/stat" >stat
	check 'a kernel thread' refused_under 'kernel thread' \
		unshare -rm sh -c "mount --bind stat /proc/$target/task/$target/stat && exec \"\$@\"" -
	check 'a process outside the user namespace' refused_as_root 'user namespace' unshare -r
else
	skip 'kernel threads and user namespaces' 'needs user namespaces'
fi

# The outer namespace keeps the machine's other processes out of sight.
nested=(unshare -rpf --mount-proc unshare -pf)
foreign_proc() {
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 exits 125 timeout 60 "${nested[@]}" ./wprof "$@" &&
		grep "another PID namespace" stderr
}

if "${nested[@]}" true 2>/dev/null; then
	check "another namespace's /proc is refused for a launch" foreign_proc -- true
	check 'and for an attach' foreign_proc -d 1 -p 2
else
	skip "another namespace's /proc" 'needs namespaces'
fi
finish
