// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: node --allow-natives-syntax parked.cjs [worker]
//
// For each tier of V8's compilers in turn: goes down one chain of calls of many kinds, writes V8's own account
// of the stack to ./expected, prints the tier and waits for a line.  At the end it prints "done".
const fs = require('node:fs');
const path = require('node:path');
const vm = require('node:vm');
const { Worker, isMainThread } = require('node:worker_threads');

/** @type {(name: string, target: Function) => void} */
const tellV8 = (name, target) => new Function('f', `%${name}(f)`)(target);

/** @param {NodeJS.CallSite & {getEnclosingLineNumber(): number}} site */
function describe(site) {
	const script = (site.getFileName() || '<anonymous>').replace(/^file:\/\//, '');
	const short = script.startsWith('/') ? path.basename(script) : script;
	const name = site.getFunctionName() || `(anonymous ${short}:${site.getEnclosingLineNumber()})`;
	return `${name} (${path.basename(script)}:${site.getLineNumber()})`;
}

let tier = '';

function park() {
	if (!tier) return;
	if (tier.startsWith('discarded')) for (const link of chain) tellV8('DeoptimizeFunction', link);
	Error.stackTraceLimit = Infinity;
	Error.prepareStackTrace = (_, sites) => sites.filter(site => site.getLineNumber() && !site.isAsync());
	const sites = /** @type {any} */ (new Error().stack);
	fs.writeFileSync('expected', sites.slice(1).reverse().map(describe).join('\n') + '\n');
	fs.writeSync(1, tier + '\n');
	fs.readSync(0, Buffer.alloc(1));
}

function innermost() {
	park();
	return 1;
}

function größe名前𝒳() {
	return innermost() + 1;
}

class Shape {
	constructor() {
		this.size = größe名前𝒳();
	}
	static build() {
		return new Shape().size;
	}
}

function* generate() {
	yield Shape.build();
}

/** @type {Record<string, Function>} */
const holder = {};
holder.assigned = function () {
	return generate().next().value;
};

// Its locals are too many for V8 to list their names in place, and its bytecode has wide operands.
const locals = Array.from({ length: 300 }, (_, i) => `v${i}`);
const crowded = vm.runInThisContext(
	`next => function crowded() {\r\n${locals.map(v => `let ${v} = Math.abs(1);\r\n`).join('')}
	const result = next(); /* \u2028 \r */
	next(() => ${locals.join('+')});
	return result; }`,
	{ filename: '/made/up/crowded.js', lineOffset: 1000 },
)((/** @type {unknown} */ second) => second && holder.assigned());

const evaluated = new Function('next', '\n\nreturn function evaluated() {\nreturn next() + 1; }')(crowded);

function throughBuiltins() {
	let result = 0;
	[1].forEach(() => {
		result = evaluated();
	});
	return result;
}

function outermost() {
	return JSON.parse('1', () => throughBuiltins()) + 1;
}

const chain = [
	...[innermost, größe名前𝒳, Shape, Shape.build, generate, holder.assigned],
	...[crowded, evaluated, throughBuiltins, outermost],
];

/** @type {(name: string, compile?: string) => void} */
function parkIn(name, compile) {
	tier = '';
	if (compile?.startsWith('Optimize')) {
		for (const link of chain) tellV8('DeoptimizeFunction', link);
		for (const link of chain) tellV8('PrepareFunctionForOptimization', link);
		for (let i = 0; i < 20; i++) outermost();
	}
	if (compile) for (const link of chain) tellV8(compile, link);
	tier = name;
	outermost();
}

async function main() {
	await null;
	tellV8('NeverOptimizeFunction', park);
	parkIn('interpreted');
	parkIn('baseline', 'CompileBaseline');
	if (parseInt(process.versions.node) >= 24) {
		parkIn('maglev', 'OptimizeMaglevOnNextCall');
		parkIn('discarded maglev', 'OptimizeMaglevOnNextCall');
	}
	parkIn('optimized', 'OptimizeFunctionOnNextCall');
	parkIn('discarded', 'OptimizeFunctionOnNextCall');
	fs.writeSync(1, 'done\n');
}

if (isMainThread && process.argv[2] === 'worker') new Worker(__filename);
else setTimeout(main);
