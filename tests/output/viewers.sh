# SPDX-License-Identifier: GPL-3.0-or-later
# The files for other people's viewers hold the same stacks and times as folded output.
. "$WPROF_SOURCE/tests/lib/profiles.sh" || exit 99

flamegraph=$(command -v flamegraph.pl || echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)

build rpc && make_profiles && render blame --blame --group process -- ./rpc 1 &&
	render lines -i real.wprof --lines --group none &&
	render part -i real.wprof --from 0.2 --to 0.7 --off-cpu --ignore 'nap_s*' &&
	render brief -i real.wprof --min-wait 100ms && mkdir home || bail_out

pprof() {
	HOME=$scratch/home go tool pprof "$@"
}

# same_stacks NAME: standard input holds the lines of NAME.folded.
same_stacks() {
	LC_ALL=C sort "$1.folded" >wanted && LC_ALL=C sort | diff wanted -
}

json_agrees() {
	local ending
	for ending in speedscope.json trace.json; do
		node "$tests_dir/web/fold.cjs" "$1.$ending" | same_stacks "$1" || return
	done
}

# -traces prints each sample as its tags, its value beside its innermost frame, and its other frames.
fold_traces() {
	awk '/^-+\+-+$/ { if (stack != "") sums[stack] += us; stack = ""; begun = 1; next }
		!begun { next }
		{ sub(/ \(inline\)$/, "") }
		stack != "" { sub(/^ +/, ""); stack = $0 ";" stack }
		stack == "" && /^ *[0-9]+us   / { us = $1 + 0; sub(/^ *[0-9]+us   /, ""); stack = $0 }
		END { for (stack in sums) printf "%s %.0f\n", stack, sums[stack] }'
}

pprof_agrees() {
	pprof -traces -unit=us "$1.pb.gz" >traces 2>complaints && fold_traces <traces | same_stacks "$1" &&
		{ [ ! -s complaints ] || all_lines complaints 'Main binary filename not available'; }
}

flamegraph_agrees() {
	[ -e "$flamegraph" ] || skip 'flamegraph.pl is not installed'
	perl "$flamegraph" --countname=us "$1.folded" >flame.svg 2>complaints && diff /dev/null complaints &&
		tr -d , <flame.svg | grep -F "<title>all ($(total "$1.folded") us"
}

# pprof_total NAME OPTION...
pprof_total() {
	pprof -top -unit=us -nodefraction=0 "${@:2}" "$1.pb.gz" |
		sed -n 's/^Showing nodes accounting for \([0-9]*\).*/\1/p'
}

tagged() {
	pprof_total real -tagfocus="$1"
}

pprof_has_types_and_tags() {
	local running_us=$(($(total real.folded) - $(total real.folded '\[wait:')))
	at_least "$running_us" 1 && within "$(pprof_total real -sample_index=cpu)" "$running_us" &&
		within "$(tagged state=running)" "$running_us" &&
		percent_of "$(total real.folded '^mixed;')" "$(tagged thread=mixed)" 100 100 &&
		percent_of "$(total real.folded 'wait:epoll_wait')" "$(tagged call=epoll_wait)" 100 100 &&
		at_least "$(tagged process=truth)" "$(total real.folded '^(mixed|sleeper);')" &&
		within "$(pprof_total real -sample_index=samples -unit=count)" 20 1000
}

pprof_has_lines_inlines_and_build_ids() {
	local line id
	line=$(grep -n 'clock_nanosleep(' "$tests_dir/targets/truth.c" | cut -d : -f 1)
	id=$(readelf -n truth | sed -n 's/.*Build ID: //p')
	pprof -raw "$1.pb.gz" >raw || return
	grep -A 1 -E "M=[0-9]+ sleep_until .*truth.c:$line\b" raw | grep -E '^ +sleep_through .*truth.c:' &&
		grep -A 1 '^Mappings' raw | grep -E "/truth $id \[FN\]\[FL\]\[LN\]\[IN\]"
}

trace_keeps_time() {
	node -e 'const events = require("./real.trace.json").traceEvents;
		const naps = events.filter(({ name }) => name === "nap_long");
		process.exit(naps.length > 1 && events.every(({ ts }) => !(ts > 6e7)) ? 0 : 1)'
}

busiest_comes_first() {
	node -p 'require("./crowd.speedscope.json").profiles.map(({ name }) => name).join("\n")' >profiles &&
		head -n 1 profiles | grep ^busy && within "$(wc -l <profiles)" 10001
}

# Goroutines share one track, so its spans overlap, and a span's weight can exceed its length.
goroutines_agree() {
	(cd "$tests_dir/targets/gowork" &&
		HOME=$scratch/home CGO_ENABLED=0 go build -buildvcs=false -o "$scratch/gowork") &&
		start ./gowork waits spin && render goroutines --goroutines -d 0.5 -p "$target" &&
		stop_targets && within "$(total goroutines.folded)" 1e6 1e8 && pprof_agrees goroutines &&
		{ ! have node || json_agrees goroutines; }
}

for name in known real names crowd deep empty blame part brief; do
	check "speedscope and trace files have the stacks of '$name'" needs node json_agrees "$name"
	check "go tool pprof finds the stacks of '$name'" needs go pprof_agrees "$name"
done
check "speedscope and trace files have the stacks of --lines" needs node json_agrees lines
check "pprof, speedscope and trace files have the stacks of goroutines" needs go goroutines_agree
for name in real blame names; do
	check "flamegraph.pl finds the total of '$name'" flamegraph_agrees "$name"
done
check "pprof has samples, CPU time, and tags for thread, process, state and call" \
	needs go pprof_has_types_and_tags
check "pprof has lines, inlines and build ids" needs go pprof_has_lines_inlines_and_build_ids real
check "pprof has lines, inlines and build ids under --lines" \
	needs go pprof_has_lines_inlines_and_build_ids lines
check "a trace follows the order of time" needs node trace_keeps_time
check "speedscope has a profile for each thread, the busiest first" needs node busiest_comes_first
finish
