# SPDX-License-Identifier: GPL-3.0-or-later
# Times and states, compared with what programs measure about themselves and with the kernel's counters.
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build truth && build truth truth-O0 -O0 && build rpc && build steady && build late_wakers &&
	build relay && build thread_per_job || bail_out

# matches_own_timing POINTS PROGRAM [WRAPPER...]: in each of the program's seven timed functions, the share
# of its thread's time is right within POINTS percentage points.  One thread loops at the sampling rate.
matches_own_timing() {
	wrapper=("${@:3}")
	exits 0 wprof --folded -r 499 -- "$2" 4 499 && awk -v points="$1" '
		NR == FNR { if ($1 == "truth:") { own[$2 ";" $3] = $4; own_sum[$2] += $4 }; next }
		{ value = $NF; split($1, frames, ";"); sum[frames[1]] += value
		  for (key in own) { split(key, name, ";")
			if (name[1] == frames[1] && index($1 ";", ";" name[2] ";")) seen[key] += value } }
		END { for (key in own) { split(key, name, ";"); phases++
			if (!sum[name[1]]) exit 1
			error = 100 * (seen[key] / sum[name[1]] - own[key] / own_sum[name[1]])
			printf "%s is off by %.1f points\n", key, error
			if (error > points || -error > points) failed = 1 }
		      exit failed || phases != 7 }' stderr stdout
}
check 'each function gets its true share (-O2)' matches_own_timing 6 ./truth
check 'each function gets its true share (-O0)' matches_own_timing 6 ./truth-O0
check 'each function gets its true share (one CPU)' matches_own_timing 9 ./truth taskset -c "$first_cpu"

# Much of the time is then spent waiting for CPU, some of it after a sleep and some after a preemption.
beside_rivals() {
	start taskset -c "$first_cpu" ./steady 3 && matches_own_timing 12 ./truth taskset -c "$first_cpu"
}
check 'each function gets its true share (beside three spinning threads)' beside_rivals

names_raw_syscalls() {
	[ "$HOSTTYPE" = x86_64 ] || skip 'it needs x86-64'
	build int80 int80 "$1" && ./int80 0 || { [ "$1" = -m32 ] && skip 'cannot build or run it'; } || return
	wprof --folded -- ./int80 0.5 >stacks &&
		share stacks '\[wait:nanosleep\]$' ';raw_sleep' 80 &&
		share stacks '\[wait:futex\]$' ';raw_lock' 80 && share stacks '\[wait:read\]$' ';raw_read' 80
}
check 'int 0x80 in a 64-bit program is named from the i386 table' names_raw_syscalls -m64
check 'int 0x80 in a 32-bit program is named from the i386 table' names_raw_syscalls -m32

finds_children() {
	wprof --folded -- ./rpc 1 >stacks && share stacks call_server '^client;' 50 &&
		share stacks handle_request '^server;' 50 && share stacks '\[wait:wait4\]$' '^rpc;.*;main;' 50
}
check 'the children of a parent that only waits are found' finds_children
check '--no-children samples the parent alone' \
	eval 'wprof --folded --no-children -- ./rpc 1 >stacks && all_lines stacks "^rpc;"'

adds_up() {
	start ./steady && attach --capture "$1" -d 1 && await_profiler &&
		within "$(stat_of stats duration_us)" 1000000 1500000 &&
		covers_run '^spinner;' && covers_run '^napper;' && covers_run '^poller;' &&
		covers_run '^steady;' && share stacks '\[wait:epoll_wait\]$' '^poller;' 70 &&
		share stacks '\[wait:read\]$' '^steady;' 90 &&
		share stacks '\[wait:clock_nanosleep\]$' '^napper;' 2 95 &&
		share stacks '\[wait:[^c]' '^spinner;' 0 0 && lacks stacks restart_syscall &&
		if [ "$1" = passive ]; then
			share stacks '^spinner;\[running\]' '^spinner;' 100 &&
				within "$(stat_of stats interrupts)" 0
		else
			share stacks '^spinner;.*;spinner' '^spinner;' 90
		fi && target_is_unharmed
}
in_each_mode "each thread's time adds up, in its true states" adds_up

interrupts_sleepers() {
	start ./steady 0 && attach --capture stop-all -d 0.5 && await_profiler &&
		within "$(stat_of stats interrupts)" $(($(stat_of stats ticks) / 3 + 1)) 1000 &&
		target_is_unharmed
}
check 'stop-all also interrupts sleeping threads' interrupts_sleepers

# Eight spinning threads share one CPU, so they wait for it at least seven eighths of the time.
shows_cpu_wait() {
	start taskset -c "$first_cpu" ./steady 8 && attach --capture "$1" -d 1.5 && await_profiler &&
		covers_run '^spinner;' 8 && share stacks '\[wait:cpu\]$' '^spinner;' 82 99 &&
		target_is_unharmed
}
in_each_mode 'time spent waiting for CPU is [wait:cpu]' shows_cpu_wait auto passive

# Each thread runs for some 20 us at a time, so most of its samples rest on an earlier one.
# Only root's perf events show where a thread waits for CPU.
places_brief_cpu_waits() {
	wprof --folded -- taskset -c "$first_cpu" ./relay 3 16 >stacks &&
		share stacks ';work;' ';pass_on;.*\[wait:cpu\]$' 0 80 &&
		grep -v '\[wait:' stacks >running && share running ';work$' ';pass_on;' 30
}
check 'threads that switch rapidly wait for CPU in their calls, and run in their work' \
	needs_root needs_perf places_brief_cpu_waits

follows_phases() {
	build phases && wprof --folded -- taskset -c "$first_cpu" ./phases "$1" >stacks &&
		share stacks ';first_phase' '_phase' 20 46 && share stacks ';third_phase' '_phase' 20 46
}
check 'the place where such a thread waits for CPU keeps up with it' needs_root needs_perf follows_phases 60
check 'and so it does where the waits are too brief to be read' needs_root needs_perf follows_phases 0

# An interrupt finds a thread that has just woken at the end of its call, where it hardly runs.
tells_woken_from_running() {
	local last_cpu
	last_cpu=$(taskset -cp $$ | sed 's/.*[^0-9]//')
	[ "$last_cpu" != "$first_cpu" ] || skip 'it needs two CPUs'
	wrapper=(taskset -c "$last_cpu")
	wprof --capture ptrace --folded -r 499 -- taskset -c "$first_cpu" ./relay 2 16 >stacks &&
		grep -v '\[wait:' stacks >running && share running ';read' ';pass_on;' 0 12
}
check 'a thread that has woken and waits for CPU does not count as running' tells_woken_from_running

agrees_with_kernel() {
	wprof --folded --stats stats -- ./relay 3 200 >stacks &&
		percent_of "$(stat_of stats kernel_cpu_us)" "$(stat_of stats sampled_cpu_us)" 55 145 &&
		share stacks '\[lost\]|\[truncated\]' '' 0 2
}
check "with 200 threads that wake constantly, running time is within 45% of the kernel's count" \
	agrees_with_kernel

counts_brief_threads() {
	exits 0 wprof --folded -o stacks -- ./thread_per_job 2 &&
		percent_of "$(<stdout)" "$(total stacks ';job;')" 50 150
}
check 'threads that live for less than a tick get their time, within 50%' counts_brief_threads

notices_waking() {
	local worked waited
	start ./late_wakers 1200 "$@" && attach && send_line && read_line && await_profiler &&
		read -r worked waited <<<"$reply" &&
		percent_of "$worked" "$(total stacks ';work_once_woken')" 30 150 &&
		percent_of "$waited" "$(total stacks ';wait_once_woken')" 60 140
}
check 'among 1,200 sleeping threads, one that wakes is sampled' notices_waking
check 'among 1,200 sleeping threads and a busy one, one that wakes is sampled' notices_waking busy

reports_own_cost() {
	local TIMEFORMAT='%3U %3S' user system counted
	start ./steady &&
		{ time "$wprof_program" -q -r 999 -d 2 --stats stats -o a.folded -p "$target"; } 2>timing &&
		read -r user system <timing && counted=$(((10#${user/./} + 10#${system/./}) * 1000)) &&
		percent_of $counted "$(stat_of stats self_cpu_us)" 60 115 && target_is_unharmed
}
check 'self_cpu_us is the CPU time that the kernel counts for wprof' reports_own_cost
finish
