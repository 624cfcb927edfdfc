# SPDX-License-Identifier: GPL-3.0-or-later
# A wait on each kind of lock is named, and leads to the lock's owner if it has one.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

build locks && build cycles && build lock_turns || bail_out
address='0x[0-9a-f]+'
stripped=

# name VARIABLE: prints the pattern for a lock in that variable.  In a stripped program it is an address.
name() {
	[ -n "$stripped" ] && echo "$address" || echo "$1"
}

mutexes() {
	local kind
	for kind in plain recursive checking robust inheriting timed; do
		waits "$kind" "mutex $(name "${kind}_lock")" holder || return
	done
	waits member "mutex $(name 'account\+0x40')" holder && waits heap "mutex $address" holder &&
		waits shared "mutex $address" holder && waits retaker "mutex $(name retaken_lock)" holder
}

other_locks() {
	waits reader "rwlock $(name written_lock)" holder &&
		waits writer "rwlock $(name written_lock)" holder &&
		waits printer 'stdio [^]]+' holder && waits joiner 'join joined' joined &&
		contains stacks '^joiner;.*\[behind:joined\].*\[behind:holder\].*\[wait:(pause|ppoll)\]'
}

no_owners() {
	waits outwaiter "rwlock $(name read_lock)" && waits worker "condvar $(name queue_filled)" &&
		within "$(grep '^worker;' stacks | grep -o '\[on:.*\]' | sort -u | wc -l)" 1 &&
		waits semaphore "semaphore $(name free_slots)" &&
		waits barrier "barrier $(name start_line)" &&
		waits forked "mutex $(name plain_lock)"
}

# in_variant VARIANT TEST: the variant is "dynamic", "PID namespace" or flags for the compiler.
in_variant() {
	local command=(./locks) probe=$'#include <stdio.h>\nint main(void) { return puts("") < 0; }'
	if [ "$1" = 'PID namespace' ]; then
		command=(unshare --pid --fork --kill-child ./locks)
		unshare --pid --fork true || skip 'cannot make a PID namespace'
	elif [ "$1" != dynamic ]; then
		command=(./variant)
		[[ $1 != *-s ]] || stripped=yes
		# shellcheck disable=SC2086
		{ "${TARGET_CC:-cc}" $1 -pthread -o variant -x c - <<<"$probe" && ./variant ||
			skip 'cannot build or run it'; } && build locks variant $1 || return
	fi
	dump_blame "${command[@]}" && "$2"
}

for variant in dynamic 'PID namespace' -m32 -static '-static -s' '-m32 -static -s'; do
	check "mutexes of every type lead to their owner ($variant)" in_variant "$variant" mutexes
	check "write locks, streams and joins lead to their owner ($variant)" \
		in_variant "$variant" other_locks
	check "a lock without an owner is named, and has no blocker ($variant)" \
		in_variant "$variant" no_owners
done
check 'a hand-made lock is not taken for the mutex that it resembles' \
	eval 'dump_blame ./locks && waits handmade "futex lookalike"'

musl_locks() {
	TARGET_CC=musl-gcc build locks musl -static && dump_blame ./musl &&
		waits plain 'mutex plain_lock' && waits recursive 'mutex recursive_lock' holder &&
		waits semaphore 'semaphore free_slots' && waits reader 'rwlock written_lock'
}
check "musl's locks are named, and only the types that record an owner lead to one" needs musl-gcc musl_locks

# musl's thread descriptor is such a layout.
notes_unknown_layout() {
	TARGET_CC=musl-gcc build locks musl -static && start ./musl && eventually is_blocked &&
		wprof --dump -p "$target" >dump 2>&1 && contains dump "does not know how the target's C library" &&
		start ./locks && eventually is_blocked && wprof --dump -p "$target" >dump 2>&1 && lacks dump 'C library'
}
check "a layout of the C library that wprof does not know gets a note" needs musl-gcc notes_unknown_layout

changes_owner() {
	start ./cycles relay 50 && wprof -q --folded --blame -d 1 -p "$target" >stacks &&
		share stacks '\[behind:first\].*hold_lock' '^sleeper;' 25 75 &&
		share stacks '\[behind:second\].*hold_lock' '^sleeper;' 25 75 &&
		share stacks 'hold_lock' '^sleeper;' 80
}
check "a sleeping waiter follows a lock from owner to owner, with the owner's current stack" changes_owner

no_contradiction() {
	start ./cycles contention 30 && prints '\[behind:contender\]' --folded --blame -d 0.5 -p "$target" &&
		lacks stdout 'mutex contended.*mutex contended'
}
check 'an owner is never shown still waiting for its own lock' no_contradiction

follows_file_lock() {
	wprof -q --folded --blame -- ./lock_turns >stacks &&
		share stacks 'behind:.*;with_lock;' '\[on:flock' 55
}
check 'a file lock is followed from holder to holder' follows_file_lock
finish
