# SPDX-License-Identifier: GPL-3.0-or-later
# The program that scripts/static builds works in a root that has no other file.
# `make check` leaves this out: run WPROF_STATIC=FILE scripts/test tests/static.sh.
. "$WPROF_SOURCE/tests/lib/tmux.sh" || exit 99

[ "${WPROF_STATIC-}" ] || skip_all 'WPROF_STATIC names no program'
[ "$(id -u)" = 0 ] && unshare --mount true || skip_all 'it needs root, for chroot'
mkdir -p root/{proc,dev} && cp "$WPROF_STATIC" root/wprof && build rpc root/rpc -static || bail_out

# shellcheck disable=SC2016 # the inner shell's arguments
wrapper=(unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; exec chroot "$0" "$@"'
	"$scratch/root")
wprof_program=/wprof

follows_blame() {
	wprof --folded --blame -- /rpc 1 >stacks &&
		contains stacks '^client;.*call_server;.*\[behind:server\].*journal_lock.*\[behind:flusher\]'
}
check 'it follows a wait across processes' follows_blame

refuses_libraries() {
	refuses '^wprof: --debuginfod .*static' --debuginfod /rpc 1 &&
		refuses '^wprof: --push .*static' --push http://127.0.0.1:9 /rpc 1 &&
		refuses 'no user .nobody. in /etc/passwd' --user nobody /rpc 1
}
check 'what needs a library is refused, with the reason' refuses_libraries

has_live_view() {
	mux new-session -d -x 100 -y 24 env -u CI TERM=xterm-256color "${wrapper[@]}" /wprof -- /rpc 60 || return
	see 'journal_lock' && press 2 && see 'THREAD'
	local status=$?
	mux kill-server
	return $status
}
check 'the live view works without terminfo and locales' needs tmux has_live_view
finish
