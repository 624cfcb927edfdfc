# SPDX-License-Identifier: GPL-3.0-or-later
# Times and states, held against programs that know the truth.
# shellcheck shell=bash source=tests/lib/sampling.sh
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build truth && build truth truth-O0 -O0 && build int80 && build rpc && build steady && build late_riser &&
	build relay && build thread_per_job || exit 99

# matches_own_timing POINTS COMMAND...
matches_own_timing() {
	local points=$1
	shift
	"$@" >stacks 2>own || return
	awk -v points="$points" '
		NR == FNR { if ($1 == "truth:") { own[$2 ";" $3] = $4; own_sum[$2] += $4 }; next }
		{ value = $NF; split($1, frames, ";"); sum[frames[1]] += value
		  for (key in own) { split(key, name, ";")
			if (name[1] == frames[1] && index($1 ";", ";" name[2] ";")) seen[key] += value } }
		END { for (key in own) { split(key, name, ";"); phases++
			error = 100 * (seen[key] / sum[name[1]] - own[key] / own_sum[name[1]])
			printf "%s is off by %.1f points\n", key, error
			if (error > points || -error > points) failed = 1 }
		      exit failed || phases != 7 }' own stacks
}

check 'each function gets its true share, also in step with the rate' \
	matches_own_timing 6 wprof --folded -r 499 -- ./truth 4 499
check 'and at -O0' matches_own_timing 6 wprof --folded -r 499 -- ./truth-O0 4 499
check 'and with everything on one processor' \
	matches_own_timing 9 taskset -c "$first_processor" timeout 60 "$wprof_program" --folded -r 499 -- \
	./truth 4 499

names_raw_calls() {
	wprof --folded -- "$1" 0.5 >stacks &&
		share stacks '\[wait:nanosleep\]$' ';raw_sleep' 80 &&
		share stacks '\[wait:futex\]$' ';raw_lock' 80 &&
		share stacks '\[wait:read\]$' ';raw_read' 80
}
check 'int 0x80 calls are named from the i386 table' names_raw_calls ./int80
if build int80 int80-32 -m32 2>/dev/null && ./int80-32 0; then
	check 'and so in a 32-bit program' names_raw_calls ./int80-32
else
	skip 'int 0x80 in a 32-bit program' 'cannot build or run one'
fi

finds_children() {
	wprof --folded --stats stats -- ./rpc 1 >stacks && share stacks call_server '^client;' 50 &&
		share stacks handle_request '^server;' 50 && share stacks '\[wait:wait4\]$' '^rpc;.*;main;' 50
}
check 'the children of a parent that only waits are found' finds_children

leaves_children_out() {
	wprof --folded --no-children -- ./rpc 1 >stacks && share stacks '^rpc;' '' 100
}
check '--no-children leaves them out' leaves_children_out

adds_up() {
	start ./steady && attach --capture "$1" -d 1 && await_profiler &&
		within "$(stat_of stats duration_us)" 1000000 1500000 &&
		whole_run '^spinner;' && whole_run '^napper;' && whole_run '^poller;' &&
		whole_run '^steady;' &&
		share stacks '\[wait:epoll_wait\]$' '^poller;' 70 &&
		share stacks '\[wait:read\]$' '^steady;' 90 &&
		share stacks '\[wait:clock_nanosleep\]$' '^napper;' 2 95 &&
		share stacks '\[wait:[^c]' '^spinner;' 0 0 && share stacks restart_syscall '' 0 0 &&
		if [ "$1" = passive ]; then
			share stacks '^spinner;\[running\]' '^spinner;' 100 &&
				within "$(stat_of stats interrupts)" 0 0
		else
			share stacks '^spinner;.*;spinner' '^spinner;' 90
		fi && ends_well
}
in_each_mode "each thread's time adds up, in its true states" adds_up

interrupts_sleepers() {
	start ./steady 0 && attach --capture stop-all -d 0.5 && await_profiler &&
		within "$(stat_of stats interrupts)" $(($(stat_of stats ticks) / 3)) 1000 && ends_well
}
check 'stop-all also interrupts sleeping threads' interrupts_sleepers

# Eight spinners share one processor, so seven eighths of their time at least is spent queueing.
shows_queueing() {
	start taskset -c "$first_processor" ./steady 8 && attach --capture "$1" -d 1.5 && await_profiler &&
		whole_run '^spinner;' 8 && share stacks '\[wait:cpu\]$' '^spinner;' 82 99 && ends_well
}
in_each_mode 'time without a processor is [wait:cpu]' shows_queueing auto passive

# agrees_with_kernel ARGUMENT...
agrees_with_kernel() {
	wprof --folded --stats stats -- ./relay "$@" >stacks 2>log || return
	local counted
	counted=$(stat_of stats kernel_cpu_us)
	within "$(stat_of stats sampled_cpu_us)" $((counted * 55 / 100)) $((counted * 145 / 100)) &&
		share stacks '\[lost\]|\[truncated\]' '' 0 2
}
check 'with 200 threads that wake constantly, running time is what the kernel counted' agrees_with_kernel 3 \
	200

counts_brief_threads() {
	local lived
	lived=$(wprof --folded -o stacks -- ./thread_per_job 2) &&
		within "$(total stacks ';job;')" $((lived * 5 / 10)) $((lived * 15 / 10))
}
check 'threads that live for less than a tick get their time' counts_brief_threads

risers_get_their_share() {
	local worked waited
	start ./late_riser 1200 "$@" && attach && cue && hear && await_profiler || return
	read -r worked waited <<<"$ready"
	within "$(total stacks ';morning_work')" $((worked * 3 / 10)) $((worked * 15 / 10)) &&
		within "$(total stacks ';morning_wait')" $((waited * 6 / 10)) $((waited * 14 / 10))
}
check 'among 1,200 sleepers, a thread that wakes gets its true share' risers_get_their_share
check 'also beside a busy one' risers_get_their_share busy

reports_own_cost() {
	local TIMEFORMAT='%3U %3S' user system counted
	start ./steady || return
	{ time "$wprof_program" -q -r 999 -d 2 --stats stats -o stacks.folded -p "$target"; } 2>timing
	read -r user system <timing
	counted=$(((10#${user/./} + 10#${system/./}) * 1000))
	within "$(stat_of stats self_cpu_us)" $((counted * 60 / 100)) $((counted * 115 / 100)) && ends_well
}
check 'self_cpu_us is what the system counts' reports_own_cost

finish
