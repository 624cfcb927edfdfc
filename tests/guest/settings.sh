# SPDX-License-Identifier: GPL-3.0-or-later
# wprof under each level of Yama, and where perf events are forbidden.  This changes the kernel's settings.
. "$WPROF_SOURCE/tests/lib/guest.sh" || exit 99

build stacks stacks.bin && prepare_unprivileged_user || bail_out

# with_setting NAME VALUE COMMAND...
with_setting() {
	echo "$2" >"/proc/sys/kernel/$1" && "${@:3}"
}

# The target is the ordinary user's, and has a running thread and a blocked one.
sees_both_threads() {
	start "${unprivileged[@]}" ./stacks.bin spin && shows '' '^spin;.*;s_thread;.*s_repeat' ';main;s_block;'
}

refuses_attach() {
	start "${unprivileged[@]}" ./stacks.bin && refuses "$1" -p "$target" -d 1
}

launches() {
	eventually prints '^sleep;.*nanosleep' --folded -- sleep 1
}

refuses_launch() {
	refuses "not started.*$1" --folded -- touch started && [ ! -e started ]
}

paranoid() {
	check "at perf_event_paranoid 3, $1" with_setting perf_event_paranoid 3 "${@:2}"
}
paranoid 'an ordinary user gets stacks by interrupts' without_privilege sees_both_threads
paranoid '--capture perf is refused to an ordinary user' \
	without_privilege refuses 'perf_event_paranoid is 3' --capture perf -- true
paranoid 'root may use perf events' says . --capture perf --folded -- true

# yama SCOPE DESCRIPTION COMMAND...
yama() {
	check "at ptrace_scope $1, $2" with_setting yama/ptrace_scope "$1" "${@:3}"
}
yama 1 'an ordinary user may not attach' without_privilege refuses_attach 'ptrace_scope is 1'
yama 1 'an ordinary user may launch' without_privilege launches
yama 2 'an ordinary user may not attach' without_privilege refuses_attach 'ptrace_scope is 2'
yama 2 'an ordinary user may not launch' without_privilege refuses_launch 'ptrace_scope is 2'
yama 2 'root may attach' sees_both_threads
# Scope 3 lasts until the guest ends.
yama 3 'root may not attach' refuses_attach 'ptrace_scope is 3'
yama 3 'root may not launch' refuses_launch 'ptrace_scope is 3'
finish
