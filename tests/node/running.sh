# SPDX-License-Identifier: GPL-3.0-or-later
# The JavaScript stacks of running threads.  The margins allow for the samples that wait while wprof starts,
# since a new process soon moves most of its objects.
. "$WPROF_SOURCE/tests/lib/node.sh" || exit 99

options=()

# profile SECONDS NODE ARGUMENT...: runs busy.cjs, and leaves its JavaScript frames in ./stacks.
profile() {
	start "$2" --expose-gc "${@:3}" &&
		wprof -q -p "$target" -d "$1" -r 499 -o all.folded "${options[@]}" &&
		script_frames <all.folded >stacks && kill "$target"
}

# inlines NODE [worker]
inlines() {
	local flags=()
	# Between calls, node 24's Maglev compiler records no positions.
	[[ $("$1" --version) != v24.* ]] || flags=(--no-maglev)
	options+=(--lines)
	profile 0.4 "$1" "${flags[@]}" busy.cjs "${@:2}" spin &&
		share stacks ';repeat \(busy\.cjs:[0-9]+\);spin \(busy\.cjs:16\);mix \(busy\.cjs:11\)$' . 25
}
check_each_node 'an inlined function has its own frame and line' inlines
check "a worker's functions are named" inlines node worker

with_capture() {
	options=(--capture "$1")
	inlines node
}
check 'samples by perf events have JavaScript frames' needs_perf with_capture perf
check 'samples by interrupts have JavaScript frames' with_capture ptrace

# A frame that is half built or half left must neither hide its caller nor be shown twice.
keeps_callers() {
	profile 0.5 "$@" busy.cjs calls && grep -E ';(first|second|third)' stacks | grep -v '\[' >named &&
		all_lines named ';repeat;calls;first(;second(;third)?)? ' &&
		share stacks ';repeat;calls;first' . 15
}
check_each_node 'no caller is lost in short baseline functions' keeps_callers --max-optimized-bytecode-size=0 \
	--always-sparkplug
check 'no caller is lost in short interpreted functions' keeps_callers node --no-opt --no-sparkplug
check 'no caller is lost in short optimized functions' keeps_callers node --no-turbo-inlining

names_other_code() {
	profile 0.25 "$1" busy.cjs match && share stacks ';match;RegExp /\^\(a\+\)\+b/$' . 40 &&
		profile 0.25 "$1" busy.cjs countDown && share stacks ';countDown;\[WebAssembly\]$' . 40
}
check_each_node 'a regular expression has its pattern, and WebAssembly is marked' names_other_code

follows_closures() {
	profile 1.5 node busy.cjs closures && share stacks '^[^[]*;repeat;closures[^[]*$' . 50 &&
		grep -F ';closures' stacks | grep -v '\[' >named && contains named ';fresh;' &&
		all_lines named ';repeat;closures(;fresh(;\(anonymous busy\.cjs:39\))?)? '
}
check 'new closures keep their names while the garbage collector moves them' follows_closures

# Naming by address alone gets two thirds wrong.
follows_new_code() {
	profile 2 node busy.cjs remake && contains stacks ';A;madeA' ';B;madeB' ';C;madeC' &&
		share stacks ';(A;madeA|B;madeB|C;madeC)' ';made' 85
}
check 'functions that reuse the addresses of freed ones get their own names' follows_new_code

# Prints the percentage of `both` that V8's profile has under `heavy`.
heavy_share='
const { nodes, samples } = JSON.parse(fs.readFileSync("v8.json"));
const byId = new Map(nodes.map(node => [node.id, { ...node, own: 0 }]));
for (const id of samples) byId.get(id).own++;
const sum = ids => ids.map(id => byId.get(id)).reduce((n, node) => n + node.own + sum(node.children ?? []), 0);
const under = name => sum(nodes.filter(node => node.callFrame.functionName === name).map(node => node.id));
String(Math.round((100 * under("heavy")) / under("both")))'

agrees_with_v8() {
	local percent
	start node --cpu-prof --cpu-prof-name v8.json busy.cjs both &&
		wprof -q -p "$target" -d 1 -r 499 -o all.folded && touch stop && wait "$target" &&
		script_frames <all.folded >stacks && percent=$(node -p "$heavy_share") &&
		share stacks ';both;heavy;spin' ';both' $((percent - 15)) $((percent + 15))
}
check 'the shares of two callers agree with those of --cpu-prof' agrees_with_v8
finish
