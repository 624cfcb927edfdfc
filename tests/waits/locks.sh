# SPDX-License-Identifier: GPL-3.0-or-later
# Each kind of lock is named, and led to its owner if it has one.
# shellcheck shell=bash
# shellcheck source=tests/lib/waits.sh
. "${WPROF_SOURCE:?run the tests through make check}/tests/lib/waits.sh" || exit 99

address='0x[0-9a-f]+'

# The name of a variable, which a stripped program does not have.
name() {
	[ -n "$stripped" ] && echo "$address" || echo "$1"
}

mutexes() {
	local kind
	for kind in plain recursive checking robust inheriting timed; do
		waits "$kind" "mutex $(name "${kind}_lock")" holder || return
	done
	waits member "mutex $(name 'account\+0x40')" holder &&
		waits heap "mutex $address" holder &&
		waits shared "mutex $address" holder &&
		waits retaker "mutex $(name retaken_lock)" holder
}

other_locks() {
	waits reader "rwlock $(name written_lock)" holder &&
		waits writer "rwlock $(name written_lock)" holder &&
		waits printer 'stdio [^]]+' holder &&
		waits joiner 'join joined' joined &&
		grep -q '^joiner;.*\[behind:joined\].*\[behind:holder\].*\[wait:pause\]' stacks
}

no_owners() {
	waits outwaiter "rwlock $(name read_lock)" &&
		waits worker "condvar $(name queue_filled)" &&
		[ "$(grep '^worker;' stacks | grep -o '\[on:.*\]' | sort -u | wc -l)" = 1 ] &&
		waits semaphore "semaphore $(name free_slots)" &&
		waits barrier "barrier $(name start_line)" &&
		waits forked "mutex $(name plain_lock)"
}

# check_locks DESCRIPTION COMMAND...
check_locks() {
	local description=$1
	shift
	stage "$@"
	check "$description: mutexes of every type lead to their owner" mutexes
	check "$description: so do write locks, streams and joins" other_locks
	check "$description: what has no owner is named, and leads nowhere" no_owners
}

stripped=
build locks || exit 99
check_locks 'dynamic' ./locks
check 'a hand-made lock is not taken for the mutex that it resembles' waits handmade 'futex lookalike'

if unshare --pid --fork --kill-child true 2>/dev/null; then
	check_locks 'PID namespace' unshare --pid --fork --kill-child ./locks
else
	skip 'PID namespace' 'cannot make one'
fi

for flags in -m32 -static '-static -s' '-m32 -static -s'; do
	[[ $flags == *-s ]] && stripped=yes
	# shellcheck disable=SC2086
	if build locks variant $flags 2>/dev/null && [ "$(timeout 0.1 ./variant 2>&1 >/dev/null)" = '' ]; then
		check_locks "$flags" ./variant
	else
		skip "$flags" 'cannot build or run it'
	fi
done

musl_locks() {
	waits plain 'mutex plain_lock' && waits recursive 'mutex recursive_lock' holder &&
		waits semaphore 'semaphore free_slots' && waits reader 'rwlock written_lock'
}

if TARGET_CC=musl-gcc build locks musl -static 2>/dev/null; then
	stage ./musl
	check 'musl: locks are named, and only the types that keep an owner lead to one' musl_locks
else
	skip musl 'no musl-gcc'
fi

changes_hands() {
	share stacks '\[behind:first\].*keep_baton' '^sleeper;' 25 75 &&
		share stacks '\[behind:second\].*keep_baton' '^sleeper;' 25 75 &&
		share stacks 'keep_baton' '^sleeper;' 80
}

build cycles || exit 99
stop_targets
start ./cycles relay 50
wprof -q --folded --blame -d 1 -p "$target" >stacks
check 'sleepers follow a lock from owner to owner, with the stack of the same tick' changes_hands

no_contradiction() {
	grep -qF '[behind:contender]' stacks && ! grep 'mutex baton.*mutex baton' stacks
}

stop_targets
start ./cycles contention 30
wprof -q --folded --blame -d 0.5 -p "$target" >stacks
check 'an owner is never shown still waiting for its lock' no_contradiction

follows_file_lock() {
	build lock_turns && wprof -q --folded --blame -- ./lock_turns >stacks &&
		share stacks 'behind:.*;with_lock;' '\[on:flock' 55
}
stop_targets
check 'a file lock is followed from holder to holder' follows_file_lock

finish
