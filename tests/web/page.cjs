// SPDX-License-Identifier: GPL-3.0-or-later
// The HTML page, driven by mouse and keyboard.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {
	ROW_PX,
	act,
	click,
	drag,
	pixel,
	point,
	press,
	search,
	tableRow,
	thread,
	totalUs,
	zoom,
} = require('./actions.cjs');
const { foldedUs } = require('./browser.cjs');

const totals = ['known', 'real', 'names', 'crowd', 'deep', 'empty'].map(name => ({
	name: `the page of ${name} has the total of its folded stacks`,
	file: `${name}.html`,
	chromiumOnly: true,
	run: async page => assert.equal(await totalUs(page), foldedUs(`${name}.folded`)),
}));

module.exports = [
	...totals,
	{
		name: 'the page zooms by mouse and keys',
		file: 'known.html',
		async run(page) {
			assert.equal(await point(page, 3, 0.5), 'save: 3.00 s, 30.0% of 10.0 s');
			await zoom(page, 3, 0.5);
			assert.equal(await point(page, 4, 0.05), 'write: 2.00 s, 20.0% of 10.0 s');
			assert.match(await point(page, 4, 0.95), /^pthread_mutex_lock:/);
			await press(page, 'ArrowLeft');
			assert.match(await page.textContent('#zoomed'), /^parse:/);
			await click(page, '#unzoom');
			assert.match(await point(page, 1, 0.95), /^worker-2:/);
		},
	},
	{
		name: 'the page searches, and counts a stack once',
		file: 'known.html',
		async run(page) {
			await search(page, 'SCAN');
			assert.equal(await page.textContent('#matched'), 'Matched 4.50 s, 45.0% of 10.0 s');
			assert.ok(
				(await pixel(page, 4, 0.2))[3] > 2 * (await pixel(page, 3, 0.2))[3],
				'only matches are bright',
			);
			await search(page, '/^(save|write)$/');
			assert.match(await page.textContent('#matched'), /^Matched 3.00 s/);
			await click(page, '#onlyMatches');
			assert.equal(await point(page, 3, 0.05), 'save: 3.00 s, 100% of 3.00 s');
			await search(page, '/(/');
			assert.equal(await page.textContent('#matched'), 'No match');
		},
	},
	{
		name: 'the page merges threads, and inverts',
		file: 'known.html',
		async run(page) {
			await press(page, 'm');
			assert.equal(await point(page, 1, 0.9), 'loop: 3.00 s, 30.0% of 10.0 s');
			await click(page, '#invert');
			assert.equal(await point(page, 1, 0.2), 'scan: 4.50 s, 45.0% of 10.0 s');
			assert.equal(await point(page, 2, 0.42), 'loop: 500 ms, 5.0% of 10.0 s');
		},
	},
	{
		name: 'the page filters by state and by thread, until Escape',
		file: 'known.html',
		async run(page) {
			await click(page, '#key-sleep');
			assert.equal(await point(page, 0, 0.5), 'all: 7.50 s, 100% of 7.50 s');
			// Firefox's driver cannot click twice in a row.
			await act(page, page.dispatchEvent('#key-lock', 'dblclick'));
			assert.match(await point(page, 4, 0.05), /^pthread_mutex_lock: 1.00 s, 100%/);
			await press(page, 'Escape');
			await click(page, thread('worker-*'));
			assert.equal(await totalUs(page), 3e6);
			await click(page, '.opener:enabled');
			await click(page, thread('worker-2'));
			await click(page, thread('app'), { modifiers: ['Control'] });
			assert.equal(await point(page, 0, 0.5), 'all: 8.50 s, 100% of 8.50 s');
			await press(page, 'Escape');
			assert.equal(await totalUs(page), 1e7);
		},
	},
	{
		name: 'the page lists waits by the function that made them, and idling apart',
		file: 'known.html',
		async run(page) {
			assert.deepEqual(await tableRow(page, 'waits', 1), [
				'save write',
				'',
				'2.00 s',
				'36.4%',
			]);
			assert.deepEqual(await tableRow(page, 'idle', 1), [
				'loop nanosleep',
				'',
				'2.50 s',
				'45.5%',
			]);
			assert.deepEqual(await tableRow(page, 'functions', 1), [
				'scan',
				'',
				'4.50 s',
				'100%',
			]);
		},
	},
	{
		name: 'ranges of the timeline add up to the run',
		file: 'real.html',
		async run(page) {
			const wholeUs = await totalUs(page);

			await drag(page, 0.4, -0.1);
			const firstUs = await totalUs(page);
			await drag(page, 0.4, 1.1);
			const restUs = await totalUs(page);

			assert.ok(
				firstUs > 0.1 * wholeUs && firstUs < 0.5 * wholeUs,
				`${firstUs} of ${wholeUs}`,
			);
			assert.ok(
				Math.abs(firstUs + restUs - wholeUs) < 50,
				`${firstUs} + ${restUs} of ${wholeUs}`,
			);
			await click(page, '#widen');
			await drag(page, 0.5, 1.1);
			assert.ok((await totalUs(page)) < 0.7 * restUs);
			await click(page, '#chip-range');
			await click(page, thread('mixed'));
			assert.equal(await totalUs(page), foldedUs('real.folded', /^mixed;/));
			assert.match(await page.textContent('#summary'), /Rate\d+ Hz, of 99 asked/);
		},
	},
	{
		name: 'the page compares two runs, and shows what is gone',
		file: 'diff.html',
		async run(page) {
			assert.equal(await point(page, 3, 0.1), 'parse: 2.00 s → 4.00 s, +2.00 s (+100%)');
			assert.equal(await point(page, 3, 0.68), 'retry: 1.00 s → 0, -1.00 s (gone)');
			const [grown, gone] = [await pixel(page, 3, 0.1), await pixel(page, 3, 0.68)];
			assert.ok(grown[0] > grown[2] && gone[2] > gone[0], 'growth is red, and loss blue');
			assert.deepEqual(await tableRow(page, 'functions', 1), [
				'scan',
				'2.50 s',
				'4.50 s',
				'+2.00 s ',
			]);
			await click(page, '#width-after');
			assert.match(await point(page, 3, 0.68), /^save:/);
		},
	},
	{
		name: 'the page reports a deadlock',
		file: 'deadlock.html',
		async run(page) {
			assert.match(
				await page.textContent('.grave li'),
				/^Deadlock.*indexer .* mutex journal_lock/,
			);
			assert.match(
				(await tableRow(page, 'waits', 1))[0],
				/^take_both futex on mutex .* behind/,
			);
		},
	},
	{
		name: 'hostile names stay text in the page',
		file: 'names.html',
		async run(page) {
			const lines = fs.readFileSync('names.folded', 'utf8').trimEnd().split('\n');
			const shown = await page.locator('#functions code').allTextContents();

			assert.deepEqual(
				shown.sort(),
				lines.map(line => line.replace(/^.*;| \d+$/g, '')).sort(),
			);
			assert.equal(await page.locator('img, #hacked').count(), 0);
			assert.match(await page.textContent('h1'), /<img src=x onerror=alert\(1\)>/);
			assert.match(await point(page, 1, 0.5), /^<\/script>/);
		},
	},
	{
		name: 'the page scrolls to the end of 16,000 frames',
		file: 'deep.html',
		chromiumOnly: true,
		async run(page) {
			await act(
				page,
				page
					.locator('#flame')
					.evaluate(flame => flame.scrollTo(0, flame.scrollHeight)),
			);
			await page.locator('#flame').scrollIntoViewIfNeeded();
			const { height } = await page.locator('#flame canvas').boundingBox();
			assert.match(await point(page, height / ROW_PX - 1, 0.1), /^bottom:/);
			await click(page, '#invert');
			await act(
				page,
				page.locator('#flame').evaluate(flame => flame.scrollTo(0, 0)),
			);
			assert.match(await point(page, 1, 0.1), /^bottom:/);
		},
	},
	{
		name: 'the page folds 10,000 threads into a row, and scrolls through them',
		file: 'crowd.html',
		chromiumOnly: true,
		async run(page) {
			assert.deepEqual(await page.locator('.name').allTextContents(), [
				'busy',
				'idle-*×10,000',
			]);
			await click(page, '.opener:enabled');
			await act(
				page,
				page
					.locator('#threads')
					.evaluate(list => list.scrollTo(0, list.scrollHeight)),
			);
			await click(page, thread('idle-10000'));
			assert.match(await point(page, 1, 0.5), /^idle-10000:/);
		},
	},
];
