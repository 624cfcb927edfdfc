// SPDX-License-Identifier: GPL-3.0-or-later
// Runs test points in headless Chromium and Firefox, and prints their results as TAP.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { pathToFileURL } = require('node:url');
// Playwright's `firefox` is its own patched build.  This one drives an installed Firefox by WebDriver BiDi.
const { chromium, _bidiFirefox } = require('playwright-core');

const QUIET = [
	'--disable-gpu',
	'--disable-quic',
	'--disable-background-networking',
	'--disable-component-update',
];

const LAUNCHERS = {
	Chromium: executablePath => chromium.launch({ executablePath, args: QUIET }),
	Firefox: executablePath =>
		_bidiFirefox.launch({ executablePath, firefoxUserPrefs: { 'network.dns.disabled': true } }),
};

// Starts the program that $CHROMIUM or $FIREFOX names.
function launch(name) {
	return LAUNCHERS[name](process.env[name.toUpperCase()]);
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
async function visit(page, point) {
	const url = pathToFileURL(point.file).href;
	const faults = [];

	page.on('pageerror', error => faults.push(error.stack));
	page.on('dialog', dialog => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
	if (!point.thirdParty) {
		page.on('console', message => message.type() === 'error' && faults.push(message.text()));
		page.on(
			'request',
			request =>
				[url, 'data:,'].includes(request.url().split('#')[0]) ||
				faults.push(`request: ${request.url()}`),
		);
	}
	try {
		await page.goto(url);
		await point.run(page);
	} finally {
		for (const event of ['pageerror', 'dialog', 'console', 'request'])
			page.removeAllListeners(event);
		assert.deepEqual(faults, []);
	}
}

// A point has a name, a file, and run(page).  `thirdParty` says that the file is not wprof's.
// `chromiumOnly` keeps it out of Firefox, which is slow to drive.
async function runPoints(all, browserName) {
	const points = all.filter(({ name }) => name.includes(process.env.WPROF_CHECK ?? ''));
	const browser = await launch(browserName);
	const page = await browser.newPage({ viewport: { width: 1280, height: 1100 } });

	page.setDefaultTimeout(60000);
	await page.route(/^https?:/, route => route.abort());
	console.log(`1..${points.length}`);
	for (const [i, point] of points.entries()) {
		try {
			await visit(page, point);
			console.log(`ok ${i + 1} - ${point.name}`);
		} catch (error) {
			console.log(`not ok ${i + 1} - ${point.name}`);
			console.log(error.stack.slice(0, 2000).replace(/^/gm, '# '));
		}
	}
	await browser.close();
}

module.exports = { foldedUs, launch, runPoints, settle };
