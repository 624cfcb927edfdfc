# SPDX-License-Identifier: GPL-3.0-or-later
# --goroutines.
# shellcheck shell=bash source=tests/lib/go.sh
. "$WPROF_SOURCE/tests/lib/go.sh" || exit 99

if ! build_go cgo cgo -ldflags='-s -w' || ! build_go gowork gowork || ! build crowd; then
	exit 99
fi

# number NAME...: how many goroutines had these frames, on average over the last run.
number() {
	awk -v us="$(total out.folded "${1:+$(chain "$@")}")" \
		-v duration="$(stat_of stats.json duration_us)" 'BEGIN { print us / duration }'
}

# sample OPTION... -- COMMAND...
sample() {
	watch out.folded --goroutines --stats stats.json "$@"
}

# there_are COUNT NAME...
there_are() {
	within "$(number "${@:2}")" "$(($1 * 95))e-2" "$(($1 * 105))e-2" || ! cat out.folded
}

sample -d 1 -- ./gowork waits parked nested deep spin
check "every stack is a goroutine's" share out.folded '^goroutine;runtime.goexit;' . 99
check "none is counted twice, and the runtime's idle ones not at all" there_are 12
check "a channel" there_are 4 main.awaitChannel '\[wait:chan receive\]'
check "a select" there_are 1 main.awaitEither '\[wait:select\]'
check "the poller" there_are 1 main.awaitPipe '\[wait:IO wait\]'
check "a system call" there_are 1 main.awaitKernel '\[wait:read\]'
check "one that is locked to its thread" there_are 1 main.awaitLocked '\[wait:chan receive\]'
check "one that is parked in a callback" there_are 1 main.parkInCallback call_once main.awaitChannel
check "one that is blocked in C" there_are 1 main.nestCallbacks block_forever '\[wait:pause\]'
check "a deep one" there_are 1 runtime.goexit main.parkDeep runtime.gopark
check "one that runs" there_are 1 main.spin

sample -d 1 -- ./gowork exchange
check "waits of microseconds are all counted" there_are 20 runtime.goexit main.passOn

sample -d 1 -- ./gowork eager
check "100,000 that want a processor" there_are 100000 '\[wait:cpu\]'

# The workload says on standard error that it is ready.
sample -d 2 -- sh -c 'exec ./cgo 60 200000 2>&1'
check "200,000 parked ones are all accounted for" there_are 200000
check "in their true shares" share out.folded 'main.awaitJob;.*\[wait:chan receive\]' . 72 78

dump_counts() {
	start sh -c 'exec ./cgo 60 4000 2>&1' && exits 0 wprof -p "$target" --goroutines --dump &&
		cat stdout && grep -q '^4,003 goroutines' stdout
}
check "--dump lists each" dump_counts
stop_targets

launched() {
	exits 0 wprof --goroutines --stats stats.json -o out.folded -- sh -c './cgo 1 40; :' &&
		within "$(number main.awaitJob)" 20 31 && grep -q '^sh;.*wait' out.folded
}
check "a launched one is found below a shell, which keeps its threads" launched
finish
