// SPDX-License-Identifier: GPL-3.0-or-later
// The SVG flame graph, with its script and without.
const assert = require('node:assert/strict');
const fs = require('node:fs');

const frame = (page, name) => page.locator(`#frames > g:has(> title:text-matches("^${name} "))`).first();
const widthOf = async (page, name) =>
	Number(await frame(page, name).locator('rect').first().getAttribute('width'));

// Lists each frame's name, time, position and colours twice: as the script drew it, and as the file has it.
function bothPictures(page, file) {
	return page.evaluate(
		text => {
			const still = new DOMParser().parseFromString(text, 'image/svg+xml');

			return [document, still].map(picture => {
				const whole = picture.querySelector('#frames rect');
				const percent = px =>
					Math.round((px / (Number(whole.getAttribute('width')) + 1)) * 100);

				return Array.from(picture.querySelectorAll('#frames > g'), group => {
					const rects = [...group.querySelectorAll('rect')];

					return [
						group
							.querySelector('title')
							.textContent.replace(/, [^,]*$/, ''),
						percent(rects[0].getAttribute('x') - whole.getAttribute('x')),
						rects[0].getAttribute('y'),
						...rects.map(rect => rect.getAttribute('class')),
					].join(' ');
				}).sort();
			});
		},
		fs.readFileSync(file, 'utf8'),
	);
}

const stills = ['known', 'diff', 'names', 'empty'].map(name => ({
	name: `the static SVG of '${name}' is the same as what its script draws`,
	file: `${name}.svg`,
	async run(page) {
		const [drawn, still] = await bothPictures(page, `${name}.svg`);

		assert.equal(await page.locator('svg.interactive').count(), 1);
		assert.equal(still.length === 0, name === 'empty');
		assert.deepEqual(still, drawn);
	},
}));

module.exports = [
	...stills,
	{
		name: 'the SVG zooms, searches and hides a state',
		file: 'known.svg',
		async run(page) {
			await frame(page, 'save').click();
			assert.equal(await widthOf(page, 'save'), await widthOf(page, 'all'));
			assert.equal(await frame(page, 'parse').count(), 0);
			await page.click('#reset');
			await frame(page, 'parse').hover();
			assert.equal(await page.textContent('#status'), 'parse (4.00 s, 40.0% of 10.0 s)');
			await page.keyboard.type('/[wait:n');
			assert.equal(await page.textContent('#matched'), 'Matched 2.50 s, 25.0% of 10.0 s');
			await page.keyboard.press('Escape');
			await page.click('#key-sleep rect');
			assert.equal(
				await frame(page, 'all').locator('title').textContent(),
				'all (7.50 s, 100% of 7.50 s)',
			);
		},
	},
	{
		name: 'the SVG zooms to a thread that is one in 10,000',
		file: 'crowd.svg',
		async run(page) {
			assert.equal(await frame(page, 'spin').count(), 0);
			await page.click('#key-sleep rect');
			assert.equal(await widthOf(page, 'spin'), await widthOf(page, 'all'));
		},
	},
	{
		name: 'hostile names stay text in the SVG',
		file: 'names.svg',
		async run(page) {
			const titles = await page.locator('#frames title').allTextContents();
			const names = fs
				.readFileSync('names.folded', 'utf8')
				.trimEnd()
				.replace(/ \d+$/gm, '')
				.split(/[;\n]/);

			assert.deepEqual(
				new Set(titles.map(title => title.replace(/ \([^(]*$/, ''))),
				new Set(['all', ...names]),
			);
			assert.equal(await page.locator('img, #hacked').count(), 0);
		},
	},
];
