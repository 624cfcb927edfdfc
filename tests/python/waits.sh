# SPDX-License-Identifier: GPL-3.0-or-later
# What Python's threads are called, what they wait on, and who is behind that.
. "$WPROF_SOURCE/tests/lib/python.sh" || exit 99

holder='holder-with-a-long-name-é'
behind_holder="\[behind:$holder\];locks\.Account\.hold;"

has_owners() {
	dump_has --blame --group runtime -- \
		"^wants-lock;locks\.want;\[wait:futex\];\[on:lock locks\.plain\];$behind_holder" \
		"^wants-rlock;locks\.want;\[wait:futex\];\[on:lock locks\.reentrant\];$behind_holder" \
		"^wants-account;.*;\[on:lock Account\.lock\];$behind_holder" \
		'^wants-bare;.*;\[on:lock locks\.bare\] ' '^wants-lent;.*;\[on:lock locks\.lent\] ' \
		'^wants-item;queue\.Queue\.get;threading\.Condition\.wait;.*;\[on:condvar Queue\.not_empty\] ' \
		"^$holder;.*;\[on:condvar Event\._cond\] " \
		"^joiner;threading\.Thread\.join;.*;\[on:join $holder\];$behind_holder" \
		'^pool_0;.*;\[on:condvar SimpleQueue\] ' '^MainThread;locks\.<module>;'
}

names_waits() {
	run_script locks && has_owners
}
check_each 'threads have their names, and locks their kinds and owners' names_waits

in_pid_namespace() {
	unshare -rpf true || skip 'it needs user namespaces'
	start unshare -rpf --kill-child "$python" "$scripts/locks.py" && has_owners
}
check 'so they do in a PID namespace' needs unshare in_pid_namespace
check 'so they do for an ordinary user' as_ordinary_user names_waits

names_brief_threads() {
	run_script places brief && profile -d 0.6 --group runtime &&
		share script '^brief;' '^[^;]*;\[wait:(clock_nanosleep|pselect6)' 80
}
check 'a thread that lives for 20 ms has its name' names_brief_threads

reports_deadlocks() {
	wprof -q -p "$target" -d 0.3 | tr -s '\n ' ' ' >report &&
		contains report 'Deadlock: 2 threads have waited for each other' \
			'left \(thread [0-9]+\) is waiting for lock locks\.reentrant' \
			'right \(thread [0-9]+\) is waiting for lock locks\.plain' \
			'Deadlock: 1 thread has waited for itself [^(]* relocker '
}

finds_deadlocks() {
	run_script locks deadlock && eventually reports_deadlocks
}
check 'a deadlock between a Lock and an RLock is found, and one of a thread with itself' finds_deadlocks

blames_gil_holder() {
	! python_has 'sysconfig.get_config_var("Py_GIL_DISABLED")' || skip 'it has no GIL'
	run_script gil && profile -r 199 -d 0.5 --blame --group runtime &&
		contains script '^left;gil\.burn_left;\[wait:futex\];\[on:GIL\];\[behind:right\];gil\.burn_right' \
			'^right;gil\.burn_right;\[wait:futex\];\[on:GIL\];\[behind:left\];gil\.burn_left' &&
		lacks script '^left;.*behind:left|^right;.*behind:right'
}
check_each 'a thread that waits for the GIL has its holder behind it' blames_gil_holder
finish
