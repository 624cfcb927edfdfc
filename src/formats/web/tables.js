// SPDX-License-Identifier: GPL-3.0-or-later
// The top waits and the top running functions, under the filters.

import { BEFORE, RUNNING, CATEGORIES, byId } from './data.js';
import { bar, make, makeTable, setPressed, swatch } from './dom.js';
import { counted, duration, percent, signedDuration } from './figures.js';
import { Filter } from './filters.js';
import { changeColour } from './tiles.js';

/** @typedef {import('./data.js').Data} Data */
/** @typedef {import('./data.js').TableRow} TableRow */

/**
 * @typedef {object} RowSum
 * @property {number} index
 * @property {TableRow} tableRow
 * @property {number[]} stacks
 * @property {number} us
 * @property {number} beforeUs
 * @property {number} longestUs
 */

/** Each table fills the element whose id is its key. */
const TABLES = {
	waits: { title: 'Wait', whole: 'Of waiting', rows: 8, content: 'waits that hold up work' },
	idle: { title: 'Waiting for work, or for a child', whole: 'Of waiting', rows: 4, content: '' },
	functions: { title: 'Function', whole: 'Of running', rows: 12, content: 'running time' },
};

/** A row names this many of its resources, and of the threads that it waits for. */
const MOST_TARGETS = 3;

/**
 * @param {TableRow} tableRow
 * @returns {keyof TABLES}
 */
function tableOf({ category, idle }) {
	return category === RUNNING ? 'functions' : idle ? 'idle' : 'waits';
}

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

/**
 * "a (70%), b (20%) and 3 more", or only "a" if that has nearly all the time.
 * @param {Map<string, number>} times
 * @param {number} wholeUs
 */
function listShares(times, wholeUs) {
	const sorted = [...times].filter(([text]) => text).sort((a, b) => b[1] - a[1]);
	const texts = sorted.slice(0, MOST_TARGETS).map(([text, us]) => {
		const share = Math.round((100 * us) / wholeUs);

		return share === 100 ? text : `${text} (${share || '<1'}%)`;
	});

	return (
		texts.join(', ') +
		(sorted.length > MOST_TARGETS ? ` and ${sorted.length - MOST_TARGETS} more` : '')
	);
}

/**
 * "on mutex journal_lock, behind flusher (80%)"
 * @param {Data} data
 * @param {[stack: number, us: number][]} parts
 */
export function describeTargets({ labels, stacks, targets }, parts) {
	/** @type {Map<string, number>[]} */
	const [resources, blockers] = [new Map(), new Map()];
	let wholeUs = 0;

	for (const [stack, us] of parts.filter(part => part[1])) {
		const { resource, blocker, inferred } = targets[stacks.target[stack]];
		const behind = blocker ? `${inferred ? 'probably ' : ''}behind ${labels[blocker]}` : '';

		resources.set(labels[resource], (resources.get(labels[resource]) ?? 0) + us);
		blockers.set(behind, (blockers.get(behind) ?? 0) + us);
		wholeUs += us;
	}

	const on = listShares(resources, wholeUs);

	return [on && `on ${on}`, listShares(blockers, wholeUs)].filter(Boolean).join(', ');
}

/**
 * @param {Data} data
 * @param {TableRow} tableRow
 */
function functionOf({ labels }, { name, caller }) {
	return (labels[name] || '[no stack]') + (caller ? ` in ${labels[caller]}` : '');
}

/**
 * @param {Data} data
 * @param {TableRow} tableRow
 */
export function rowTitle(data, tableRow) {
	return `${functionOf(data, tableRow)} ${data.labels[tableRow.wait]}`.trimEnd();
}

/**
 * @param {Data} data
 * @param {TableRow} tableRow
 * @param {string} targets
 * @param {boolean} chosen
 */
export function rowButton(data, tableRow, targets, chosen) {
	const about = `${data.labels[tableRow.wait]} ${targets}`.trim();
	const text = make('span', '', make('code', '', functionOf(data, tableRow)));
	const button = make('button', 'row-name', swatch(CATEGORIES[tableRow.category]), text);

	if (about) text.append(' ', make('span', 'muted', about));
	button.title = text.textContent ?? '';
	setPressed(button, chosen);
	return button;
}

export class Tables {
	/**
	 * @param {import('./model.js').Model} model
	 * @param {(row: number | null) => void} select
	 */
	constructor({ data }, select) {
		this.data = data;
		this.select = select;
		/** @type {RowSum[]} */
		this.sums = data.tableRows.map((tableRow, index) => ({
			index,
			tableRow,
			stacks: [],
			us: 0,
			beforeUs: 0,
			longestUs: 0,
		}));
		/** The time of each table with no filter. */
		this.unfilteredUs = { waits: 0, idle: 0, functions: 0 };
		this.limits = {
			waits: TABLES.waits.rows,
			idle: TABLES.idle.rows,
			functions: TABLES.functions.rows,
		};
		data.stacks.tableRow.forEach((index, stack) => {
			this.sums[index].stacks.push(stack);
			this.unfilteredUs[tableOf(data.tableRows[index])] += data.stacks.us[stack];
		});
	}

	/** @param {import('./filters.js').Filters} filters */
	addUp(filters) {
		const { category, longestUs } = this.data.stacks;

		for (const sum of this.sums) {
			sum.us = sum.beforeUs = sum.longestUs = 0;
			for (const stack of sum.stacks) {
				const us = filters.usOf(stack, Filter.ROW);

				sum[category[stack] === BEFORE ? 'beforeUs' : 'us'] += us;
				// The longest wait is known only for the whole run.
				if (us && !filters.range)
					sum.longestUs = Math.max(sum.longestUs, longestUs[stack]);
			}
		}
	}

	/**
	 * @param {import('./view.js').View} view
	 * @param {import('./filters.js').Filters} filters
	 */
	show(view, filters) {
		/** @type {Record<keyof TABLES, RowSum[]>} */
		const lists = { waits: [], idle: [], functions: [] };
		const sumUs = (/** @type {RowSum[]} */ sums) => sums.reduce((us, sum) => us + sum.us, 0);

		this.addUp(filters);
		for (const sum of this.sums)
			if (sum.us || sum.beforeUs) lists[tableOf(sum.tableRow)].push(sum);

		const waitingUs = sumUs(lists.waits) + sumUs(lists.idle);

		this.fill('functions', lists.functions, sumUs(lists.functions), view, filters);
		this.fill('waits', lists.waits, waitingUs, view, filters);
		this.fill('idle', lists.idle, waitingUs, view, filters);
	}

	/** @param {keyof TABLES} id */
	whyEmpty(id) {
		const { labels, filters } = this.data;
		const { content } = TABLES[id];

		if (this.unfilteredUs[id]) return `The filters hide all ${content}.`;
		return `This profile${filters ? `, which is ${labels[filters]},` : ''} has no ${content}.`;
	}

	/**
	 * @param {keyof TABLES} id
	 * @param {RowSum[]} sums
	 * @param {number} wholeUs What the shares are of.
	 * @param {import('./view.js').View} view
	 * @param {import('./filters.js').Filters} filters
	 */
	fill(id, sums, wholeUs, view, filters) {
		const { compares } = this.data;
		const { title, whole, content } = TABLES[id];

		if (!sums.length) {
			byId(id).replaceChildren(content && make('p', 'empty', this.whyEmpty(id)));
			return;
		}

		const shown = highest(sums, this.limits[id]);
		const longest = shown.some(sum => sum.longestUs) ? 'Longest' : '';
		const headings = compares
			? [title, 'Before', 'After', 'Change ▾']
			: [title, longest, 'Time ▾', whole];
		const rows = shown.map(sum => [
			this.nameCell(sum, sum.index === view.row, filters),
			...(compares ? changeCells(sum) : shareCells(sum, wholeUs)),
		]);
		const more = make('button', 'link', counted(sums.length - shown.length, 'more row'));

		more.hidden = sums.length === shown.length;
		more.addEventListener('click', () => {
			this.limits[id] *= 3;
			this.fill(id, sums, wholeUs, view, filters);
		});
		byId(id).replaceChildren(makeTable(headings, rows), more);
	}

	/**
	 * @param {RowSum} sum
	 * @param {boolean} chosen
	 * @param {import('./filters.js').Filters} filters
	 */
	nameCell({ index, tableRow, stacks }, chosen, filters) {
		const waits = tableRow.category === RUNNING ? [] : stacks;
		const targets = describeTargets(
			this.data,
			waits.map(stack => [stack, filters.usOf(stack, Filter.ROW)]),
		);
		const button = rowButton(this.data, tableRow, targets, chosen);

		button.addEventListener('click', () => this.select(chosen ? null : index));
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
