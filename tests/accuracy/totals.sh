# SPDX-License-Identifier: GPL-3.0-or-later
# Totals that cannot be more or less than the kernel's, and states that are easily mistaken.
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build brief && build steady && build late_wakers &&
	build slow_proc slow_proc.so -shared -fPIC -U_FORTIFY_SOURCE || bail_out

near_kernel_count() {
	percent_of "$(stat_of stats kernel_cpu_us)" "$(stat_of stats sampled_cpu_us)" 70 135
}

counts_brief() {
	wprof --folded --stats stats --capture "$2" -- ./brief "$1" 2 >stacks && near_kernel_count
}
brief_threads() { counts_brief threads "$1"; }
in_each_mode "the running time of brief threads is near the kernel's count" brief_threads auto ptrace
check "the running time of brief processes is near the kernel's count" counts_brief processes auto

counts_starved() {
	start ./steady 40 && attach -d 2 && await_profiler && near_kernel_count && target_is_unharmed
}
check "the running time of 40 spinning threads is near the kernel's count" counts_starved

# Each is preempted by the one that it wakes, and waits for CPU there, not in the work that it does next.
waits_where_preempted() {
	build preempted && start taskset -c "$first_cpu" ./preempted && attach -r 299 -d 1.5 && await_profiler &&
		percent_of "$(stat_of stats duration_us)" "$(total stacks ';holding')" 20 125 && target_is_unharmed
}
check 'the time that threads spend under one mutex is no more than the run' needs_root waits_where_preempted

tells_of_unread_threads() {
	preload slow_proc.so && start ./late_wakers 600 && attach -d 0.2 && await_profiler &&
		at_least "$(stat_of stats threads)" 601 && contains log 'the run ended before [0-9]+ threads' &&
		share stacks '\[lost\]' '' 30 && at_least "$(stat_of stats samples_lost)" 200
}
check 'threads that a run does not reach are counted, as lost' tells_of_unread_threads

# Between two reads of a thread, the stop that wprof has asked for has time to come.
hides_own_stops() {
	preload slow_proc.so && start taskset -c "$first_cpu" ./steady 6 && attach -d 1.5 --capture ptrace &&
		await_profiler && lacks stacks 'wait:stopped' && target_is_unharmed
}
check "wprof's own stops are not [wait:stopped]" hides_own_stops

# freezes PARENT FILE FROZEN THAWED PROOF_FILE PROOF THREADS: in a new cgroup below the test's own.
freezes() {
	local status=0 group
	[ -f "$1/cgroup.procs" ] && group=$(mktemp -d "$1/wprof-test.XXXXXX") || skip 'cannot make such a cgroup'
	STEADY_TOLERATES_EINTR=1 start ./steady && echo "$target" >"$group/cgroup.procs" &&
		echo "$3" >"$group/$2" && eventually grep -x "$6" "$group/$5" &&
		wprof --folded -d 0.3 -p "$target" >stacks && wprof --folded --dump -p "$target" >>stacks || status=1
	echo "$4" >"$group/$2"
	kill -KILL "$target" && eventually rmdir "$group" && within $status 0 &&
		share stacks '\[wait:stopped\]$' "$7" 100 && contains stacks '^spinner;.*;spinner;'
}
unified=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)$(sed -n 's/^0:://p' /proc/self/cgroup)
freezer=$(awk '$3 == "cgroup" && $4 ~ /freezer/ { print $2; exit }' /proc/mounts)
freezer+=$(sed -n 's/^[0-9]*:freezer://p' /proc/self/cgroup)
check 'a frozen cgroup is [wait:stopped]' freezes "$unified" cgroup.freeze 1 0 cgroup.events 'frozen 1' ''
check 'a running thread that version 1 of cgroups has frozen is [wait:stopped]' \
	freezes "$freezer" freezer.state FROZEN THAWED freezer.state FROZEN '^spinner;'
finish
