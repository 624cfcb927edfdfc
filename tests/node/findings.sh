# SPDX-License-Identifier: GPL-3.0-or-later
# A blocked event loop is named with the function that blocked it.
. "$WPROF_SOURCE/tests/lib/findings.sh" || exit 99

have node || skip_all 'node is not installed'

# names_culprit FUNCTION KIND_REGEX.  On a busy machine node's start-up may rank higher.
names_culprit() {
	local matches="re.fullmatch(arguments[0], f['kind']) and re.search(arguments[1], f['text'])"
	mkfifo settings && wprof -q -o run.wprof -- node "$tests_dir/targets/node/stalling.cjs" "$1" &&
		json_holds run.wprof "any($matches for f in findings)" "$2" "(in|from) $1, (called )?from handle"
}
# A loop that is starved of CPU has no usual turn for a stall to stand out from.
running='stall|cpu|no_cpu'
check 'a loop that computes is named' names_culprit sumPrimes "$running"
check 'the user of a slow regular expression is named' names_culprit checkAddress "$running"
check 'the caller of JSON.parse is named' names_culprit parseBody "$running"
check 'the caller of readFileSync is named' names_culprit loadSettings 'stall|wait'
check 'the caller of execSync is named' names_culprit convertImage 'stall|wait'
check 'the caller of Atomics.wait is named' names_culprit awaitWorker 'stall|wait'

stuck='function stuck() { fs.writeSync(1, "\n"); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) }
setTimeout(stuck)'

finds_hang() {
	start node -e "$stuck" && eventually prints 'AtomicsWait' -p "$target" --dump --folded &&
		wprof -q -p "$target" -d 1.1 -o run.wprof && first_finding run.wprof hung 'in stuck'
}
check 'a callback that waits for the whole run has hung' finds_hang

# Pools of workers wait for their jobs in this way.
spares_worker() {
	start node -e 'new worker_threads.Worker("const fs = require(`fs`);" + process.argv[1], { eval: true })' "$stuck" &&
		eventually prints 'AtomicsWait' -p "$target" --dump --folded &&
		wprof -q -p "$target" -d 1.1 -o run.wprof && json_holds run.wprof "not $planted"
}
check 'a worker that does the same is no finding' spares_worker
finish
