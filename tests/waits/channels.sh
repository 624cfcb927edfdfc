# SPDX-License-Identifier: GPL-3.0-or-later
# Waits on descriptors, children and file locks are named, and lead to the thread at the other end.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

build channels && build servers && build reuse || bail_out
here=$(pwd -P)
far='far[a-z-]*' # in targets/channels.c, the threads at the other ends

pipes() {
	waits pipe pipe "$far" && waits full-pipe pipe "$far" &&
		waits fifo "$here/jobs.fifo" "$far" && waits opener "$here/unopened.fifo" &&
		waits own-fifo "$here/own.fifo" && waits vmsplice pipe "$far"
}

# Only the wait channel tells which of its two descriptors splice is blocked on.
transfers() {
	# shellcheck disable=SC2046
	grep -qs pipe_wait_readable $(process_tree "$target" | sed 's|.*|/proc/&/task/*/wchan|') ||
		skip 'this kernel does not show which side is waited on'
	waits splice pipe "$far" && waits sendfile pipe "$far" && waits tee pipe "$far"
}

unix_sockets() {
	waits pair 'unix pair' "$far" && waits unix 'unix service.sock' "$far" &&
		waits unix-accept 'unix listen service.sock'
}

internet_sockets() {
	local tcp=${reply% *} udp=${reply#* }
	waits tcp "tcp 127.0.0.1:$tcp" "$far" && waits tcp-accepted "tcp :$tcp from 127.0.0.1" "$far" &&
		waits tcp-accept "tcp listen 127.0.0.1:$tcp" &&
		waits udp "udp 127.0.0.1:$udp" far-udp && waits far-udp "udp listen 127.0.0.1:$udp"
}

poll_sets() {
	waits select 'unix pair' "$far" && waits poll 'unix pair' far-crowd &&
		waits far-crowd 'any of eventfd, unix pair' poll && waits helper 'any of eventfd, pipe' &&
		waits epoll "any of eventfd, tcp listen 127.0.0.1:${reply% *}" &&
		waits served 'unix pair' far-loop && waits far-loop 'any of eventfd, unix pair' served
}

children() {
	waits waitpid 'child bystander' bystander && waits parent 'child grandchild' grandchild &&
		waits vforker 'child unborn' unborn && waits suspended 'child signaller' signaller &&
		waits pidfd 'child older' older
}

file_locks() {
	waits flock "flock $here/whole.lock" "$far" && waits fcntl "flock $here/records.lock" "$far" &&
		waits description "flock $here/description.lock" "$far" &&
		waits lockf "flock $here/records.lock" "$far"
}

# Each of these dumps the target's threads, and then runs its arguments.
native() {
	dump_blame ./channels && "$@"
}

32-bit() {
	[ -x narrow ] || skip 'cannot build a 32-bit program'
	dump_blame ./narrow && "$@"
}

namespaces() {
	unshare --net --pid --fork ip link set lo up || skip 'cannot make namespaces'
	dump_blame unshare --net --pid --fork --kill-child sh -c 'ip link set lo up && exec ./channels' &&
		"$@"
}

build channels narrow -m32 -D_FILE_OFFSET_BITS=64 2>/dev/null
for variant in native 32-bit namespaces; do
	for kind in pipes transfers unix_sockets internet_sockets poll_sets children file_locks; do
		check "waits on ${kind/_/ } have their names and blockers ($variant)" "$variant" "$kind"
	done
done

outsiders() {
	wprof -q --dump --folded --blame --no-children -p "$target" >stacks &&
		waits flock "flock $here/whole.lock" far && waits waitpid 'child bystander' && waits pipe pipe
}
check 'a lock holder and a child are named though they are not profiled' native outsiders

idle_is_no_deadlock() {
	prints 'unix pair' --dump -p "$target" && lacks stdout deadlock -i
}
check 'two ends of a socket that wait for each other are not deadlocked' native idle_is_no_deadlock

client_waits() {
	dump_blame ./servers && waits "$@"
}
tcp='tcp 127\.0\.0\.2:[0-9]+'
check 'a TCP connection that is not accepted leads to the listener' client_waits tcp-pending "$tcp" tcp-deaf
check 'a Unix connection that is not accepted leads to the listener' client_waits unix-pending unix unix-deaf
check 'a connect to a full backlog is named' client_waits turned-away 'unix @[0-9a-f]+'
check 'a large epoll set leads to its one server' client_waits crowd "$tcp" popular
check 'an epoll set of two servers leads to one of them' client_waits fan-out 'unix pair' shard

# mostly PART WHOLE
mostly() {
	start ./servers && eventually is_blocked && wprof -q --folded --blame -d 1 -p "$target" >stacks &&
		share stacks "$1" "$2" 50
}
check 'a thread that only accepts is not taken for the blocker' mostly '\[behind:handler\]' '^handed-over;'
check 'an idle parent that shares a pipe is not taken for the blocker' mostly '\[on:pipe\]$' '^job;'

# The recording grows once sampling is under way.
prefers_acceptor() {
	start ./servers on-request || return
	wprof -q --blame -d 3 -o run.folded -o run.wprof -p "$target" &
	eventually test -s run.wprof && send_line && wait $! &&
		share run.folded '\[behind:serial\]' '^caller;.*epoll_wait' 50
}
check 'the thread that accepted a connection is preferred to a busier one' prefers_acceptor

reused() {
	wprof -q --folded --waits "$@" -- ./reuse >stacks &&
		share stacks '\[on:pipe\]' 'on_pipe.*\[on:' 100 &&
		share stacks '\[on:unix[^]]*\]' 'on_socket.*\[on:' 100
}
check 'a reused descriptor is named for what it was at the time (auto)' reused -r 499
check 'a reused descriptor is named for what it was at the time (stop-all)' reused -r 1999 --capture stop-all

few_labels() {
	prints '\[on:semaphore \(others\)\]' --folded --waits -r 499 -- ./reuse &&
		within "$(grep -o '\[on:semaphore semaphores[^]]*\]' stdout | sort -u | wc -l)" 50 100
}
check 'one stack has at most 100 named resources' few_labels

follows_pipeline() {
	wprof -q --folded --blame -- sh -c 'sleep 1 | cat | sort' >stacks &&
		share stacks '\[behind:sort\].*\[behind:cat\].*\[behind:sleep\].*nanosleep' '^sh;.*wait4' 70
}
check 'a shell leads through its pipeline to the slow command' follows_pipeline

follows_jobs() {
	printf 'all: a b c\na b c:\n\tsleep 0.5\n' >jobs.mk &&
		MAKEFLAGS='' wprof -q --folded --blame -- make -s -j2 -f jobs.mk >stacks &&
		share stacks '\[behind:sleep\]' '^make;.*\[on:' 70
}
check 'make leads to its jobs, also while it waits for a free slot' needs make follows_jobs
finish
