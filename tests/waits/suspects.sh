# SPDX-License-Identifier: GPL-3.0-or-later
# File locks, sockets and crowds of waiters lead to no wrong thread or stack, and what is left out is noted.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

build suspects && prepare_unprivileged_user || bail_out

no_innocent_holder() {
	start ./suspects flock && wprof -q --folded --blame -d 1.5 -p "$target" >stacks &&
		share stacks 'behind:.*innocent' '\[on:flock' 0 3
}
check "a file lock's waiters do not get a stack from before or after the hold" no_innocent_holder

spares_bystander() {
	start ./suspects bystander && wprof -q --folded --blame -d 0.5 -p "$target" >stacks &&
		waits client 'unix pair' && contains stacks '^rival;.*\[behind:server\] [0-9]+$' &&
		lacks stacks 'behind:compactor'
}
check "a server's busiest thread is not blamed for its socket or its file lock" spares_bystander

follows_only_chain() {
	start ./suspects chained && eventually is_blocked && wprof -q --folded --blame -d 0.5 -p "$target" >stacks &&
		share stacks '\[behind:handler\].*\[behind:server\]' '^client;' 50
}
check 'a server whose threads wait in one chain is followed along it' follows_only_chain

# Each of the 1,000 waiters would otherwise have a total for each of the owner's stacks.
shortens_causes() {
	start ./suspects crowd && says 'its stacks end in' --blame -d 2 -o stacks.folded -p "$target" &&
		contains stacks.folded '\[behind:owner\].*;compute;.*\[other\]'
}
check "behind a crowd of waiters an owner's many stacks are shortened, with a note" shortens_causes

among_many_descriptors() {
	[ "$(ulimit -n)" -ge 1000 ] || skip 'too few descriptors are allowed'
	start ./suspects "$1" && eventually is_blocked && prints '^DEADLOCK' --dump -p "$target"
}
check 'a dump finds two deadlocked processes among 200 with 900 descriptors each' \
	among_many_descriptors haystack
check 'a dump finds a deadlock of 200 processes with 900 descriptors each' among_many_descriptors ring

names_outsider() {
	start flock job.lock sh -c 'echo; read -r _' &&
		exits 124 wprof -q -o report.txt -- timeout 0.5 flock job.lock true &&
		tr -s ' \n' ' ' <report.txt >line && contains line 'flock job.lock sh -c echo'
}
check 'a lock holder outside the profile is known by its command line' needs flock names_outsider

# Only root may enter another network namespace, to ask sock_diag there.
lacks_unix_diag() {
	"${unprivileged[@]}" unshare --user --map-root-user --net true || skip 'cannot make namespaces'
	without_privilege says 'other ends of Unix sockets are unknown' --folded --waits -- \
		unshare --user --map-root-user --net sh -c 'timeout 0.5 ./suspects pair || :'
}
check "a note says when Unix sockets' peers cannot be found" lacks_unix_diag
finish
