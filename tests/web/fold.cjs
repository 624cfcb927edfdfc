// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: node fold.cjs FILE
//
// Prints a speedscope or trace file as folded stacks, and fails if it breaks a rule of its format.
const assert = require('node:assert/strict');
const fs = require('node:fs');

// Gives the time between events to the stack that is open.
function foldEvents(events, add) {
	const open = [];
	let now = -Infinity;

	for (const { opens, name, at } of events) {
		assert.ok(at >= now, 'time goes back');
		if (open.length && at > now) add(open, at - now);
		now = at;
		if (opens) open.push(name);
		else assert.equal(open.pop(), name);
	}
	assert.deepEqual(open, []);
}

function foldSpeedscope({ shared: { frames }, profiles }, add) {
	assert.ok(profiles.length);
	for (const { type, unit, events, samples, weights, startValue, endValue } of profiles) {
		const addScaled = (stack, value) =>
			add(stack, value * { microseconds: 1, nanoseconds: 1e-3 }[unit]);

		if (type === 'evented') {
			foldEvents(
				events.map(event => ({
					opens: event.type === 'O',
					name: frames[event.frame].name,
					at: event.at,
				})),
				addScaled,
			);
			continue;
		}
		assert.equal(samples.length, weights.length);
		assert.equal(
			weights.reduce((a, b) => a + b, startValue),
			endValue,
		);
		samples.forEach((sample, i) =>
			addScaled(
				sample.map(frame => frames[frame].name),
				weights[i],
			),
		);
	}
}

// Turns complete events into opening and closing ones.  If they do not nest, foldEvents sees time go back.
function toEdges(events) {
	const edges = [];
	const open = [];
	const closeUntil = us => {
		while (open.length && open.at(-1).at <= us) edges.push(open.pop());
	};

	for (const { name, ts, dur } of events) {
		closeUntil(ts);
		edges.push({ opens: true, name, at: ts });
		open.push({ opens: false, name, at: ts + dur });
	}
	closeUntil(Infinity);
	return edges;
}

function foldTrace({ traceEvents }, add) {
	const threads = new Map();

	for (const event of traceEvents) {
		const key = `${event.pid} ${event.tid}`;

		if (event.ph === 'X') {
			threads.get(key).push(event);
		} else if (event.name === 'thread_name') {
			assert.ok(!threads.has(key), 'two threads share an id');
			threads.set(key, []);
		}
	}
	for (const events of threads.values()) foldEvents(toEdges(events), add);
}

// Maps each stack to its microseconds.
function fold(path) {
	const file = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(path)));
	const stacks = new Map();

	(file.traceEvents ? foldTrace : foldSpeedscope)(file, (names, us) => {
		const stack = names.join(';');

		stacks.set(stack, (stacks.get(stack) ?? 0) + us);
	});
	return stacks;
}

module.exports = { fold };
if (require.main === module)
	process.stdout.write(Array.from(fold(process.argv[2]), ([stack, us]) => `${stack} ${us}\n`).join(''));
