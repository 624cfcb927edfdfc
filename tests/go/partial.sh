# SPDX-License-Identifier: GPL-3.0-or-later
# --goroutines when not all can be read: wprof says so, and reads the rest.
. "$WPROF_SOURCE/tests/lib/go.sh" || exit 99

build_go cgo cgo || bail_out

tells_of_subset() {
	start sh -c 'exec ./cgo 60 200000 2>&1' && exits 0 wprof -p "$target" --goroutines --folded -d 1 &&
		grep 'parked goroutines of process .* were too many to read' stderr
}
check "folded output comes with a note that the goroutines are a subset" tells_of_subset

# The first process blocks in its loader, opening the FIFO, for longer than wprof searches for a runtime.
outlasts_a_failed_search() {
	mkfifo blocker && prints '^goroutine;.*main.awaitJob' --goroutines --folded -- \
		sh -c 'timeout 11 env LD_PRELOAD=./blocker ./cgo; ./cgo 1 40' &&
		contains stderr 'Go runtime was not found in a process of .*/cgo'
}
check "a process that never starts its runtime is reported, and a later one has its goroutines" \
	outlasts_a_failed_search
finish
