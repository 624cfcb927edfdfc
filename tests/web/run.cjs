// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: node run.cjs Chromium|Firefox, among the files of pages.bash.
const browser = process.argv[2];
const page = [...require('./page.cjs'), ...require('./view.cjs')];
const others = [...require('./picture.cjs'), ...require('./speedscope.cjs')];

require('./browser.cjs').runPoints(
	browser === 'Chromium' ? [...page, ...others] : page.filter(point => !point.chromiumOnly),
	browser,
);
