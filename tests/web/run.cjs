// SPDX-License-Identifier: GPL-3.0-or-later
// Run by browser.sh, among the files of profiles.sh.
require('./browser.cjs').runPoints([
	...require('./page.cjs'),
	...require('./picture.cjs'),
	...require('./speedscope.cjs'),
]);
