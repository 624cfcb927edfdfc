// SPDX-License-Identifier: GPL-3.0-or-later
// speedscope imports each file and exports it again, and the export must have the same total.
const assert = require('node:assert/strict');
const { foldedUs } = require('./browser.cjs');
const { fold } = require('./fold.cjs');

const files = [
	'real.speedscope.json',
	'real.trace.json',
	'real.pb.gz',
	'names.speedscope.json',
	'known.trace.json',
];

module.exports = files.map(file => ({
	name: `speedscope agrees on the total of ${file}`,
	file: require.resolve('speedscope/dist/release/index.html'),
	thirdParty: true,
	async run(page) {
		await page.setInputFiles('#file', file);
		const [download] = await Promise.all([
			page.waitForEvent('download'),
			page.getByText('Export').click(),
		]);
		const us = [...fold(await download.path()).values()].reduce((a, b) => a + b);

		assert.equal(Math.round(us), foldedUs(file.replace(/\..*/, '.folded')));
	},
}));
