# SPDX-License-Identifier: GPL-3.0-or-later
# A whole container: a cgroup made for the test, a process that joins it late, and a CPU limit.
# shellcheck shell=bash source=tests/lib/waits.sh
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

check 'an unknown cgroup is refused' refuses 'cgroup' --cgroup /no/such/group -d 1
check 'an empty name is not the root' refuses 'cgroup' --cgroup '' -d 1

# Below our own group: in version 1's hierarchy for CPU limits, or else in version 2.
mount=$(awk '$3 == "cgroup" && $4 ~ /(^|,)cpu(,|$)/ { print $2; exit }' /proc/mounts)
own=$(grep -E '^[0-9]+:([^:]*,)?cpu[,:]' /proc/self/cgroup)
if [ -z "$mount" ]; then
	mount=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
	own=$(grep '^0::' /proc/self/cgroup)
fi
group=$mount${own#*:*:}/wprof-test-$$

if [ -z "$mount" ] || ! mkdir "$group" 2>/dev/null; then
	skip 'a cgroup is sampled' 'cannot make a cgroup'
	finish
	exit
fi
trap 'stop_targets; rmdir "$group/inner" "$group"; clean_up' EXIT
mkdir "$group/inner" || exit 99

# member GROUP TITLE CODE: a shell that joins the group, and takes a title.
member() {
	echo "$BASHPID" >"$1/cgroup.procs" && exec -a "$2" bash -c "echo ready; $3"
}

limit_cpu() {
	if [ -e "$group/cpu.cfs_quota_us" ]; then
		echo 10000 >"$group/cpu.cfs_quota_us"
	else
		[ -e "$group/cpu.max" ] && echo '10000 100000' >"$group/cpu.max"
	fi
}

start member "$group" 'app: first' 'read -r'
first=$target
start bash -c 'echo ready; read -r' outsider

wprof --cgroup "$group" --group cmdline -d 3 -o all.folded -o all.wprof --stats stats.json 2>stderr &
profiler=$!
await_recording all.wprof
start member "$group/inner" 'app: latecomer' 'read -r'
check 'the run ends well' wait "$profiler"
check 'a member is sampled throughout' within "$(total all.folded '^app: first')" 2700000 3300000
check 'so is one that joins later, further down' within "$(total all.folded '^app: latecomer')" 500000 3300000
check 'and nobody else' test "$(stat_of stats.json processes)" = 2

wprof -q --cgroup "$(grep "wprof-test-$$" "/proc/$first/cgroup" | sed 's/.*://')" --dump >dump.txt
check 'the path may be as /proc shows it' grep "of process $first" dump.txt

if limit_cpu; then
	start member "$group/inner" spinner 'while :; do :; done'
	wprof -q --cgroup "$group" --group cmdline -d 1.5 -o limited.txt -o limited.folded
	check 'throttled time stands beside [wait:cpu]' \
		grep -E 'throttled for [0-9.]+ m?s.*\[wait:cpu\]' limited.txt
	check 'a throttled thread waits for a processor' share limited.folded 'wait:cpu' '^spinner' 60
	wprof -q -p "$target" -d 1 --stats limited.json >/dev/null
	check "with -p, an ancestor's limit is found" \
		within "$(stat_of limited.json throttled_us)" 100000 2500000
else
	skip 'throttled time is reported' 'no CPU controller'
fi

finish
