# SPDX-License-Identifier: GPL-3.0-or-later
# The first finding is the fault that was planted, in the report, the dump and JSON.  --fail-on acts on it.
. "$WPROF_SOURCE/tests/lib/findings.sh" || exit 99

build faults || bail_out

# The modes that only wait are recorded at once.
recorders=()
for mode in idle hung slow retry full convoy deadlock; do
	start ./faults "$mode" || bail_out
	wprof -q -p "$target" --no-children -d 2.5 -o "$mode.wprof" &
	recorders+=($!)
done
for recorder in "${recorders[@]}"; do
	wait "$recorder" || bail_out
done
stop_targets
mkfifo silent && wprof -q -o busy.wprof -- ./faults busy <>silent >/dev/null || bail_out

check 'an idle service has no finding, and is said to be idle' is_idle idle.wprof
check 'threads that wait for a backend that never answers are hung' \
	first_finding hung.wprof hung '^7 of 8 worker threads .*a reply from tcp 127.* query_db, called from charge_card'
check 'a slow backend ranks above the poll of a listening socket' \
	first_finding slow.wprof wait 'a reply from tcp 127.* in query_db'
check 'a loop that does not return to its wait has stalled, at a time of day' \
	first_finding busy.wprof stall 'stalled for .* at [0-9:.]{12}, .* rehash_table'
check 'a sleep between attempts is work held up' first_finding retry.wprof 'wait|stall' 'asleep in retry_backoff'
check 'a full queue is work held up' first_finding full.wprof wait '^2 of 3 worker .*full queue .* in submit_job'
check "contention names the lock's holder" \
	first_finding convoy.wprof 'contention|hung|stall' 'mutex journal_lock.* held by worker .*asleep in write_journal'
check 'a deadlock is the first finding' \
	first_finding deadlock.wprof deadlock '^Deadlock: 2 threads .* mutex index_lock, in take_both'

stalls_at_attach() {
	start ./faults late && wprof -q -p "$target" -o late.wprof &&
		first_finding late.wprof stall 'stalled for at least .* rehash_table'
}
check 'a stall that is under way at attach is a stall' stalls_at_attach

starts_up() {
	wprof -q -o late.wprof -- ./faults late <>silent && first_finding late.wprof cpu rehash_table
}
check "a launched command's start-up is no stall" starts_up

opens_with_finding() {
	wprof -i hung.wprof | head -n 5 >top && contains top '^1\) 7 of 8 worker' charge_card \
		'^Profile of .*, from [0-9-]{10} [0-9:]{8}'
}
check 'the first five lines of the report say what is wrong, and when' opens_with_finding

dump_has_finding() {
	start ./faults hung && eventually prints '^1\) 7 of 8 worker threads are waiting for a reply' \
		--dump -p "$target" --no-children
}
check 'a dump opens with the findings too' dump_has_finding

guesses_say_so() {
	start ./faults slow && wprof -q -p "$target" -d 1 -o chain.wprof &&
		first_finding chain.wprof 'wait|stall' 'probably behind backend' &&
		json_holds chain.wprof 'findings[0]["cause"]["certainty"] == "inferred"' &&
		wprof -i chain.wprof >report && lacks report '^ +behind backend'
}
check 'an inferred link reads "probably", and is "inferred" in JSON' guesses_say_so

check 'JSON has the threads, time, stack and resource of a finding' json_holds hung.wprof '(
	version == 1 and summary["rate_hz"] == 99 and findings[0]["threads"] == ["worker"] and
	findings[0]["thread_count"] == 7 and findings[0]["time_us"] > 6 * summary["duration_us"] and
	findings[0]["stack"][-4:] == ["charge_card", "query_db", "recv", "[wait:recvfrom]"] and
	findings[0]["resource"].startswith("tcp 127.0.0.1:") and not waits[0]["idle"] and waits[-1]["idle"])'
check 'JSON has a stall that was spent running, with its time' json_holds busy.wprof '(
	stalls[0]["thread"] == "worker" and stalls[0]["state"] in ("running", "CPU wait") and
	stalls[0]["length_us"] > 700000 and "rehash_table" in stalls[0]["stack"] and
	0 < stalls[0]["start_unix_us"] - summary["start_unix_us"] < summary["duration_us"])'
check 'the longest stall is a wait for the backend, not for work' \
	json_holds slow.wprof 'stalls[0]["length_us"] > 250000 and all("query_db" in s["stack"] for s in stalls[:3])'

while read -r status mode conditions; do
	read -ra words <<<"$conditions"
	check "$mode exits with $status under ${conditions}" \
		exits "$status" wprof -i "$mode.wprof" "${words[@]}" </dev/null
done <<'END'
0 idle --fail-on deadlock --fail-on hung --fail-on stall=1s
123 hung --fail-on hung
0 hung --fail-on deadlock
0 hung --fail-on hung --ignore query_db
123 deadlock --fail-on deadlock
123 deadlock --fail-on hung
0 slow --fail-on hung
123 slow --fail-on stall=200ms --fail-on stall=1h
123 busy --fail-on stall=500ms
0 busy --fail-on stall=10s
END

fails_after_writing() {
	start ./faults deadlock && exits 123 wprof -p "$target" -d 1 --fail-on deadlock "$@" &&
		contains stderr 'fail-on: there was a deadlock' && cat out*.folded >all && contains all take_both
}
check '--fail-on writes everything first, and sees locks whatever the format' fails_after_writing -o out.folded
check '--fail-on looks at each period of --every' fails_after_writing --every 400ms -o out%S.folded

check "a command's own failure wins over --fail-on" \
	exits 7 wprof --fail-on deadlock -- sh -c 'sleep 1 | ./faults deadlock; exit 7'
check '--fail-on is refused for folded stacks' \
	refuses 'needs a recording' -i "$tests_dir/golden/app.folded" --fail-on hung
check '--min-wait is refused for a recording of goroutines' \
	refuses 'holds goroutines' -i "$tests_dir/golden/goroutines.wprof" --min-wait 1s
finish
