# SPDX-License-Identifier: GPL-3.0-or-later
# Chains across processes, deadlocks, kernel frames, and that finding them disturbs nothing.
# shellcheck shell=bash
# shellcheck source=tests/lib/waits.sh
. "${WPROF_SOURCE:?run the tests through make check}/tests/lib/waits.sh" || exit 99

for level in -O2 -O0; do
	build rpc rpc "$level" || exit 99
	wprof -q --folded --blame -- ./rpc 2 >stacks
	check "$level: the server waits for the flusher's lock" share stacks \
		'handle_request.*\[on:mutex journal_lock\];\[behind:flusher\].*flush_journal' '^server;' 80
	check "$level: the client waits for both" share stacks \
		'\[behind:server\].*\[behind:flusher\].*flush_journal' '^client;' 70
done

same_totals() {
	wprof -q -o run.wprof -- ./rpc 1
	wprof -q --folded -i run.wprof >plain && ! grep -F '[on:' plain &&
		wprof -q --folded --blame -i run.wprof >stacks && grep -qF '[behind:flusher]' stacks &&
		within "$(total plain)" "$(total stacks)" "$(total stacks)"
}
check 'blame can be had from a recording, and adds no time' same_totals

# reports FILE WORD...
reports() {
	local file=$1 word
	shift
	cat "$file"
	for word; do
		grep -qi -- "$word" "$file" || return
	done
}

# dumps WORD...
dumps() {
	settle && wprof -q --dump -p "$target" >dump && reports dump "$@"
}

wprof -q -i run.wprof >report
check 'the report names the lock and its cause unasked' reports report 'mutex journal_lock' flusher

both_wait() {
	local tries
	for ((tries = 0; tries < 200; tries++)); do
		[ "$(wprof -q --dump --folded --waits -p "$target" | grep -c 'on:mutex')" = 2 ] && return
		sleep 0.05
	done
}

start sh -c 'echo ready; exec ./rpc 60 deadlock'
both_wait
check 'a dump names the deadlock, its locks and its stacks' \
	dumps deadlock 'mutex journal_lock' 'mutex index_lock' take_both indexer
stop_targets

wprof -q -f text -o report -- ./rpc 1 deadlock
check 'so does the report, after the process has died of it' reports report deadlock journal_lock index_lock

build cycles || exit 99
for scene in 'ring 1' 'ring 12' join files reopened; do
	# shellcheck disable=SC2086
	start ./cycles $scene
	check "a deadlock is found in: $scene" dumps deadlock
	stop_targets
done

once() {
	wprof -q -d 1.3 -p "$target" "$@" >report && reports report deadlock &&
		within "$(grep -ci '^deadlock' report)" 1 1
}

start ./cycles ring 2
check 'a deadlock is reported once, also when its threads are stopped at each tick' once --capture stop-all
stop_targets

# no_deadlock COMMAND...
no_deadlock() {
	"$@" >report && reports report 'mutex ring' && ! grep -i deadlock report
}

start ./cycles timed
settle
check 'locks with a time limit are no deadlock' no_deadlock wprof -q --dump -p "$target"
check 'nor is a cycle that passes' no_deadlock wprof -q -f text -- ./cycles passing

# kernel_frames COMMAND...: the command runs wprof.  Not on a sleep, whose frames a restart changes.
kernel_frames() {
	"$@" -q --folded --kernel -- sh -c 'sleep 2 | cat' >stacks &&
		share stacks 'pipe_[a-z_]*_\[k\]' '^cat;.*\[wait:read\]' 80
}

# Some of these are interrupted just as they block, and have no wait channel until they are back in the call.
late_channels() {
	cat >readers.sh <<-'END'
		for _; do
			sleep 3 | (i=0; while [ $((i += 1)) -lt 5000 ]; do :; done; read -r _) &
		done
		wait
	END
	"$@" -q --folded --kernel --group thread -r 1999 -- taskset -c "$first_processor" \
		sh readers.sh {1..48} >stacks && grep -q 'pipe_[a-z_]*_\[k\]' stacks &&
		! awk '/;read;\[wait:read\]/ && $NF > 1500000' stacks | grep .
}

hides_own_stops() {
	wprof -q --folded --kernel --capture stop-all -- sleep 0.5 >stacks &&
		grep -q nanosleep stacks && ! grep 'ptrace_stop.*\[wait:clock_nanosleep' stacks
}

if [ "$(sleep 0.2 & sleep 0.1; cat "/proc/$!/wchan")" = 0 ]; then
	skip 'kernel frames' 'this kernel hides them'
else
	check 'a blocked thread has kernel frames' kernel_frames wprof
	check "which are not those of wprof's own stop" hides_own_stops
	prepare_ordinary_user
	check 'or without privilege its wait channel' kernel_frames "${ordinary[@]}" ./wprof
	check 'also if it is seen just as it blocks' late_channels "${ordinary[@]}" ./wprof
fi

undisturbed() {
	exits 0 wprof -q --folded --blame --kernel --capture passive -r 499 -- ./canary 1 &&
		grep -F '[on:pipe]' stdout
}

build canary || exit 99
check 'looking for resources and causes disturbs no call' undisturbed

finish
