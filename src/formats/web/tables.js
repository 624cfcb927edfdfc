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

/** A row names each resource and each blocker that has this share of its time, up to MOST_TARGETS. */
const NOTABLE_SHARE = 0.05;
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
	const leastUs = NOTABLE_SHARE * wholeUs;
	const named = sorted.slice(0, MOST_TARGETS).filter(([, us], i) => !i || us >= leastUs);
	const rest = sorted.slice(named.length);
	const restUs = rest.reduce((sum, [, us]) => sum + us, 0);
	const texts = named.map(([text, us]) =>
		wholeUs - us < leastUs ? text : `${text} (${percent(us, wholeUs)})`,
	);

	return texts.join(', ') + (restUs >= leastUs ? ` and ${rest.length} more` : '');
}

/**
 * "futex on mutex journal_lock, behind flusher (80%)".  Empty for running time, and in a comparison.
 * @param {Data} data
 * @param {[stack: number, us: number][]} parts
 */
export function describeWait({ labels, stacks, targets }, parts) {
	/** @type {Map<string, number>[]} */
	const [waits, blockers] = [new Map(), new Map()];
	let wholeUs = 0;

	for (const [stack, us] of parts.filter(part => part[1])) {
		const { doing, blocker, inferred } = targets[stacks.target[stack]];
		const behind = blocker ? `${inferred ? 'probably ' : ''}behind ${labels[blocker]}` : '';

		waits.set(labels[doing], (waits.get(labels[doing]) ?? 0) + us);
		blockers.set(behind, (blockers.get(behind) ?? 0) + us);
		wholeUs += us;
	}
	return wholeUs
		? [waits, blockers]
				.map(times => listShares(times, wholeUs))
				.filter(Boolean)
				.join(', ')
		: '';
}

/**
 * The first cell of a row, which selects it.
 * @param {{category: number, name: string, caller: string, about: string}} row
 * @param {boolean} chosen
 * @param {() => void} select
 */
export function nameCell({ category, name, caller, about }, chosen, select) {
	const text = make('span', '', make('code', '', name || '[no stack]'));
	const button = make('button', 'row-name', swatch(CATEGORIES[category]), text);

	if (caller) text.append(make('span', 'muted', ' from '), make('code', '', caller));
	if (about) text.append(' ', make('span', 'muted', about));
	button.title = text.textContent ?? '';
	button.addEventListener('click', select);
	setPressed(button, chosen);
	return make('td', '', button);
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
			this.firstCell(sum, sum.index === view.row, filters),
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
	firstCell({ index, tableRow, stacks }, chosen, filters) {
		const { labels } = this.data;
		const { category, name, caller, wait } = tableRow;
		const waits = category === RUNNING ? [] : stacks;
		const about =
			describeWait(
				this.data,
				waits.map(stack => [stack, filters.usOf(stack, Filter.ROW)]),
			) || labels[wait];

		return nameCell({ category, name: labels[name], caller: labels[caller], about }, chosen, () =>
			this.select(chosen ? null : index),
		);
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
