// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: NODE_PATH=build/node_modules CHROMIUM=$(which chromium) node tests/web/bench.cjs FILE.html|FILE.svg
//
// Prints the CPU time that the browser's main thread takes to open the file, and for each kind of action.
const { pathToFileURL } = require('node:url');
const { launch, settle } = require('./browser.cjs');

const ROUNDS = 9;

async function clickFlame(page, row) {
	const { x, y } = await page.locator('#flame, #frames').boundingBox();

	await page.mouse.click(x + 5, y + 21 * row + 10);
}

// Each action takes one step, and is given the number of the round.
const actions = {
	zoom: (page, i) => clickFlame(page, i % 2 ? 5 : 0),
	search: (page, i) => page.fill('#search', i < ROUNDS - 1 ? 'etaoinsr'[i] : ''),
	state: page => page.click('#key-running'),
};
const pageActions = {
	invert: page => page.click('#invert'),
	merge: page => page.click('#merge'),
	thread: page => page.click('.name'),
	async range(page, i) {
		const { x, y, width } = await page.locator('#axis').boundingBox();

		await page.mouse.move(x + (width * (i + 1)) / ROUNDS, y + 5);
		if (!i) await page.mouse.down();
	},
};

async function main(file) {
	const browser = await launch('Chromium');
	const page = await browser.newPage({ viewport: { width: 1400, height: 1000 } });
	const session = await page.context().newCDPSession(page);
	const cpuMs = async () => {
		await settle(page);
		const { metrics } = await session.send('Performance.getMetrics');

		return 1000 * metrics.find(({ name }) => name === 'ThreadTime').value;
	};

	await session.send('Performance.enable');
	await page.goto(pathToFileURL(file).href, { timeout: 0 });
	console.log(`open: ${Math.round(await cpuMs())} ms`);
	for (const [name, act] of Object.entries({
		...actions,
		...(file.endsWith('.html') && pageActions),
	})) {
		const costs = [];

		for (let i = 0; i < ROUNDS; i++) {
			const before = await cpuMs();

			await act(page, i);
			costs.push(Math.round((await cpuMs()) - before));
		}
		costs.sort((a, b) => a - b);
		console.log(`${name}: median ${costs[ROUNDS >> 1]} ms, most ${costs.at(-1)} ms`);
		await page.mouse.up();
		await page.evaluate(() => document.activeElement.blur());
		await page.keyboard.press('Escape');
	}
	await browser.close();
}

main(process.argv[2]);
