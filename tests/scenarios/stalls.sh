# SPDX-License-Identifier: GPL-3.0-or-later
# A service with a bad 99th percentile: one long wait among thousands of short ones.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

build stalls && wprof -o all.txt -o all.folded -o all.wprof -- ./stalls || bail_out
half_a_second='(4[5-9][0-9]|[5-7][0-9][0-9]) ms'

# in_section TITLE REPORT ASSERTION REGEX...: the assertion, contains or lacks, holds for that section.
in_section() {
	sed -n "/^$1/,/^\$/p" "$2" | tail -n +2 >section && "$3" section "${@:4}"
}

check 'in the totals, the short waits outweigh the long one' share all.folded short_nap '^handler' 60
check 'a wait is listed with its longest instance' \
	in_section 'TOP WAITS' all.txt contains "$half_a_second +$half_a_second +reporter: futex"
check 'a stall has a length, a time, a thread and a lock' in_section 'LONGEST STALLS' all.txt contains \
	"$half_a_second +[0-9.]+ s +[0-9:.]{12} +reporter \(thread [0-9]+\): futex on mutex ledger_lock"
check 'a stall has its blocker' in_section 'LONGEST STALLS' all.txt contains 'behind handler .*long_nap'
check 'a long sleep is a stall' in_section 'LONGEST STALLS' all.txt contains '^ +in .*long_nap'
check 'waiting for work is no stall' in_section 'LONGEST STALLS' all.txt lacks spare
check 'the idle workers take one line' in_section IDLE all.txt contains '8 x spare'

outweighs_short_waits() {
	wprof -q -o few.txt -- ./stalls few && in_section 'LONGEST STALLS' few.txt contains '^ +in .*long_nap'
}
check 'a stall that outweighs the short waits is not taken for idling' outweighs_short_waits

# A busy machine can stretch a 1 ms sleep, but hardly to 200 ms.
keeps_only_long_nap() {
	wprof -q --min-wait 200ms -o long.folded "$@" &&
		within "$(total long.folded long_nap)" 450000 800000 &&
		lacks long.folded short_nap
}
check '--min-wait keeps only the long wait of a run' keeps_only_long_nap -- ./stalls
check '--min-wait keeps only the long wait of a recording' keeps_only_long_nap -i all.wprof

reports_min_wait() {
	prints 'at least 200 ms' "$@" && in_section 'LONGEST STALLS' stdout contains long_nap
}
check 'under --min-wait the report says what was left out, and has the stall' \
	reports_min_wait --min-wait 200ms -i all.wprof
check 'a recording that was made under --min-wait says so' \
	eval 'wprof --min-wait 200ms -i all.wprof --from 1ms -o part.wprof &&
		prints "at least 200 ms" -i part.wprof'
finish
