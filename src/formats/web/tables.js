// SPDX-License-Identifier: GPL-3.0-or-later
// The top waits and the top running functions, under the filters.

import { BEFORE, CPU_WAIT, RUNNING, CATEGORIES, byId } from './data.js';
import { bar, make, swatch } from './dom.js';
import { counted, duration, percent, signedDuration } from './figures.js';
import { changeColour } from './tiles.js';

/**
 * @typedef {object} RowSum
 * @property {import('./data.js').TableRow} tableRow
 * @property {number} us
 * @property {number} beforeUs
 * @property {number} longestUs
 */

/** Each table fills the element whose id is its key. */
const TABLES = {
	waits: { title: 'Wait', whole: 'Of waiting', rows: 8, none: 'No wait holds up any work.' },
	idle: { title: 'Probably waiting for work, or for a child', whole: 'Of waiting', rows: 4, none: '' },
	functions: { title: 'Function', whole: 'Of running', rows: 12, none: 'Nothing ran.' },
};

/** @param {RowSum} sum */
function rank({ us, beforeUs }) {
	return Math.abs(us - beforeUs);
}

/**
 * The `limit` highest sums.  Sorting them all would be most of the cost of a redraw.
 * @param {RowSum[]} sums
 * @param {number} limit
 */
function highest(sums, limit) {
	/** @type {RowSum[]} */
	const top = [];

	for (const sum of sums) {
		let index = top.length;

		while (index > 0 && rank(top[index - 1]) < rank(sum)) index--;
		if (index < limit) top.splice(index, 0, sum);
		if (top.length > limit) top.pop();
	}
	return top;
}

export class Tables {
	/**
	 * @param {import('./model.js').Model} model
	 * @param {(label: string) => void} find Is asked to search for a label.
	 */
	constructor(model, find) {
		this.model = model;
		this.find = find;
		/** @type {RowSum[]} */
		this.sums = model.data.tableRows.map(tableRow => ({
			tableRow,
			us: 0,
			beforeUs: 0,
			longestUs: 0,
		}));
	}

	/** @param {boolean} wholeRun The longest wait is known only for the whole run. */
	addUp(wholeRun) {
		const { stacks } = this.model.data;
		const weights = this.model.us;

		for (const sum of this.sums) sum.us = sum.beforeUs = sum.longestUs = 0;
		for (let stack = 0; stack < weights.length; stack++) {
			const sum = this.sums[stacks.tableRow[stack]];

			if (stacks.category[stack] === BEFORE) {
				sum.beforeUs += weights[stack];
			} else if (weights[stack]) {
				sum.us += weights[stack];
				if (wholeRun)
					sum.longestUs = Math.max(sum.longestUs, stacks.longestUs[stack]);
			}
		}
	}

	/** @param {boolean} wholeRun */
	draw(wholeRun) {
		const { times, us } = this.model.callees();
		/** @type {Record<keyof TABLES, RowSum[]>} */
		const lists = { waits: [], idle: [], functions: [] };

		this.addUp(wholeRun);
		for (const sum of this.sums) {
			const waits = sum.tableRow.idle ? lists.idle : lists.waits;

			if (sum.us || sum.beforeUs)
				(sum.tableRow.category === RUNNING ? lists.functions : waits).push(sum);
		}
		this.fill('functions', lists.functions, times[RUNNING]);
		this.fill('waits', lists.waits, us - times[RUNNING]);
		this.fill('idle', lists.idle, us - times[RUNNING]);
	}

	/**
	 * @param {keyof TABLES} id
	 * @param {RowSum[]} sums
	 * @param {number} wholeUs What the shares are of.
	 */
	fill(id, sums, wholeUs, limit = TABLES[id].rows) {
		const { compares } = this.model.data;
		const { title, whole, none } = TABLES[id];

		if (!sums.length) {
			byId(id).replaceChildren(none && make('p', 'empty', none));
			return;
		}

		const shown = highest(sums, limit);
		const longest = shown.some(sum => sum.longestUs) ? 'Longest' : '';
		const headings = compares
			? [title, 'Before', 'After', 'Change']
			: [title, longest, 'Time', whole];
		const table = make(
			'table',
			'',
			make('tr', '', ...headings.map(text => make('th', '', text))),
		);
		const more = make('button', 'link', counted(sums.length - limit, 'more row'));

		for (const sum of shown) {
			const figures = compares ? changeCells(sum) : shareCells(sum, wholeUs);

			table.append(make('tr', '', this.nameCell(sum.tableRow), ...figures));
		}
		more.hidden = sums.length <= limit;
		more.addEventListener('click', () => this.fill(id, sums, wholeUs, 3 * limit));
		byId(id).replaceChildren(table, more);
	}

	/** @param {import('./data.js').TableRow} tableRow */
	nameCell({ category, name, wait, resource, blocker }) {
		const { labels } = this.model.data;
		const about = [
			labels[wait],
			resource && `on ${labels[resource]}`,
			blocker && `behind ${labels[blocker]}`,
		];
		const button = make(
			'button',
			'row-name',
			swatch(CATEGORIES[category]),
			make('code', '', labels[name] || '[no stack]'),
			make('span', 'muted', about.filter(Boolean).join(' ')),
		);
		const label = name && category !== CPU_WAIT ? name : wait;

		button.title = `${labels[name]} ${button.lastChild?.textContent}`;
		button.addEventListener('click', () => this.find(labels[label]));
		return make('td', '', button);
	}
}

/** @param {RowSum} sum */
function changeCells({ us, beforeUs }) {
	return [
		make('td', 'muted', duration(beforeUs)),
		make('td', 'muted', duration(us)),
		make('td', '', `${signedDuration(us - beforeUs)} `, swatch(changeColour(beforeUs, us))),
	];
}

/**
 * @param {RowSum} sum
 * @param {number} wholeUs
 */
function shareCells({ tableRow, us, longestUs }, wholeUs) {
	return [
		make('td', 'muted', longestUs ? duration(longestUs) : ''),
		make('td', '', duration(us)),
		make(
			'td',
			'share',
			bar([[CATEGORIES[tableRow.category], us]], wholeUs),
			make('span', 'muted', percent(us, wholeUs)),
		),
	];
}
