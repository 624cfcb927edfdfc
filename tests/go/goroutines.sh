# SPDX-License-Identifier: GPL-3.0-or-later
# --goroutines counts each goroutine once, with its own stack and state.
. "$WPROF_SOURCE/tests/lib/go.sh" || exit 99

build_go cgo cgo -ldflags='-s -w' && build_go gowork gowork &&
	profile_go '--goroutines -d 1' ./gowork waits parked nested deep spin || bail_out

# there_are COUNT [FRAME...]: on average over the run, within 5% of that many goroutines had these frames.
there_are() {
	percent_of $(($1 * $(stat_of stats duration_us))) "$(total stacks "${2:+$(frames "${@:2}")}")" \
		95 105 && return
	cat stacks
	return 1
}

check "every stack is a goroutine's" share stacks '^goroutine;runtime.goexit;' . 99
check "no goroutine is counted twice, and the runtime's idle ones not at all" there_are 12
check "goroutines that wait on a channel are counted" there_are 4 main.awaitChannel '\[wait:chan receive\]'
check "a goroutine in a select is counted" there_are 1 main.awaitEither '\[wait:select\]'
check "a goroutine that waits for the poller is counted" there_are 1 main.awaitPipe '\[wait:IO wait\]'
check "a goroutine in a system call is counted" there_are 1 main.awaitKernel '\[wait:read\]'
check "a goroutine that is locked to its thread is counted" \
	there_are 1 main.awaitLocked '\[wait:chan receive\]'
check "a goroutine that is parked in a callback is counted" \
	there_are 1 main.parkInCallback call_back main.awaitChannel
check "a goroutine that is blocked in C is counted" \
	there_are 1 main.nestCallbacks block_forever '\[wait:(pause|ppoll)\]'
check "a goroutine with a deep stack is counted" there_are 1 runtime.goexit main.parkDeep runtime.gopark
check "a running goroutine is counted" there_are 1 main.spin

# counts MODE COUNT FRAME...: in a directory of its own, to leave the shared profile as it is.
counts() {
	mkdir own && cd own && profile_go '--goroutines -d 1' ../gowork "$1" && there_are "${@:2}"
}
check "goroutines whose waits last microseconds are all counted" counts exchange 20 runtime.goexit main.passOn
check "100,000 goroutines that wait for CPU are counted" counts eager 100000 '\[wait:cpu\]'

# cgo says on standard error that it is ready.
counts_many() {
	mkdir own && cd own && profile_go '--goroutines -d 2' sh -c 'exec ../cgo 60 200000 2>&1' &&
		there_are 200000 && share stacks 'main.awaitJob;.*\[wait:chan receive\]' . 72 78
}
check "200,000 parked goroutines are all counted, in their true shares" counts_many

dump_counts() {
	start sh -c 'exec ./cgo 60 4000 2>&1' && prints '^4,003 goroutines' -p "$target" --goroutines --dump
}
check "--dump lists every goroutine" dump_counts

# 30 goroutines are in awaitJob for most of the run.
launched() {
	prints '^sh;.*wait' --goroutines --stats own.json --folded -- sh -c './cgo 1 40; :' &&
		percent_of "$(stat_of own.json duration_us)" "$(total stdout ';main.awaitJob;')" 2000 3100
}
check "a Go program is found below a launched shell, which is still shown by thread" launched
finish
