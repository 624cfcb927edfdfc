# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of wakers share.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

prepare_unprivileged_user || bail_out
as_target=() # what a target is run under

# by_tracepoint COMMAND...
by_tracepoint() {
	exits 0 wprof --wakers --folded -- true >/dev/null || return
	! grep -Eq 'tracepoint (needs|gives)|no wakers can' stderr || skip 'the tracepoint is forbidden'
	"$@"
}

# by_watchpoints COMMAND...: wprof and the target run as an ordinary user.
by_watchpoints() {
	local wrapper=("${unprivileged[@]}") as_target=("${unprivileged[@]}")
	exits 0 wprof --wakers --folded -- true >/dev/null || return
	! grep -Eq "no wakers can|by the scheduler's" stderr || skip 'watchpoints are forbidden or not needed'
	"$@"
}

# start_target PROGRAM ARGUMENT...
start_target() {
	start "${as_target[@]}" "./$1" "${@:2}"
}
