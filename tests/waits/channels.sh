# SPDX-License-Identifier: GPL-3.0-or-later
# Descriptors, children and file locks are named, and led to the thread at the other end.
# shellcheck shell=bash
# shellcheck source=tests/lib/waits.sh
. "${WPROF_SOURCE:?run the tests through make check}/tests/lib/waits.sh" || exit 99

here=$(pwd -P)
far='far[a-z-]*'

pipes() {
	waits pipe pipe "$far" && waits full-pipe pipe "$far" &&
		waits fifo "$here/jobs.fifo" "$far" && waits opener "$here/unopened.fifo" &&
		waits own-fifo "$here/own.fifo" && waits vmsplice pipe "$far"
}

shows_sides() {
	# shellcheck disable=SC2046
	grep -qs pipe_wait_readable $(family "$target" | sed 's|.*|/proc/&/task/*/wchan|')
}

transfers() {
	waits splice pipe "$far" && waits sendfile pipe "$far" && waits tee pipe "$far"
}

unix_sockets() {
	waits pair 'unix pair' "$far" && waits unix 'unix service.sock' "$far" &&
		waits unix-accept 'unix listen service.sock'
}

internet_sockets() {
	local tcp=${ready% *} udp=${ready#* }
	waits tcp "tcp 127.0.0.1:$tcp" "$far" && waits tcp-accepted "tcp :$tcp from 127.0.0.1" "$far" &&
		waits tcp-accept "tcp listen 127.0.0.1:$tcp" &&
		waits udp "udp 127.0.0.1:$udp" far-udp && waits far-udp "udp listen 127.0.0.1:$udp"
}

sets() {
	waits select 'unix pair' "$far" && waits poll 'unix pair' far-crowd &&
		waits far-crowd 'any of eventfd, unix pair' poll && waits helper 'any of eventfd, pipe' &&
		waits epoll "any of eventfd, tcp listen 127.0.0.1:${ready% *}" &&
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

# check_channels DESCRIPTION COMMAND...
check_channels() {
	local description=$1 group
	shift
	stage "$@"
	for group in pipes unix_sockets internet_sockets sets children file_locks; do
		check "$description: ${group/_/ }" "$group"
	done
	if shows_sides; then
		check "$description: transfers" transfers
	else
		skip "$description: transfers" 'this kernel does not show which side is waited on'
	fi
}

outsiders() {
	wprof -q --dump --folded --blame --no-children -p "$target" >stacks &&
		waits flock "flock $here/whole.lock" far && waits waitpid 'child bystander' && waits pipe pipe
}

idle_is_no_deadlock() {
	wprof -q --dump -p "$target" >dump && grep -q 'unix pair' dump && ! grep -i deadlock dump
}

build channels || exit 99
check_channels 'native' ./channels
check 'outside the profile, a lock holder and a child are still named' outsiders
check 'two ends that wait for each other are not deadlocked' idle_is_no_deadlock

if build channels narrow -m32 -D_FILE_OFFSET_BITS=64 2>/dev/null; then
	check_channels '32-bit' ./narrow
else
	skip '32-bit' 'cannot build it'
fi

if unshare --net --pid --fork ip link set lo up 2>/dev/null; then
	check_channels 'namespaces' unshare --net --pid --fork --kill-child \
		sh -c 'ip link set lo up && exec ./channels'
else
	skip 'namespaces' 'cannot make them'
fi

tcp='tcp 127\.0\.0\.2:[0-9]+'
build servers || exit 99
stage ./servers
check 'a TCP connection that is not accepted leads to the listener' waits tcp-pending "$tcp" tcp-deaf
check 'so does a Unix one' waits unix-pending unix unix-deaf
check 'a full backlog is named' waits turned-away 'unix @[0-9a-f]+'
check 'a large set leads to its one server' waits crowd "$tcp" popular
check 'a set leads to one of its servers' waits fan-out 'unix pair' shard
wprof -q --folded --blame -d 1 -p "$target" >stacks
check 'a thread that only accepts is passed over' share stacks '\[behind:handler\]' '^handed-over;' 50
check 'so is an idle parent that shares a pipe' share stacks '\[on:pipe\]$' '^job;' 50
stop_targets

start ./servers cued
wprof -q --blame -d 3 -o cued.folded -o cued.wprof -p "$target" &
await_recording cued.wprof
echo >&"$to_target"
wait $!
check 'the thread that accepted is preferred to a busier one' \
	share cued.folded '\[behind:serial\]' '^caller;.*epoll_wait' 50
stop_targets

reused() {
	share stacks '\[on:pipe\]' 'on_pipe.*\[on:' 100 &&
		share stacks '\[on:unix[^]]*\]' 'on_socket.*\[on:' 100
}

few_labels() {
	within "$(grep -o '\[on:semaphore semaphores[^]]*\]' stacks | sort -u | wc -l)" 50 100 &&
		grep -qF '[on:semaphore (others)]' stacks
}

build reuse || exit 99
wprof -q --folded --waits -r 499 -- ./reuse >stacks
check 'a descriptor that is reused is named for what it was at the time' reused
check 'one stack has a bounded number of labels' few_labels
wprof -q --folded --waits -r 1999 --capture stop-all -- ./reuse >stacks
check 'also when the thread runs on after an interrupt' reused

wprof -q --folded --blame -- sh -c 'sleep 1 | cat | sort' >stacks
check 'a shell leads through its pipeline to the slow command' \
	share stacks '\[behind:sort\].*\[behind:cat\].*\[behind:sleep\].*nanosleep' '^sh;.*wait4' 70

printf 'all: a b c\na b c:\n\tsleep 0.5\n' >jobs.mk
MAKEFLAGS='' wprof -q --folded --blame -- make -s -j2 -f jobs.mk >stacks
check 'make waits for its jobs, also when it waits for a free slot' \
	share stacks '\[behind:sleep\]' '^make;.*\[on:' 70

finish
