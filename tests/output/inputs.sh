# SPDX-License-Identifier: GPL-3.0-or-later
# Several files of -i add up.  pprof files are read, and other formats are refused by name.
. "$WPROF_SOURCE/tests/lib/findings.sh" || exit 99

details=(--lines --blame --kernel)
cp "$tests_dir"/golden/*.wprof . && build request_loop || bail_out
wprof -q -i services.wprof --label host=web1 --label env=prod -o web1.wprof &&
	wprof -q -i services.wprof --label host=web2 --label env=prod --label zone=b -o web2.wprof &&
	wprof -q -i services.wprof -o services.folded && once=$(total services.folded) || bail_out

## Labels

labels_a_run() {
	wprof -q --label env=prod -o run.wprof -o run.pb.gz -- sleep 0.05 &&
		json_holds run.wprof 'labels == {"host": arguments[0], "env": "prod"}' "$(uname -n)" &&
		json_holds run.pb.gz 'labels == {"host": arguments[0], "env": "prod"}' "$(uname -n)"
}
check 'a recording and a pprof file have the host and the labels' labels_a_run
check 'an empty value removes a label' prints '"labels": \{\}' --label host= -f json -- true
check 'a file without a host says so' prints '^\[unknown host\];' -i services.wprof --folded --group host

## Sums

# tells_hosts_apart ARGUMENT...
tells_hosts_apart() {
	wprof --folded --group host "$@" >sum &&
		sed -n 's/^web1;//p' sum | same_text services.folded - &&
		sed -n 's/^web2;//p' sum | same_text services.folded - && within "$(total sum)" $((2 * once))
}
check 'two hosts add up, and --group host tells them apart' tells_hosts_apart -i web1.wprof -i web2.wprof
check 'files may follow one -i' tells_hosts_apart -i web?.wprof
check 'pipes add up' eval 'tells_hosts_apart -i - -i <(gzip <web2.wprof) <web1.wprof'
check 'a sum keeps its hosts in a recording and in pprof' \
	eval 'wprof -i web?.wprof -o sum.wprof -o sum.pb.gz && tells_hosts_apart -i sum.wprof &&
		tells_hosts_apart -i sum.pb.gz'

lie_side_by_side() {
	wprof -i web1.wprof --stats one -o /dev/null --folded &&
		wprof -i web?.wprof --stats two -o sum.wprof &&
		within "$(stat_of two duration_us)" "$(stat_of one duration_us)" &&
		within "$(stat_of two rate_reached_hz)" "$(stat_of one rate_reached_hz)" &&
		within "$(stat_of two threads)" $((2 * $(stat_of one threads))) &&
		json_holds sum.wprof 'labels == {"env": "prod"}' &&
		json_holds sum.wprof '{s["host"] for s in stalls} == {"web1", "web2"}' &&
		prints 'thread [0-9]+ on web2' -i sum.wprof
}
check 'hosts at the same time have their threads summed, and not their durations' lie_side_by_side

parts_join_up() {
	wprof -i stalls.wprof --to 1.3 -o a.wprof && wprof -i stalls.wprof --from 1.3 -o b.wprof &&
		diff <(wprof -i stalls.wprof -f json | grep '^  {"thread":' | head -n 2) \
			<(wprof -i b.wprof a.wprof -f json | grep '^  {"thread":' | head -n 2) &&
		wprof -i stalls.wprof --from 1 --to 2 -o excerpt.folded &&
		wprof -i b.wprof a.wprof --from 1 --to 2 --folded | same_text excerpt.folded -
}
check 'the parts of one run join up in any order, with the stall that they share' parts_join_up

closes_gaps() {
	wprof -i stalls.wprof --to 0.1 -o a.wprof && wprof -i stalls.wprof --from 2 --to 2.2 -o b.wprof &&
		says 'time between the files is left out' -i a.wprof b.wprof --stats stats -o sum.wprof &&
		within "$(stat_of stats duration_us)" 300000 && within "$(stat_of stats start_unix_us)" 0
}
check 'time that no file covers is left out, and so are the times of day' closes_gaps

check 'a file that is named twice counts twice, with a warning' \
	eval 'says "counts twice" -i web1.wprof web1.wprof --folded && within "$(total stdout)" $((2 * once))'
check 'a deadlock in one of the files is found' \
	exits 123 wprof -i compute.wprof deadlock.wprof --fail-on deadlock

ends_deadlock_with_its_file() {
	wprof -i deadlock.wprof -f json | grep -o 'each other for [0-9.]* m\?s' >alone &&
		prints "$(head -n 1 alone)" -i deadlock.wprof compute.wprof stalls.wprof -f json
}
check 'a deadlock does not go on into a later file' ends_deadlock_with_its_file
check 'a label is removed from each file of a sum' \
	eval 'prints "^.unknown host" -i web?.wprof --label host= --group host --folded && lacks stdout "^web"'
check 'a label that no output shows is warned of' says 'no output shows --label' -i web1.wprof --label a=b --folded

mixes_kinds() {
	wprof -i web2.wprof -o web2.pb.gz &&
		says 'no times' -i web1.wprof web2.pb.gz services.folded --folded &&
		within "$(total stdout)" $((3 * once)) && refuses 'no times' -i web1.wprof web2.pb.gz --from 1
}
check 'recordings, pprof and folded files add up' mixes_kinds

many_files() {
	for i in {1..40}; do
		echo 'app;main 1000' >"$i.folded"
	done
	wrapper=(prlimit --nofile=16) && prints '^app;main 40000$' -i [0-9]*.folded --folded
}
check 'there may be more files than descriptors' many_files
check 'a bad file among several is named' refuses 'cannot read missing' -i web1.wprof missing web2.wprof

## pprof

# reads_back NAME OPTION...
reads_back() {
	wprof -q -i "$1.wprof" -o wanted.folded -o copy.pb.gz "${@:2}" &&
		wprof -q -i copy.pb.gz --folded "${@:2}" | same_text wanted.folded -
}
for name in services compute goroutines; do
	check "the pprof file of '$name' reads back whole" reads_back $name "${details[@]}"
done
for group in thread process none; do
	check "a pprof file of --group $group reads back" reads_back services --group $group
done
check 'a pprof file is a base for --diff' \
	eval 'wprof -i web1.wprof -o base.pb.gz && wprof -i web1.wprof --diff base.pb.gz --folded >both &&
		all_lines both " ([0-9]+) \1$"'
check 'a pprof file that is cut short is refused' \
	eval 'wprof -i web1.wprof -f pprof | gzip -d >whole && head -c 3000 whole >cut &&
		refuses "damaged or cut short" -i cut'

pprof_total() {
	HOME=$scratch go tool pprof -top -unit=us -nodefraction=0 "$1" |
		sed -n 's/^Showing nodes accounting for \([0-9]*\).*/\1/p'
}

reads_go_profiles() {
	HOME=$scratch GOCACHE=$scratch/cache GOTOOLCHAIN=local \
		go run "$tests_dir/targets/goprofiles/main.go" &&
		wprof -i cpu.pprof -o cpu.folded && within "$(total cpu.folded)" "$(pprof_total cpu.pprof)" &&
		contains cpu.folded '^runtime.main;main.main;main.compute' &&
		prints 'main.compute \(main.go:[0-9]+\)' -i cpu.pprof --folded --lines &&
		prints 'main.await;.*\[wait:unknown\] [0-9]{5,}$' -i block.pprof --folded &&
		refuses 'inuse_space in bytes, and not of time' -i heap.pprof &&
		refuses '--unit samples' -i goroutine.pprof &&
		prints 'main.main.* 1$' -i goroutine.pprof --unit samples --folded
}
check "Go's profiles of time are read, and the others are refused" needs go reads_go_profiles

## Other formats

# names FORMAT REGEX: one of wprof's own formats that it does not read.
names() {
	wprof -i web1.wprof -f "$1" -o other && refuses "other is $2" -i other
}
check 'a speedscope file is refused by name' names speedscope 'a speedscope file: .*folded stacks'
check 'a trace is refused by name' names trace "a trace in Chrome's format"
check "wprof's JSON is refused by name" names json "wprof's JSON: .*FILE.wprof"
check 'a page is refused by name' names html 'a web page'
check 'a picture is refused by name' names svg 'an SVG picture'

# names_bytes BYTES REGEX
names_bytes() {
	printf '%b' "$1" >other && refuses "other is $2" -i other
}
check "perf's recording is refused by name" \
	names_bytes 'PERFILE2h\0\0\0' "a recording of perf's: .*perf script"
check "perf's text is refused by name" names_bytes \
	'app 12 4.123456: cpu-clock: \n\t  55d0 main (/bin/app)\n\n' 'the output of perf script'
check 'a core file is refused by name' \
	eval 'cp request_loop core && patch_file core 16 "\4" &&
		refuses "core is a core file: .*--dump" -i core'

printf 'app;main;parse 31\napp;main 1\n' >counts.folded
check "another tool's counts get a hint" says 'add --unit samples' -i counts.folded --folded
check 'there is no hint if the unit is given, or the values are microseconds' \
	eval 'exits 0 wprof -i counts.folded --unit us --folded && [ ! -s stderr ] &&
		exits 0 wprof -i services.folded --on-cpu --folded && [ ! -s stderr ]'
finish
