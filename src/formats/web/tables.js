// SPDX-License-Identifier: GPL-3.0-or-later
// The top waits and the top running functions, under the filters.

import { BEFORE, QUEUED, RUNNING, TONES, byId } from './data.js';
import { bar, make, swatch } from './dom.js';
import { counted, duration, percent, signedDuration } from './figures.js';
import { changeColour } from './tiles.js';

/**
 * @typedef {object} SiteSum
 * @property {import('./data.js').Site} site
 * @property {number} us
 * @property {number} beforeUs
 * @property {number} longestUs
 */

/** Each fills the element of its name. */
const TABLES = {
	waits: { title: 'Wait', whole: 'Of waiting', rows: 8, none: 'No wait holds up any work.' },
	idle: { title: 'Probably waiting for work, or for a child', whole: 'Of waiting', rows: 4, none: '' },
	functions: { title: 'Function', whole: 'Of running', rows: 12, none: 'Nothing ran.' },
};

/** @param {SiteSum} sum */
function rank({ us, beforeUs }) {
	return Math.abs(us - beforeUs);
}

/**
 * Sorting all of a large profile's sites would be most of the cost of a redraw.
 * @param {SiteSum[]} sums
 * @param {number} limit
 */
function highest(sums, limit) {
	/** @type {SiteSum[]} */
	const top = [];

	for (const sum of sums) {
		let place = top.length;

		while (place > 0 && rank(top[place - 1]) < rank(sum)) place--;
		if (place < limit) top.splice(place, 0, sum);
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
		/** @type {SiteSum[]} */
		this.sums = model.data.sites.map(site => ({ site, us: 0, beforeUs: 0, longestUs: 0 }));
	}

	/** @param {boolean} wholeRun The longest wait is known only for the whole run. */
	addUp(wholeRun) {
		const { stacks } = this.model.data;
		const weights = this.model.us;

		for (const sum of this.sums) sum.us = sum.beforeUs = sum.longestUs = 0;
		for (let stack = 0; stack < weights.length; stack++) {
			const sum = this.sums[stacks.site[stack]];

			if (stacks.tone[stack] === BEFORE) {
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
		/** @type {Record<keyof TABLES, SiteSum[]>} */
		const lists = { waits: [], idle: [], functions: [] };

		this.addUp(wholeRun);
		for (const sum of this.sums) {
			const waits = sum.site.idle ? lists.idle : lists.waits;

			if (sum.us || sum.beforeUs)
				(sum.site.tone === RUNNING ? lists.functions : waits).push(sum);
		}
		this.fill('functions', lists.functions, times[RUNNING]);
		this.fill('waits', lists.waits, us - times[RUNNING]);
		this.fill('idle', lists.idle, us - times[RUNNING]);
	}

	/**
	 * @param {keyof TABLES} id
	 * @param {SiteSum[]} sums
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

			table.append(make('tr', '', this.nameCell(sum.site), ...figures));
		}
		more.hidden = sums.length <= limit;
		more.addEventListener('click', () => this.fill(id, sums, wholeUs, 3 * limit));
		byId(id).replaceChildren(table, more);
	}

	/** @param {import('./data.js').Site} site */
	nameCell({ tone, where, wait, resource, behind }) {
		const { labels } = this.model.data;
		const about = [
			labels[wait],
			resource && `on ${labels[resource]}`,
			behind && `behind ${labels[behind]}`,
		];
		const button = make(
			'button',
			'site',
			swatch(TONES[tone]),
			make('code', '', labels[where] || '[no stack]'),
			make('span', 'muted', about.filter(Boolean).join(' ')),
		);
		const sought = where && tone !== QUEUED ? where : wait;

		button.title = `${labels[where]} ${button.lastChild?.textContent}`;
		button.addEventListener('click', () => this.find(labels[sought]));
		return make('td', '', button);
	}
}

/** @param {SiteSum} sum */
function changeCells({ us, beforeUs }) {
	return [
		make('td', 'muted', duration(beforeUs)),
		make('td', 'muted', duration(us)),
		make('td', '', `${signedDuration(us - beforeUs)} `, swatch(changeColour(beforeUs, us))),
	];
}

/**
 * @param {SiteSum} sum
 * @param {number} wholeUs
 */
function shareCells({ site, us, longestUs }, wholeUs) {
	return [
		make('td', 'muted', longestUs ? duration(longestUs) : ''),
		make('td', '', duration(us)),
		make(
			'td',
			'share',
			bar([[TONES[site.tone], us]], wholeUs),
			make('span', 'muted', percent(us, wholeUs)),
		),
	];
}
