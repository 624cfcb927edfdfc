# SPDX-License-Identifier: GPL-3.0-or-later
# Chains of blockers across processes, deadlocks and kernel frames.  Finding them disturbs nothing.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

build rpc && build rpc rpc-O0 -O0 && build cycles && build canary && prepare_unprivileged_user &&
	wprof -q -o run.wprof -- ./rpc 1 || bail_out

follows_chain() {
	wprof -q --folded --blame -- "$1" 2 >stacks &&
		share stacks 'handle_request.*\[on:mutex journal_lock\];\[behind:flusher\].*flush_journal' \
			'^server;' 80 &&
		share stacks '\[behind:server\].*\[behind:flusher\].*flush_journal' '^client;' 70
}
check "a client waits for a server, which waits for the flusher's lock (-O2)" follows_chain ./rpc
check "a client waits for a server, which waits for the flusher's lock (-O0)" follows_chain ./rpc-O0

same_totals() {
	wprof -q -i run.wprof -o plain.folded && lacks plain.folded '\[on:' &&
		prints '\[behind:flusher\]' --folded --blame -i run.wprof &&
		within "$(total plain.folded)" "$(total stdout)"
}
check '--blame works on a recording, and adds no time' same_totals

names_blocker() {
	prints 'mutex journal_lock' -i run.wprof && contains stdout 'behind flusher'
}
check 'the report names the lock and its owner without --blame' names_blocker

# reports_deadlock ARGUMENT...: the section goes to ./deadlock.  The title, a command line, does not count.
reports_deadlock() {
	wprof -q "$@" >report
	sed -n '/^DEADLOCK/,/^$/p' report >deadlock && contains report '^DEADLOCK'
}

names_both_locks() {
	reports_deadlock "$@" && contains deadlock 'mutex journal_lock' 'mutex index_lock' take_both indexer
}
check 'a dump names a deadlock, its locks and its stacks' \
	eval 'start sh -c "echo; exec ./rpc 60 deadlock" && eventually names_both_locks --dump -p $target'
check 'a report names a deadlock after the process has died' names_both_locks -f text -- ./rpc 1 deadlock

dumps_deadlock() {
	start ./cycles "$@" && eventually is_blocked && reports_deadlock --dump -p "$target"
}
check 'a thread that waits for its own mutex is a deadlock' dumps_deadlock ring 1
check 'a ring of 12 mutexes is a deadlock' dumps_deadlock ring 12
check 'a cycle through pthread_join is a deadlock' dumps_deadlock join
check 'a cycle of file locks is a deadlock' dumps_deadlock files
check 'locking a file through a second descriptor is a deadlock' dumps_deadlock reopened

reports_once() {
	start ./cycles ring 2 && reports_deadlock -d 1.3 -p "$target" --capture stop-all &&
		within "$(grep -c '^DEADLOCK' report)" 1
}
check 'a deadlock is reported once, even if its threads are stopped at each tick' reports_once

no_deadlock() {
	prints 'mutex ring' "$@" && lacks stdout deadlock -i
}
check 'a cycle of locks with timeouts is no deadlock' \
	eval 'start ./cycles timed && eventually is_blocked && no_deadlock --dump -p $target'
check 'a cycle that resolves itself is no deadlock' no_deadlock -f text -- ./cycles passing

needs_wchan() {
	start sh -c 'echo; read -r _' && eventually is_blocked || return
	[ "$(<"/proc/$target/wchan")" != 0 ] || skip 'this kernel hides wait channels'
	"$@"
}

# This waits on a pipe, since a restart would change the kernel frames of a sleep.
kernel_frames() {
	wprof -q --folded --kernel -- sh -c 'sleep 2 | cat' >stacks &&
		share stacks 'pipe_[a-z_]*_\[k\]' '^cat;.*\[wait:read\]' 80
}
check 'a blocked thread has kernel frames' needs_wchan kernel_frames
check 'without privilege, a blocked thread has its wait channel' needs_wchan without_privilege kernel_frames

hides_own_stops() {
	prints 'wait:clock_nanosleep' --folded --kernel --capture stop-all -- sleep 0.5 &&
		lacks stdout 'ptrace_stop.*\[wait:clock_nanosleep'
}
check "kernel frames are not those of wprof's own ptrace stop" needs_wchan hides_own_stops

# Some readers are interrupted just as they block, and have no wait channel until the read is restarted.
late_channels() {
	cat >readers.sh <<-'END'
		for _; do
			sleep 3 | (i=0; while [ $((i += 1)) -lt 5000 ]; do :; done; read -r _) &
		done
		wait
	END
	prints 'pipe_[a-z_]*_\[k\]' --folded --kernel --group thread -r 1999 -- taskset -c "$first_cpu" \
		sh readers.sh {1..48} && awk '/;read;\[wait:read\]/ && $NF > 1500000 { print; exit 1 }' stdout
}
check 'a thread that is sampled just as it blocks gets its wait channel later' \
	needs_wchan without_privilege late_channels

check 'looking for resources and blockers disturbs no system call' \
	prints '\[on:pipe\]' --folded --blame --kernel --capture passive -r 499 -- ./canary 1
finish
