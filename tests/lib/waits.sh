# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of waits share.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# process_tree PID: prints the pid and those of its descendants.
process_tree() {
	local child
	echo "$1"
	for child in $(pgrep -P "$1"); do
		process_tree "$child"
	done
}

# No thread of the target or of its descendants is running.
is_blocked() {
	ps -L -o state= -p "$(process_tree "$target" | paste -sd ,)" >.states && lacks .states R
}

# dump_blame COMMAND...: starts a target, and once it blocks writes one sample of its threads to ./stacks.
dump_blame() {
	start "$@" && eventually is_blocked && wprof -q --dump --folded --blame -p "$target" >stacks
}

# waits THREAD RESOURCE [BLOCKER]: in ./stacks, every thread of that name waits on the resource.  Its first
# blocker is the thread BLOCKER, or without that argument it has none.
waits() {
	local ending=' [0-9]+$'
	[ $# -lt 3 ] || ending=";\\[behind:$3\\]"
	sed -En "/^$1;/ { s/(\\[behind:[^]]*\\]).*/\\1/; p }" stacks >.waiters &&
		all_lines .waiters "\\[on:$2\\]$ending"
}
