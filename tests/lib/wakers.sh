# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of wakers share.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

prepare_unprivileged_user || bail_out
as_target=() # what a target is run under
wprof --wakers --folded -- true >/dev/null 2>.as-user || bail_out
without_privilege wprof --wakers --folded -- true >/dev/null 2>.unprivileged || bail_out

# by_tracepoint COMMAND...
by_tracepoint() {
	! grep -Eq 'tracepoint (needs|gives)|no wakers can' .as-user || skip 'the tracepoint is forbidden'
	"$@"
}

# by_watchpoints COMMAND...: wprof and the target run as an ordinary user.
by_watchpoints() {
	local wrapper=("${unprivileged[@]}") as_target=("${unprivileged[@]}")
	! grep -Eq "no wakers can|by the scheduler's" .unprivileged || skip 'watchpoints are forbidden or not needed'
	"$@"
}

# start_target PROGRAM ARGUMENT...
start_target() {
	start "${as_target[@]}" "./$1" "${@:2}"
}
