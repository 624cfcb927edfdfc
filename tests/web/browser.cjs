// SPDX-License-Identifier: GPL-3.0-or-later
// Runs test points in headless Chromium, and prints their results as TAP.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

const QUIET = [
	'--disable-gpu',
	'--disable-quic',
	'--disable-background-networking',
	'--disable-component-update',
];

function launch() {
	return chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET });
}

// Waits for two animation frames, by when the page has drawn any pending change.
function settle(page) {
	return page.evaluate(
		() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))),
	);
}

// The total time in a folded file, or in its lines that match.
function foldedUs(path, pattern = /./) {
	return fs
		.readFileSync(path, 'utf8')
		.split('\n')
		.filter(line => pattern.test(line))
		.reduce((us, line) => us + Number(line.slice(line.lastIndexOf(' '))), 0);
}

// Runs one test point.  It also fails if the page throws, logs an error, opens a dialog or requests a URL.
async function visit(browser, path, point) {
	const page = await browser.newPage({ viewport: { width: 1280, height: 1100 } });
	const url = pathToFileURL(path).href;
	const faults = [];

	page.setDefaultTimeout(60000);
	page.on('pageerror', error => faults.push(error.stack));
	page.on('dialog', dialog => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
	if (!point.thirdParty) {
		page.on('console', message => message.type() === 'error' && faults.push(message.text()));
		page.on(
			'request',
			request => request.url() === url || faults.push(`request: ${request.url()}`),
		);
	}
	await page.route(/^https?:/, route => route.abort());
	try {
		await page.goto(url);
		await point.run(page);
	} finally {
		await page.close();
		assert.deepEqual(faults, []);
	}
}

// A point has a name, a file, and run(page).  `thirdParty` says that the file is not wprof's.
async function runPoints(all) {
	const points = all.filter(({ name }) => name.includes(process.env.WPROF_CHECK ?? ''));
	const browser = await launch();

	console.log(`1..${points.length}`);
	for (const [i, point] of points.entries()) {
		try {
			await visit(browser, point.file, point);
			console.log(`ok ${i + 1} - ${point.name}`);
		} catch (error) {
			console.log(`not ok ${i + 1} - ${point.name}`);
			console.log(error.stack.slice(0, 2000).replace(/^/gm, '# '));
		}
	}
	await browser.close();
}

module.exports = { foldedUs, launch, runPoints, settle };
