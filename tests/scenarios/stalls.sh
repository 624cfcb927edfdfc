# SPDX-License-Identifier: GPL-3.0-or-later
# A service with a bad 99th percentile: one long wait among thousands of short ones.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# section TITLE FILE: a section of a text report, without its heading.
section() {
	sed -n "/^$1/,/^\$/p" "$2" | tail -n +2
}

# shows TITLE FILE REGEX
shows() {
	cat "$2"
	section "$1" "$2" | grep -Eq -- "$3"
}

lacks() {
	! shows "$@" && grep -q "^$1" "$2"
}

# A busy machine can stretch a short sleep, but hardly to 200 ms.
only_the_long_nap() {
	within "$(total "$1" long_nap)" 450000 800000 && within "$(total "$1" short_nap)" 0 0
}

build stalls || exit 99
half_a_second='(4[5-9][0-9]|[5-7][0-9][0-9]) ms'

check 'the service runs' wprof -o all.txt -o all.folded -o all.wprof -- ./stalls
check 'totals alone point at the short waits' share all.folded short_nap '^handler' 60
check 'a wait has its longest instance' \
	shows 'TOP WAITS' all.txt "$half_a_second +$half_a_second +reporter: futex"
check 'the stall has a length, a time, a thread and a lock' shows 'LONGEST STALLS' all.txt \
	"$half_a_second +[0-9.]+ s +reporter \(thread [0-9]+\): futex on mutex ledger_lock"
check 'the stall has its cause' shows 'LONGEST STALLS' all.txt 'behind handler .*long_nap'
check 'the long sleep is a stall too' shows 'LONGEST STALLS' all.txt '^ +in .*long_nap'
check 'waiting for work is no stall' lacks 'LONGEST STALLS' all.txt spare
check 'the idle workers take one line' shows PARKED all.txt '8 x spare'

wprof -q -o few.txt -- ./stalls few
check 'a stall that outweighs the short waits is not taken for idling' \
	shows 'LONGEST STALLS' few.txt '^ +in .*long_nap'

wprof -q --min-wait 200ms -o long.folded -- ./stalls
check '--min-wait keeps only the long wait' only_the_long_nap long.folded
wprof -q --min-wait 200ms -i all.wprof -o replayed.folded -o replayed.txt
check 'and so it does on a recording' only_the_long_nap replayed.folded
check 'the report says what was left out' grep -q 'at least 200 ms' replayed.txt
check 'and still has the stall' shows 'LONGEST STALLS' replayed.txt 'long_nap'
wprof -q --min-wait 200ms -i all.wprof --from 1ms -o part.wprof
check 'a recording of the long waits alone says so' eval 'wprof -i part.wprof | grep "at least 200 ms"'

finish
