# SPDX-License-Identifier: GPL-3.0-or-later
# --gain on real programs: see targets/throughput.c.  unit/gain.c has the arithmetic, and scripts/compare-gain
# compares the figures with the truth, which takes a quiet machine.
. "$WPROF_SOURCE/tests/lib/wakers.sh" || exit 99

build throughput || bail_out

# refusal_for MODEL REGEX [COMMAND...]: the target runs under the command.
refusal_for() {
	start "${@:3}" ./throughput "$1" && prints "\"refusal\": \"$2" --gain -f json -d 0.5 -p "$target" &&
		contains stdout '^"gains": \[\]'
}

finds_bottleneck() {
	wprof -q --gain -r 499 -d 1 -p "$target" -o run.wprof -o run.json || return
	! grep -q 'short of CPUs' run.json || skip 'the machine is too busy'
	grep -A 1 '^"gains"' run.json >best &&
		contains best '"function": "write_block", "wait": "\[wait:clock_nanosleep\]"'
}

# While other programs take CPU from it, the pipeline really has another bottleneck.
ranks_bottleneck_first() {
	start nice -n -15 ./throughput pipeline && eventually finds_bottleneck &&
		wprof -i run.wprof --gain -f json >again.json &&
		diff <(sed -n '/^"gain_basis"/,/^"notes"/p' run.json) <(sed -n '/^"gain_basis"/,/^"notes"/p' again.json) &&
		prints 'took 20% less time' -i run.wprof --gain=20 --progress 'writ*' --from 0.2 &&
		contains stdout 'about the speed of writer' &&
		prints 'matches no thread' -i run.wprof --gain --progress nobody
}
check 'the bottleneck comes first, and a recording can be asked again' by_tracepoint ranks_bottleneck_first

check 'a program that waits for input gets no figure' by_tracepoint refusal_for paced '[^"]*waiting for input'
check 'threads that spin get no figure' by_tracepoint refusal_for spin 'Threads spin'

beside_rivals() {
	build steady && start taskset -c "$first_cpu" ./steady 3 &&
		refusal_for rpc8 '[^"]*short of CPUs' taskset -c "$first_cpu"
}
check 'a program that is short of CPUs gets no figure' by_tracepoint beside_rivals

needs_tracepoint() {
	refusal_for pipeline '[^"]*needs root' "${as_target[@]}"
}
check 'without the tracepoint there is no figure, and wprof says why' by_watchpoints needs_tracepoint

refuses_misuse() {
	refuses 'from 1 to 99' --gain=100 -- true && refuses 'as in --gain=30' --gain 30 -- true &&
		refuses 'add --gain' --progress main -- true && refuses 'one whole run' --gain --every 1 -o x -- true &&
		says 'no output shows --gain' --gain --folded -- true &&
		prints 'made with --gain' -i "$tests_dir/golden/compute.wprof" --gain -f json
}
check '--gain is refused or warned of where it cannot apply' refuses_misuse
finish
