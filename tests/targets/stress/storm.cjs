// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: node --expose-gc storm.cjs
//
// Until it reads a line, compiles, runs and collects functions, in its main thread and in one worker after
// another.  Exits 1 if a result is wrong.
const assert = require('node:assert');
const vm = require('node:vm');
const { Worker, isMainThread } = require('node:worker_threads');

let serial = 0;

function runNewCode() {
	const body = `return Array.from({ length: 20000 }, (_, i) => ({ i })).length + ${++serial}`;

	assert.equal(vm.runInThisContext(`(function made${serial}() { ${body} })`)(), 20000 + serial);
	if (serial % 20 === 0) globalThis.gc?.();
}

function spawnWorkers() {
	new Worker(__filename).on('exit', spawnWorkers);
}

if (isMainThread) {
	spawnWorkers();
	process.stdin.on('data', () => process.exit(0));
	console.log('ready');
} else {
	setTimeout(() => process.exit(0), 200);
}
setInterval(runNewCode, 5);
