// SPDX-License-Identifier: GPL-3.0-or-later
// All that the reader has chosen to see, and its form in the page's address.

import { CATEGORIES } from './data.js';

/** @typedef {import('./data.js').TimeRange} TimeRange */

/**
 * A view is never modified.  A change makes a new one, which shares the members that stay the same.
 * @typedef {object} View
 * @property {number | null} finding The index of the only finding to show; likewise `stall` and `row`.
 * @property {number | null} stall
 * @property {number | null} row
 * @property {number[]} threads The threads to show; all of them if it is empty.
 * @property {number[]} hide The categories to leave out.
 * @property {TimeRange | null} range The time to count.
 * @property {TimeRange | null} axis The time that the lanes span.
 * @property {string} search
 * @property {boolean} onlyMatches
 * @property {boolean} invert
 * @property {boolean} merge
 * @property {boolean} hideStartup
 * @property {'both' | 'before' | 'after'} widths
 * @property {number[]} zoom The labels from the root to the frame that fills the flame graph.
 */

/**
 * Asks for a new view.  Successive changes with the same `gesture`, such as the letters of a search, make
 * one step for the Back button.
 * @typedef {(changes: Partial<View>, gesture?: string) => void} ChangeView
 */

/** @type {View} */
export const FIRST_VIEW = {
	finding: null,
	stall: null,
	row: null,
	threads: [],
	hide: [],
	range: null,
	axis: null,
	search: '',
	onlyMatches: false,
	invert: false,
	merge: false,
	hideStartup: false,
	widths: 'both',
	zoom: [],
};

/**
 * "0-3.7" for the threads 0, 1, 2, 3 and 7, so that a pool of thousands makes a short address.
 * @param {number[]} indexes
 */
function formatRuns(indexes) {
	/** @type {[number, number][]} */
	const runs = [];

	for (const index of [...indexes].sort((a, b) => a - b)) {
		const run = runs.at(-1);

		if (run && run[1] + 1 === index) run[1] = index;
		else runs.push([index, index]);
	}
	return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join('.');
}

/**
 * @param {string} text
 * @param {number} count Indexes are below this.
 */
function parseRuns(text, count) {
	const listed = new Uint8Array(count);

	for (const [, first, last = first] of text.matchAll(/(\d+)(?:-(\d+))?/g))
		listed.fill(1, Number(first), Number(last) + 1);
	return [...listed.keys()].filter(index => listed[index]);
}

/** @param {TimeRange | null} range */
function formatRange(range) {
	return range && `${(range.fromUs / 1e6).toFixed(6)}-${(range.toUs / 1e6).toFixed(6)}`;
}

/** @param {string} text */
function parseRange(text) {
	const [fromUs, toUs] = text.split('-').map(seconds => Math.round(1e6 * Number(seconds)));

	return fromUs < toUs && Number.isSafeInteger(toUs) ? { fromUs, toUs } : null;
}

/**
 * The part of the address after "#".  It names only what differs from the first view.
 * @param {View} view
 */
export function formatAddress(view) {
	const members = Object.entries({
		...view,
		threads: formatRuns(view.threads),
		hide: view.hide.map(category => CATEGORIES[category]).join('.'),
		range: formatRange(view.range),
		axis: formatRange(view.axis),
		widths: view.widths !== FIRST_VIEW.widths && view.widths,
		zoom: view.zoom.join('.'),
	}).filter(([, value]) => value || value === 0);

	return String(new URLSearchParams(members.map(([name, value]) => [name, String(value)])));
}

/**
 * Ignores whatever does not fit this profile, since an address can be edited or cut short.
 * @param {string} address
 * @param {import('./data.js').Data} data
 * @returns {View}
 */
export function parseAddress(address, data) {
	const members = new URLSearchParams(address);
	const text = (/** @type {keyof View} */ name) => members.get(name) ?? '';
	const index = (/** @type {keyof View} */ name, /** @type {unknown[]} */ list) =>
		parseRuns(text(name), list.length)[0] ?? null;
	const widths = text('widths');

	return {
		finding: index('finding', data.findings),
		stall: index('stall', data.stalls),
		row: index('row', data.tableRows),
		threads: parseRuns(text('threads'), data.threads.length),
		hide: [...CATEGORIES.keys()].filter(i => text('hide').split('.').includes(CATEGORIES[i])),
		range: data.timeline ? parseRange(text('range')) : null,
		axis: data.timeline ? parseRange(text('axis')) : null,
		search: text('search'),
		onlyMatches: text('onlyMatches') === 'true',
		invert: text('invert') === 'true',
		merge: text('merge') === 'true',
		hideStartup: text('hideStartup') === 'true',
		widths: data.compares && (widths === 'before' || widths === 'after') ? widths : 'both',
		zoom: text('zoom').match(/\d+/g)?.map(Number) ?? [],
	};
}
