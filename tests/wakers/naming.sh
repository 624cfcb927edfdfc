# SPDX-License-Identifier: GPL-3.0-or-later
# --wakers names the thread that ends a wait: see targets/wakers.c and targets/throughput.c.
. "$WPROF_SOURCE/tests/lib/wakers.sh" || exit 99

build wakers && build throughput && build without_syscall || bail_out

waiting='^waiter;.*\[wait:(futex|read)\]'
by_rare='\[woken by:rare\];.*;post_seldom;post(;|$)'
by_chatty='\[woken by:chatty\];.*;post_bursts;post(;|$)'

# weighs_by_time KIND WPROF_ARGUMENT...: by count, rare would get about 13%, and by time about 60%.
weighs_by_time() {
	[ "$1" != int80 ] || [ "$(uname -m)" = x86_64 ] || skip 'it needs x86-64'
	start_target wakers "$1" && wprof --wakers --folded "${@:2}" -p "$target" >stacks &&
		send_line && read_line && share stacks "$by_rare|$by_chatty" "$waiting" 60 &&
		share stacks "$by_rare|$by_chatty" "$waiting.*woken by" 95 &&
		share stacks "$by_rare" "$waiting.*woken by" $((reply > 25 ? reply - 25 : 0)) $((reply + 25))
}
for kind in cond int80 eventfd tcp; do
	check "the tracepoint weighs wakers by the time waited ($kind)" \
		by_tracepoint weighs_by_time $kind -d 0.7 -r 499
done
for kind in cond int80; do
	check "watchpoints weigh wakers by the time waited ($kind)" by_watchpoints weighs_by_time $kind -d 1.2
done

timers_have_no_waker() {
	start taskset -c "$first_cpu" ./wakers timers &&
		wprof --wakers --folded -d 0.4 --stats stats -p "$target" >stacks &&
		lacks stacks '^(timed|reader);.*woken by' && at_least "$(stat_of stats wakers_watched_us)" 100000
}
check 'a timer is not charged to the thread that its interrupt lands on' by_tracepoint timers_have_no_waker

long_wait_is_named_whole() {
	echo | wprof -q --wakers -o run.wprof -- ./wakers long >/dev/null &&
		wprof -i run.wprof --wakers --folded >stacks && wprof -i run.wprof --blame --folded >causes &&
		share stacks '\[woken by:late\];.*;post_late;post;' "$waiting" 85 &&
		share causes '\[behind:late\];.*;prepare_late_result;.*\[wait:clock_nanosleep\]' "$waiting" 80
}
check 'all of a long wait gets its waker, though that thread exits at once' \
	by_tracepoint long_wait_is_named_whole

exit_is_no_waker() {
	sleep 0.3 | wprof -q --wakers --folded -r 999 -- ./wakers crowd >stacks && contains stacks "$waiting" &&
		lacks stacks '^waiter;.*woken by'
}
check 'the exit of a process is not taken for the waker of its threads' by_tracepoint exit_is_no_waker

all_outputs_show_wakers() {
	local reply_wait='^client;.*;await_reply;.*\[wait:futex\]'
	start ./throughput rpc && wprof -q --wakers -r 499 -d 1 -p "$target" -o run.wprof &&
		wprof -i run.wprof --wakers --folded >stacks &&
		share stacks '\[woken by:loop\];.*;complete_call;' "$reply_wait" 60 &&
		wprof -i run.wprof --wakers --blame --folded >causes && lacks causes 'woken by' &&
		share causes '\[behind:loop\]' "$reply_wait" 60 &&
		contains causes "$reply_wait"'.*\[behind:loop\];.*\[behind:server\];.*;(read_disk|run_query);' &&
		within "$(total causes)" "$(total stacks)" &&
		wprof -i stacks --folded >again && same_text stacks again &&
		wprof -i run.wprof --waits --folded >plain && lacks plain 'woken by|behind' &&
		COLUMNS=500 wprof -i run.wprof | tr -s ' \n' ' ' >report &&
		contains report 'woken by loop \(thread [0-9]+\)[^:]*: in complete_call' &&
		prints '"wakers": \[\{"thread": "loop", [^]]*"certainty": "exact", [^]]*"complete_call"' \
			-i run.wprof -f json &&
		prints '\[woken by:loop\]' -i run.wprof --wakers -f html
}
check 'a chain leads from a client through an event loop into a server, in every output' \
	by_tracepoint all_outputs_show_wakers

periods_keep_their_time() {
	start ./throughput rpc && wprof -q --wakers --every 0.3 -d 0.9 -p "$target" -o 'part-%s.folded' &&
		cat part-* >stacks && share stacks 'woken by:loop' '^client;.*await_reply.*\[wait:futex\]' 60 &&
		percent_of 1800000 "$(total stacks '^client;')" 90 110
}
check 'with --every, no time is lost to waits that are held back' by_tracepoint periods_keep_their_time

finding_names_waker() {
	start ./wakers sem &&
		prints '"text": "[^"]*in await_result[^"]* ended by (rare|chatty) \(thread [0-9]+\), in post' \
			--wakers --thread waiter -f json -d 0.5 -p "$target"
}
check 'a finding names the waker and where it made the wake' by_tracepoint finding_names_waker

suggests_option() {
	start ./wakers cond && wprof -q -d 0.4 -p "$target" -o run.wprof &&
		prints 'cause unknown: --wakers' -i run.wprof &&
		says 'made without --wakers' -i run.wprof --wakers
}
check 'the report suggests --wakers for a wait without a cause' suggests_option

says_what_forbids() {
	wrapper=(./without_syscall perf_event_open)
	start ./wakers cond &&
		says 'no wakers can be found: .*(seccomp|paranoid|no perf)' --wakers --folded -d 0.2 -p "$target" &&
		lacks stdout 'woken by'
}
check 'without perf events no waker is guessed, and wprof says what forbids them' says_what_forbids

refuses_misuse() {
	refuses 'leave out --dump' --wakers --dump -- true &&
		refuses 'sample threads' --wakers --tasks -- true &&
		refuses 'stop-all' --wakers --capture stop-all -- true
}
check '--wakers is refused where it cannot work' refuses_misuse
finish
