// SPDX-License-Identifier: GPL-3.0-or-later
// The bar that stays at the top: how much of the profile is shown, and a chip that removes each filter.

import { byId } from './data.js';
import { make } from './dom.js';
import { counted, duration, timeRange } from './figures.js';
import { FIRST_VIEW } from './view.js';

/** @typedef {import('./view.js').View} View */

/**
 * @param {string[]} labels
 * @param {import('./data.js').TableRow} tableRow
 */
function rowTitle(labels, { name, wait }) {
	return `${labels[wait] || 'running'} in ${labels[name] || '[no stack]'}`;
}

/**
 * The text of the chip for each filter; empty if the filter is off.
 * @param {import('./data.js').Data} data
 * @param {View} view
 * @returns {Partial<Record<keyof View, string>>}
 */
function chipTexts(data, { finding, stall, row, threads, hide, range, search, onlyMatches }) {
	const names = new Set(threads.map(thread => data.labels[data.threads[thread].name]));
	const count = data.compares ? 'Some threads' : counted(threads.length, 'thread');

	return {
		finding: finding === null ? '' : `Finding ${finding + 1}`,
		stall: stall === null ? '' : `Stall, ${timeRange(data.stalls[stall].range)}`,
		row: row === null ? '' : rowTitle(data.labels, data.tableRows[row]),
		threads: names.size === 1 ? `${count}: ${[...names][0]}` : names.size ? count : '',
		hide: hide.length ? `Without ${hide.map(i => data.categoryNames[i]).join(', ')}` : '',
		range: range ? timeRange(range) : '',
		onlyMatches: onlyMatches && search ? `Matches of ${search}` : '',
	};
}

export class Toolbar {
	/**
	 * @param {import('./model.js').Model} model With no filter applied.
	 * @param {import('./view.js').ChangeView} change
	 */
	constructor(model, change) {
		this.data = model.data;
		this.wholeUs = model.callees().us;
		this.change = change;
		byId('reset').addEventListener('click', () => change(FIRST_VIEW));
	}

	/**
	 * @param {View} view
	 * @param {number} us The time that the view keeps.
	 */
	show(view, us) {
		const texts = /** @type {[keyof View, string][]} */ (
			Object.entries(chipTexts(this.data, view))
		);
		const chips = texts
			.filter(([, text]) => text)
			.map(([name, text]) => this.makeChip(name, text));
		const part = chips.length ? `${duration(us)} of` : 'all';

		byId('shown').textContent = `Showing ${part} ${duration(this.wholeUs)} of thread time`;
		byId('chips').replaceChildren(...chips);
	}

	/**
	 * @param {keyof View} name
	 * @param {string} text
	 */
	makeChip(name, text) {
		const chip = make('button', 'chip', make('span', '', text));
		const timed = name === 'finding' || name === 'stall' || name === 'range';

		chip.id = `chip-${name}`;
		chip.title = `Remove this filter: ${text}`;
		chip.addEventListener('click', () =>
			this.change({ [name]: FIRST_VIEW[name], ...(timed && { axis: null }) }),
		);
		return chip;
	}
}
