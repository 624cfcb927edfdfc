// SPDX-License-Identifier: GPL-3.0-or-later
// The top waits and the top running functions, under the filters.

import { BEFORE, RUNNING, TONES, byId } from './data.js';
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

export class Tables {
	/**
	 * @param {import('./model.js').Model} model
	 * @param {(label: string) => void} find Is asked to search for a label.
	 */
	constructor(model, find) {
		this.model = model;
		this.find = find;
	}

	/** @param {boolean} wholeRun The longest wait is known only for the whole run. */
	draw(wholeRun) {
		const {
			us: weights,
			data: { stacks, sites },
		} = this.model;
		const sums = sites.map(site => ({ site, us: 0, beforeUs: 0, longestUs: 0 }));

		for (let stack = 0; stack < weights.length; stack++) {
			const sum = sums[stacks.site[stack]];

			if (stacks.tone[stack] === BEFORE) {
				sum.beforeUs += weights[stack];
			} else if (weights[stack]) {
				sum.us += weights[stack];
				sum.longestUs = wholeRun
					? Math.max(sum.longestUs, stacks.longestUs[stack])
					: 0;
			}
		}

		const ranked = sums
			.filter(sum => sum.us + sum.beforeUs > 0)
			.sort((a, b) => rank(b) - rank(a));
		const running = ranked.filter(({ site }) => site.tone === RUNNING);
		const waiting = ranked.filter(({ site }) => site.tone !== RUNNING);

		this.fill('functions', running, running);
		this.fill(
			'waits',
			waiting.filter(({ site }) => !site.idle),
			waiting,
		);
		this.fill(
			'idle',
			waiting.filter(({ site }) => site.idle),
			waiting,
		);
	}

	/**
	 * @param {keyof TABLES} id
	 * @param {SiteSum[]} sums
	 * @param {SiteSum[]} peers What the shares are of.
	 */
	fill(id, sums, peers, limit = TABLES[id].rows) {
		const { compares } = this.model.data;
		const { title, whole, none } = TABLES[id];

		if (!sums.length) {
			byId(id).replaceChildren(none && make('p', 'empty', none));
			return;
		}

		const wholeUs = peers.reduce((us, sum) => us + sum.us, 0);
		const longest = peers.some(sum => sum.longestUs);
		const headings = compares
			? ['Before', 'After', 'Change']
			: [longest ? 'Longest' : '', 'Time', whole];
		const more = make('button', 'link', counted(sums.length - limit, 'more row'));

		more.hidden = sums.length <= limit;
		more.addEventListener('click', () => this.fill(id, sums, peers, 3 * limit));
		byId(id).replaceChildren(
			make(
				'table',
				'',
				make('tr', '', ...[title, ...headings].map(text => make('th', '', text))),
				...sums
					.slice(0, limit)
					.map(sum =>
						make(
							'tr',
							'',
							this.nameCell(sum.site),
							...(compares
								? changeCells(sum)
								: shareCells(sum, wholeUs)),
						),
					),
			),
			more,
		);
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

		button.title = `${labels[where]} ${button.lastChild?.textContent}`;
		button.addEventListener('click', () => this.find(labels[where || wait]));
		return make('td', '', button);
	}
}

/** @param {SiteSum} sum */
function rank({ us, beforeUs }) {
	return Math.abs(us - beforeUs);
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
