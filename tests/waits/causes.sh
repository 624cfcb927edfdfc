# SPDX-License-Identifier: GPL-3.0-or-later
# No thread or stack is blamed for a wait that it has no part in.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

build suspects || bail_out

take_turns() {
	start ./suspects mutex && wprof -q --folded --blame -d 1.5 -p "$target" "$@" >stacks &&
		share stacks 'behind:.*innocent' '\[on:mutex' 0 2 &&
		share stacks 'behind:.*holding' '\[behind:' 50
}
check "a mutex's waiters get the stack that its owner has while it holds it" take_turns
check "a mutex's waiters get the right stack when all threads are stopped" take_turns --capture stop-all

# One thread in 100 is the owner.  At this rate, most ticks skip most threads.
own_time() {
	take_turns -r 999 && sed 's/;\[behind:.* / /' stacks >own && share own holding '^taker;' 0 5
}
check "the extra samples of a lock's owner do not add to its own time" own_time

busy_owner() {
	start ./suspects busy && wprof -q --folded --blame -d 1.5 -p "$target" >stacks &&
		share stacks 'behind:.*innocent' '\[on:mutex' 0 5 && share stacks 'behind:.*computing' '\[on:mutex' 20
}
check "the stack of an owner that computes is a cause too" busy_owner
finish
