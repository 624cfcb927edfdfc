// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: node --expose-gc busy.cjs [worker] JOB
//
// Prints a line, and then calls one of the functions of `jobs` from `repeat` until ./stop exists.
const fs = require('node:fs');
const vm = require('node:vm');
const { Worker, isMainThread } = require('node:worker_threads');

/** @param {number} x */
function mix(x) {
	return (Math.imul(x, 31) ^ (x >>> 7)) % 1000003;
}

function spin() {
	let x = 1;
	for (let i = 0; i < 1e5; i++) x = mix(x + i);
	return x;
}

// Small functions, so that many samples fall where a frame is being built or left.
/** @type {(...values: any[]) => number} */
const third = box => box.value + 1;
/** @type {(box: object, unused?: number) => number} */
const second = box => third(box, 1, 2) + 1;
/** @type {(value: number) => number} */
const first = value => second({ value }) + 1;

function calls() {
	let sum = 0;
	for (let i = 0; i < 1000; i++) sum += first(i);
	return sum;
}

/** @type {unknown[]} */
const kept = [];

// Each closure is new, and what it allocates soon has it moved.
function closures() {
	const fresh = (/** @type {number} */ length) => Array.from({ length }, (_, i) => ({ i }));
	kept[(Math.random() * 20000) | 0] = [20].map(fresh);
}

// Each round compiles functions of one size and frees them, so that the next get the same addresses.
/** @type {Record<string, (made: Function) => void>} */
const callers = { A: made => made(), B: made => made(), C: made => made() };
let serial = 1e6;

function remake() {
	for (const [letter, caller] of Object.entries(callers)) {
		const loop = 'for (let i = 0, end = Date.now() + 40; Date.now() < end; ) i++';
		caller(vm.runInThisContext(`(function made${letter}() { ${loop}; return ${serial++} })`));
		globalThis.gc?.();
	}
}

function match() {
	return /^(a+)+b/.test('a'.repeat(18));
}

// (module (func (export "f") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))
const binary = '0061736d0100000001050160017f0003020100070501016600000a10010e000340200041016b22000d000b0b';
const { exports: assembled } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(binary, 'hex')));

function countDown() {
	/** @type {Function} */ (assembled.f)(1e6);
}

function heavy() {
	return spin() + spin() + spin();
}

function light() {
	return spin() + 1;
}

function both() {
	return heavy() + light();
}

/** @type {Record<string, Function>} */
const jobs = { spin, calls, closures, remake, match, countDown, both };

/** @param {Function} job */
function repeat(job) {
	job();
	fs.writeSync(1, 'ready\n');
	while (!fs.existsSync('stop')) for (const end = Date.now() + 50; Date.now() < end; ) job();
}

if (isMainThread && process.argv[2] === 'worker') new Worker(__filename, { argv: process.argv.slice(3) });
else repeat(jobs[process.argv[2]]);
