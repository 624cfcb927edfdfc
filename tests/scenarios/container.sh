# SPDX-License-Identifier: GPL-3.0-or-later
# A whole container: a cgroup made for the test, a process that joins it late, and a CPU limit.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

check 'an unknown cgroup is refused' refuses 'no such cgroup' --cgroup /no/such/group -d 1
check 'an empty name is not taken for the root cgroup' refuses '--cgroup needs a value' --cgroup '' -d 1

# The new cgroup is made below the test's own: in version 1's hierarchy for CPU limits, or else in version 2.
mount=$(awk '$3 == "cgroup" && $4 ~ /(^|,)cpu(,|$)/ { print $2; exit }' /proc/mounts)
own=$(grep -E '^[0-9]+:([^:]*,)?cpu[,:]' /proc/self/cgroup)
if [ -z "$mount" ]; then
	mount=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
	own=$(grep '^0::' /proc/self/cgroup)
fi
group=$mount${own#*:*:}/wprof-test-$$
[ -z "$mount" ] || mkdir "$group" "$group/inner" 2>/dev/null
trap 'clean_up; rmdir "$group/inner" "$group" 2>/dev/null' EXIT

# in_cgroup COMMAND...: the cgroup has one member, $target.
in_cgroup() {
	[ -d "$group/inner" ] || skip 'cannot make a cgroup'
	start member "$group" 'app: first' 'read -r' && "$@"
}

# member GROUP TITLE CODE: a shell that joins the cgroup, with TITLE as its command line.
member() {
	echo "$BASHPID" >"$1/cgroup.procs" && exec -a "$2" bash -c "echo ready; $3"
}

# The recording grows once sampling is under way.
samples_members() {
	start bash -c 'echo ready; read -r' outsider || return
	wprof --cgroup "$group" --group cmdline -d 3 -o all.folded -o all.wprof --stats stats.json &
	local profiler=$!
	eventually test -s all.wprof && start member "$group/inner" 'app: latecomer' 'read -r' &&
		wait "$profiler" && within "$(total all.folded '^app: first')" 2700000 3300000 &&
		within "$(total all.folded '^app: latecomer')" 500000 3300000 &&
		within "$(stat_of stats.json processes)" 2
}
check '--cgroup samples each member, one that joins a child cgroup later, and no outsider' \
	in_cgroup samples_members

takes_path_from_proc() {
	prints "of process $target" --dump \
		--cgroup "$(grep "wprof-test-$$" "/proc/$target/cgroup" | sed 's/.*://')"
}
check '--cgroup takes a path as /proc/PID/cgroup shows it' in_cgroup takes_path_from_proc

# throttled COMMAND...: $target spins in the inner cgroup, and the outer one is limited to 10% of a CPU.
throttled() {
	if [ -e "$group/cpu.cfs_quota_us" ]; then
		echo 10000 >"$group/cpu.cfs_quota_us"
	elif [ -e "$group/cpu.max" ]; then
		echo '10000 100000' >"$group/cpu.max"
	else
		skip 'there is no CPU controller'
	fi && start member "$group/inner" spinner 'while :; do :; done' && "$@"
}

reports_throttling() {
	wprof -q --cgroup "$group" --group cmdline -d 1.5 -o limited.txt -o limited.folded &&
		contains limited.txt 'throttled for [0-9.]+ m?s.*\[wait:cpu\]' &&
		share limited.folded 'wait:cpu' '^spinner' 60
}
check 'a throttled thread waits for CPU, and the report says why' in_cgroup throttled reports_throttling

finds_limit_of_ancestor() {
	exits 0 wprof -p "$target" -d 1 --stats stats && within "$(stat_of stats throttled_us)" 100000 2500000
}
check "with -p, the limit of an ancestor cgroup is found" in_cgroup throttled finds_limit_of_ancestor
finish
