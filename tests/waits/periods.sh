# SPDX-License-Identifier: GPL-3.0-or-later
# With --every, a period shows its own deadlocks and resources, and not those of earlier periods.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

deadlocked_twice() {
	at_least "$(grep -l '^DEADLOCK' period-*.txt | wc -l)" 2
}

latest_has_no_deadlock() {
	local files=(period-*.txt)
	lacks "${files[-1]}" '^DEADLOCK'
}

# deadlock_ends COMMAND: each of two processes inherits one locked file, and waits to lock the other.
deadlock_ends() {
	exec 8>a.lock 9>b.lock && flock 8 && flock 9 || return
	flock --no-fork b.lock sleep 100 9>&- &
	local first=$!
	flock --no-fork a.lock sleep 100 8>&- &
	"$wprof_program" -q -p "$first,$!" -d 100 --every 1s -o 'period-%s.txt' &
	eventually deadlocked_twice && eval "$1" && eventually latest_has_no_deadlock
}
check 'a deadlock is reported in each period until a member dies' needs flock deadlock_ends 'kill $first'
check 'a deadlock is reported in each period until it is broken' needs flock deadlock_ends 'flock -u 8'

# One stack waits briefly on 200 FIFOs, and then on the FIFO "last" until the second period has begun.
cap_starts_afresh() {
	local script='for f in fifo{1..200} last; do [ $f = last ] && t=4 || t=0.01; read -t $t <>$f || :; done'
	mkfifo fifo{1..200} last &&
		wprof -q --waits -r 999 --every 4s -o 'period-%s.folded' -- bash -c "$script" || return
	local files=(period-*.folded)
	contains "${files[0]}" '\[on:file \(others\)\]' && share "${files[-1]}" '/last\]' '\[on:' 80
}
check 'the cap on resource labels starts afresh, also for a wait in progress' cap_starts_afresh
finish
