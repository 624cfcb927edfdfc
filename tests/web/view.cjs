// SPDX-License-Identifier: GPL-3.0-or-later
// The page's view: its address, its filters, and the figures that follow them.
const assert = require('node:assert/strict');
const { act, click, drag, pixel, point, press, search } = require('./actions.cjs');
const { tableRow, thread, threadFigures, totalUs, zoom } = require('./actions.cjs');

// All that a view decides.
async function screen(page) {
	return [await page.innerText('body'), await page.inputValue('#search')];
}

function goBack(page) {
	return act(
		page,
		page.evaluate(
			() =>
				new Promise(
					done => (addEventListener('popstate', () => done()), history.back()),
				),
		),
	);
}

module.exports = [
	{
		name: 'the first screen has the findings, and a click leads to the stacks of one',
		file: 'blamed.html',
		async run(page) {
			const first = '#findings li:first-child > button';

			assert.match(await page.textContent(first), /mutex journal, in save/);
			assert.ok((await page.locator(first).boundingBox()).y < 200);
			await click(page, first);
			assert.equal(await point(page, 5, 0.5), 'save: 4.00 s, 100% of 4.00 s');
		},
	},
	{
		name: 'a stall leads to its stack and its time',
		file: 'stalls.html',
		async run(page) {
			const [what, , , start, length] = await tableRow(page, 'stalls', 1);
			const count = await page.locator('#stalls tr').count();

			await click(page, '#stalls .row-name');
			assert.ok(
				Math.abs(parseFloat(start) - Number(await page.inputValue('#from'))) < 0.02,
			);
			assert.equal(await point(page, 0, 0.5), `all: ${length}, 100% of ${length}`);
			assert.ok(await page.isVisible('#range'));
			await search(page, what.split(' ')[0]);
			assert.match(await page.textContent('#matched'), /100%/);
			assert.equal(await page.locator('#stalls tr').count(), count);
			await click(page, '#reset');
			await act(page, page.fill('#to', '0.001'));
			assert.match(await page.textContent('#stalls'), /^The filters hide/);
		},
	},
	{
		name: 'an excerpt says that it is one',
		file: 'excerpt.html',
		run: async page =>
			assert.match(await page.textContent('h1'), /excerpt from 500 ms to 1.00 s/),
	},
	{
		name: 'a reload keeps the view, and Back undoes a step at a time',
		file: 'real.html',
		async run(page) {
			const screens = [];

			for (const step of [
				() => drag(page, 0.2, 0.8),
				() => press(page, 'z'),
				() => click(page, thread('mixed')),
				() => click(page, '#key-lock'),
				() => press(page, 'm'),
				() => zoom(page, 2, 0.1),
				() => act(page, page.locator('#search').pressSequentially('a&#%')),
			]) {
				screens.push(await screen(page));
				await step();
				await page.mouse.move(0, 0);
			}

			const last = await screen(page);

			await act(page, page.reload());
			assert.deepEqual(await screen(page), last);
			while (screens.length) {
				await goBack(page);
				assert.deepEqual(await screen(page), screens.pop());
			}
		},
	},
	{
		name: 'the page ignores what is wrong in its address',
		file: 'known.html',
		async run(page) {
			const address =
				'#row=99&stall=0&finding=x&threads=7-99999999999&range=1-2&zoom=x.999&hide=io.x';

			await act(
				page,
				page.evaluate(hash => (location.hash = hash), address),
			);
			assert.equal(
				await page.textContent('#shown'),
				'Showing 8.00 s of 10.0 s of thread time',
			);
			await click(page, '#reset');
			assert.equal(await page.textContent('#shown'), 'Showing all 10.0 s of thread time');
		},
	},
	{
		name: 'a row leads to its own stacks alone, and the figures of the threads follow',
		file: 'known.html',
		async run(page) {
			assert.deepEqual(await threadFigures(page, 'worker-*'), ['500 ms', '2.50 s']);
			await click(page, '.row-name:has-text("nanosleep")');
			assert.equal(await point(page, 0, 0.5), 'all: 2.50 s, 100% of 2.50 s');
			assert.deepEqual(await threadFigures(page, 'worker-*'), ['0', '2.50 s']);
			assert.deepEqual(await page.locator('.name > span').allTextContents(), [
				'worker-*',
				'app',
			]);
			await click(page, '#chip-row');
			await click(page, '#key-running');
			assert.equal(
				await page.textContent('#functions'),
				'The filters hide all running time.',
			);
		},
	},
	{
		name: 'an empty table names the option that left it empty',
		file: 'waiting.html',
		run: async page =>
			assert.match(await page.textContent('#functions'), /filtered by --off-cpu/),
	},
	{
		name: 'a range is typed, and moved by the arrow keys',
		file: 'real.html',
		async run(page) {
			const whole = await threadFigures(page, 'mixed');

			await press(page, 't');
			await page.keyboard.type('0.25');
			await press(page, 'Tab');
			await page.keyboard.type('0.5');
			await press(page, 'ArrowUp');
			assert.match(await page.textContent('#chip-range'), /^0.25 s to 0.5[01] s$/);
			assert.match(page.url(), /range=0.250000-0.5(01|10)000/);
			assert.notDeepEqual(await threadFigures(page, 'mixed'), whole);
		},
	},
	{
		name: 'Escape in the search clears only the search',
		file: 'known.html',
		async run(page) {
			await click(page, thread('app'));
			await press(page, '/');
			await page.keyboard.type('scan');
			await press(page, 'Enter');
			assert.equal(await totalUs(page), 4e6);
			await press(page, 'Escape');
			assert.equal(await page.inputValue('#search'), '');
			assert.equal(await totalUs(page), 7e6);
			await press(page, 'Escape');
			await press(page, '?');
			assert.ok(await page.isVisible('#help'));
			await press(page, 'Escape');
			assert.ok(await page.isHidden('#help'));
			assert.equal(await totalUs(page), 7e6);
		},
	},
	{
		name: 'the search counts only frames that are drawn, and start-up frames can be hidden',
		file: 'blamed.html',
		async run(page) {
			await search(page, '/^flush$/');
			assert.match(await page.textContent('#matched'), /^Matched 3.00 s/);
			await click(page, '#invert');
			assert.equal(await page.textContent('#matched'), 'No match');
			await click(page, '#invert');
			await search(page, '_start');
			assert.match(await point(page, 2, 0.5), /^_start:/);
			await click(page, '#hideStartup');
			assert.match(await point(page, 2, 0.5), /^main:/);
			assert.equal(await page.textContent('#matched'), 'No match');
		},
	},
	{
		name: 'one wait is one row, and names are whole',
		file: 'blamed.html',
		async run(page) {
			assert.deepEqual((await tableRow(page, 'waits', 1)).slice(0, 3), [
				'save futex on mutex journal, behind flusher (75.0%)',
				'',
				'4.00 s',
			]);
			assert.equal((await tableRow(page, 'waits', 2))[0], '[app+0x1234] from main fsync');
			assert.ok(
				await page
					.locator('.name > span')
					.evaluateAll(names =>
						names.every(name => name.scrollWidth <= name.clientWidth),
					),
			);
		},
	},
	{
		name: 'the search finds a wait by its resource',
		file: 'deadlock.html',
		async run(page) {
			await search(page, 'mutex journal_lock');
			await press(page, 'Enter');
			await click(page, '#invert');
			assert.match(await point(page, 1, 0.5), /^\[wait:futex\]: .* 100%/);
			assert.ok((await pixel(page, 1, 0.5))[3] > 2 * (await pixel(page, 2, 0.1))[3]);
		},
	},
	{
		name: 'a match scrolls into sight',
		file: 'deep.html',
		async run(page) {
			await search(page, 'bottom');
			assert.ok(
				(await page.locator('#flame').evaluate(flame => flame.scrollTop)) >
					15900 * 21,
			);
			await search(page, '/^top/');
			assert.match(await point(page, 2, 0.9), /^top:/);
		},
	},
];
