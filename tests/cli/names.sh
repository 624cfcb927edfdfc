# SPDX-License-Identifier: GPL-3.0-or-later
# --name finds processes now and later, by their names and their programs.
. "$WPROF_SOURCE/tests/lib/background.sh" || exit 99

long=$service-with-a-long-name
cp "$service" "$long" || bail_out

# finds GLOB COMMAND...
finds() {
	start "${@:2}" && prints ';main;epoll_wait' --dump --folded -n "$1"
}
check 'a name matches' finds "$service" "./$service"
check 'a glob matches a name that the kernel cuts short' finds "$service*long-name" "./$long"
check 'a glob with a slash matches the path' finds "$(pwd -P)/svc*" "./$service"
check "a link's long name matches" eval 'ln -s "$service" "$long-link" && finds "$long-link" "./$long-link"'
check 'a deleted program matches' \
	eval 'cp "$long" "${long}2" && start "./${long}2" && rm "${long}2" &&
		prints main --dump -n "*${long}2"'
check 'a name that starts alike does not match' \
	eval 'start "./$long" && refuses "no process is named $long-too" --dump -n "$long-too"'
check 'wprof does not match itself' \
	eval 'cp "$wprof_program" "${service}w" && wprof_program=./${service}w &&
		refuses "no process is named" --dump -n "${service}w"'

each_name_counts() {
	start "./$long" && start "./$service" &&
		wprof --dump --folded --group process -n "$service" -n "$long" >stacks &&
		within "$(wc -l <stacks)" 2
}
check 'each of several names is attached to' each_name_counts

waits_for_a_match() {
	begin -n "$service" -o stacks.folded && contains stderr "no process is named $service yet" &&
		start "./$service" && eventually is_watched && request wait 100 && end &&
		contains stacks.folded "^$service;.*flush_journal"
}
check 'with no match yet, wprof says so and waits' waits_for_a_match

# The shell has used CPU time by then, and its id is no longer new.
finds_a_late_exec() {
	start bash -c 'until ((${EPOCHREALTIME/./} > ${end:=$((${EPOCHREALTIME/./} + 300000))})); do :; done
		echo ready && read -r _ && exec "$0"' "./$service" &&
		begin -n "$service" -o stacks.folded --stats stats && send_line && read_line &&
		eventually is_watched && request wait 100 && end && contains stacks.folded flush_journal &&
		within "$(stat_of stats kernel_cpu_us)" 0 50000
}
check 'a process that takes the name later is found, without the CPU time that it had used' finds_a_late_exec

refuses_a_stranger() {
	prepare_unprivileged_user && start "./$service" &&
		without_privilege refuses "cannot profile process $target" -d 1 -n "$service"
}
check 'a match that may not be read is refused with the cause' needs_root refuses_a_stranger

leaves_out_a_stranger() {
	prepare_unprivileged_user && without_privilege begin -n "$service" -o stacks.folded &&
		start "./$service" && eventually grep -- "--name leaves out .* process $target" stderr && end
}
check 'a later match that may not be read is left out, with the cause' needs_root leaves_out_a_stranger

unit_is_valid() {
	sed -n '/^# .*wprof@.service/,/^\.EE/ { /^\.EE/d; s/\\-/-/g; s/\\e$/\\/; p }' \
		"$WPROF_SOURCE/man/wprof.1" |
		sed "s,/usr/bin/wprof,$wprof_program," >wprof@test.service &&
		exits 0 systemd-analyze verify --man=no ./wprof@test.service && cat stdout &&
		{ [ ! -s stderr ] || lacks stderr 'wprof@'; }
}
check "the manual's systemd unit is valid" needs systemd-analyze unit_is_valid

# The capabilities are those that the unit cannot do without.
unit_has_enough_privilege() {
	local capabilities=+sys_ptrace,+dac_read_search
	prepare_unprivileged_user || return
	wrapper=("${unprivileged[@]}" --no-new-privs --inh-caps "$capabilities")
	wrapper+=(--ambient-caps "$capabilities")
	"${wrapper[@]}" true || skip 'root lacks those capabilities here'
	finds "$service" "./$service"
}
check "two capabilities are enough for another user's process" needs_root unit_has_enough_privilege
finish
