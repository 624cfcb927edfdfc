# SPDX-License-Identifier: GPL-3.0-or-later
# A cgroup with no readable member is refused.  The group is a mock, in a private mount namespace.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

mount=$(awk '$3 ~ /^cgroup2?$/ { print $2; exit }' /proc/mounts)
mkdir group
unshare -rm mount --bind group "$mount" 2>/dev/null || skip_all 'it needs user namespaces and a cgroup mount'

# The members are a process that the new user namespace puts out of reach, and its zombie child.
refuses_despite_a_zombie() {
	start bash -c 'exec 3< <(read -r _ <&0) && echo $! && exec sleep 100' &&
		eventually grep -x sleep "/proc/$target/comm" && send_line &&
		eventually has_state "$reply" Z &&
		printf '%s\n' "$target" "$reply" >group/cgroup.procs &&
		exits 125 timeout 60 unshare -rm \
			sh -c 'mount --bind group "$0" && exec "$1" --cgroup "$0" -d 1' "$mount" "$wprof_program" &&
		grep "$target" stderr
}

check 'a last member that has exited does not hide the refusal of the others' refuses_despite_a_zombie
finish
