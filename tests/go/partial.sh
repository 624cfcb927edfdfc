# SPDX-License-Identifier: GPL-3.0-or-later
# --goroutines when not all can be read: wprof says so, and reads the rest.
# shellcheck shell=bash source=tests/lib/go.sh
. "$WPROF_SOURCE/tests/lib/go.sh" || exit 99

build_go cgo cgo || exit 99

tells_of_subset() {
	start sh -c 'exec ./cgo 60 200000 2>&1' && exits 0 wprof -p "$target" --goroutines --folded -d 1 &&
		grep 'parked goroutines of process .* were too many to read' stderr
}
check "folded output comes with a note that the goroutines are a subset" tells_of_subset
stop_targets

# The first process blocks in its loader, opening the FIFO, for longer than wprof searches for a runtime.
mkfifo blocker
check "a run in which one process never starts its runtime succeeds" exits 0 \
	wprof --goroutines --folded -o out.folded -- sh -c 'timeout 11 env LD_PRELOAD=./blocker ./cgo; ./cgo 1 40'
check "a later process of the same binary has its goroutines" grep '^goroutine;.*main.awaitJob' out.folded
check "the process without a runtime is reported" grep 'Go runtime was not found in a process of .*/cgo' stderr
finish
