# SPDX-License-Identifier: GPL-3.0-or-later
# Recordings that earlier releases wrote open whole.  They are in tests/golden/samples: never record them again.
#
# Together, those of wprof 0.2.0 have every record and field that it added to version 1:
#   shop             --wakers, on a Python service and on `cycles ring 2`, which is killed during the run
#   gain             --gain --kernel, on a reader that takes 3 ms for a block and a writer that takes 12 ms
#   two-hosts        the sum of two runs of --tasks on python/tasks.py
# wprof 0.1.0 wrote this one, and the recordings of tests/golden/compare.sh:
#   killed-deadlock  `cycles ring 2`, killed after 2 s of a run of 3.5 s
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

cp "$tests_dir"/golden/samples/*.wprof . || bail_out

# has_stacks NAME MICROSECONDS SUM: the total, and the start of the SHA-256 sum of all the stacks.
has_stacks() {
	wprof -i "$1.wprof" --folded --group thread --lines --blame --wakers --kernel >stacks &&
		within "$(total stacks)" "$2" && sha256sum <stacks >sum && contains sum "^$3"
}
check 'shop.wprof has all of its time and stacks' has_stacks shop 32614618 d8d0e4dca64c
check 'gain.wprof has all of its time and stacks' has_stacks gain 2687286 edf736768974
check 'two-hosts.wprof has all of its time and stacks' has_stacks two-hosts 5600161 ff612fe20dd9
check 'killed-deadlock.wprof has all of its time and stacks' has_stacks killed-deadlock 12986814 fa4936d8f215

has_script_frames() {
	prints '^flush-1;.*;_PyEval_EvalFrameDefault;shop\.flush \(shop\.py:8\)_\[py\];' \
		-i shop.wprof --folded --lines --group runtime &&
		prints ';threading\.Thread\.run_\[py\];shop\.flush_\[py\];' -i shop.wprof --folded --frames script
}
check "a sample keeps script frames, the interpreter's own, and Python's names for threads" has_script_frames

has_findings() {
	wprof -i shop.wprof -f json >report && contains report '"labels": \{"host": "web1", "zone": "eu-1"\}' \
		'"kind": "deadlock".*"length_us": 2896083, "ongoing": false' \
		'"resource": "tcp 127.0.0.1:15432, tcp 127.0.0.1:16379", "socket": "awaiting a reply"' \
		'"resource": "lock shop.journal", "cause": \{"thread": "flush-1", [^{]*"certainty": "exact"' \
		'^  \{"thread": "append-1", .*"length_us": 104216, "ongoing": false' \
		'^  "wakers are found only for futex waits'
}
check 'a sample keeps its labels, ended deadlock, sockets, causes, stalls and notes' has_findings

has_wakes() {
	wprof -i gain.wprof --gain --progress writer -f json >report && contains report '"traced_us": 1331070' \
		'"function": "write_block", .*"path_percent": 99' '"wakers_sought_us": 1003321' \
		'"wakers_watched_us": 992962' '"wakers_found_us": 992962' &&
		prints '^reader;.*\[on:semaphore room\];\[woken by:writer\];.*;main;sem_post 992962$' \
			-i gain.wprof --wakers --folded
}
check 'a sample keeps its wakers, and the wakes that --gain needs' has_wakes

has_hosts() {
	wprof -i two-hosts.wprof --folded --group host >stacks &&
		contains stacks '^web1;task;tasks\.handle_.* 1200045$' '^web2;task;tasks\.handle_.* 1200024$'
}
check "a sample of a sum keeps each thread's host" has_hosts

ends_deadlock() {
	prints '"kind": "deadlock".*"length_us": 1988266, "ongoing": false' -i killed-deadlock.wprof -f json &&
		prints '"kind": "deadlock".*"ongoing": false' -i killed-deadlock.wprof --from 1 -f json &&
		exits 0 wprof -i killed-deadlock.wprof --from 2.5 --fail-on deadlock
}
check 'a deadlock in a recording of 0.1.0 ends when its threads do' ends_deadlock
finish
