// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: mkfifo settings; node stalling.cjs FAULT
//
// An HTTP server on a Unix socket, with its own client, which sends a request every 15 ms.  The handler of one
// request calls a function of `faults`, which blocks the event loop.  Soon after that the server exits.
const { execSync, spawn } = require('node:child_process');
const fs = require('node:fs');
const http = require('node:http');

const STALL_MS = 500;

function sumPrimes() {
	let sum = 0;
	for (let n = 3, end = Date.now() + STALL_MS; Date.now() < end; n += 2) {
		let divisor = 3;
		while (n % divisor) divisor += 2;
		if (divisor === n) sum += n;
	}
	return sum;
}

function loadSettings() {
	spawn('sh', ['-c', `exec >settings; sleep ${STALL_MS / 1000}`]);
	return fs.readFileSync('settings');
}

function convertImage() {
	return execSync(`sleep ${STALL_MS / 1000}`);
}

function checkAddress() {
	for (const end = Date.now() + STALL_MS; Date.now() < end; ) /^(\w+)+@/.test('a'.repeat(22));
}

const body = JSON.stringify(Array.from({ length: 20000 }, (_, id) => ({ id, name: `item ${id}` })));

function parseBody() {
	for (const end = Date.now() + STALL_MS; Date.now() < end; ) JSON.parse(body);
}

function awaitWorker() {
	Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, STALL_MS);
}

/** @type {Record<string, Function>} */
const faults = { sumPrimes, loadSettings, convertImage, checkAddress, parseBody, awaitWorker };
let requests = 0;

const server = http.createServer(function handle(_, response) {
	if (++requests === 20) faults[process.argv[2]]();
	if (requests === 25) process.exit();
	response.end();
});

const options = { socketPath: 'socket', agent: new http.Agent({ keepAlive: true }) };

function ask() {
	http.get(options, reply => reply.resume().on('end', () => setTimeout(ask, 15)));
}

server.listen('socket', ask);
