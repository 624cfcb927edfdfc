// SPDX-License-Identifier: GPL-3.0-or-later
// The list of threads, ordered by running and then by waiting time, each with its lane.
// Only the rows that are scrolled to exist.

import { BEFORE, RUNNING, TIMES, CATEGORIES, byId, totalUs } from './data.js';
import { bar, colourOf, make, oncePerFrame, prepareCanvas, setPressed } from './dom.js';
import { duration, signedDuration } from './figures.js';
import { Filter } from './filters.js';
import { LEVELS } from './spans.js';
import { changeColour } from './tiles.js';

/**
 * One thread, or all those whose names differ only in a number.
 * @typedef {object} ThreadRow
 * @property {string} name
 * @property {string} detail
 * @property {number[]} threads
 * @property {number[]} times Under the filters.
 * @property {ThreadRow[]} children
 * @property {boolean} [open]
 * @property {boolean} [nested]
 */

const THREAD_ROW_PX = 24;
const LANE_PX = 16;
const MARK_PX = 4;
const NAME_MARGIN_CH = 4;
/** A lane's level below this is a rounding error. */
const ROUNDING = 1e-7;
const NATURAL = new Intl.Collator('en', { numeric: true });

/**
 * The members of a view that leave the lanes as they are.
 * @type {(keyof import('./view.js').View)[]}
 */
const NOT_IN_LANES = ['range', 'threads', 'zoom'];

/**
 * Compares times only to the digits that are shown, so that equal figures come in the order of their names.
 * @param {ThreadRow[]} rows
 * @param {boolean} compares If so, the largest change comes first.
 */
function busiestFirst(rows, compares) {
	const keyed = rows.map(row => {
		const [us, runningUs] = [totalUs(row.times), row.times[RUNNING]];
		const keys = compares ? [Math.abs(us - row.times[BEFORE]), 0] : [runningUs, us - runningUs];

		return { row, keys: keys.map(key => Number(key.toPrecision(3))) };
	});

	keyed.sort((a, b) => b.keys[0] - a.keys[0] || b.keys[1] - a.keys[1]);
	return keyed.map(({ row }) => row);
}

/**
 * @param {ThreadRow} a
 * @param {ThreadRow} b
 */
function byName(a, b) {
	return NATURAL.compare(a.name, b.name) || NATURAL.compare(a.detail, b.detail);
}

/**
 * @param {string} pattern
 * @param {ThreadRow[]} children
 * @param {boolean} compares If so, the children come from two runs, and only their sum means anything.
 * @returns {ThreadRow}
 */
function poolOf(pattern, children, compares) {
	if (children.length === 1 && !compares) return children[0];
	return {
		name: children.every(({ name }) => name === children[0].name) ? children[0].name : pattern,
		detail: compares ? '' : `×${children.length.toLocaleString('en-US')}`,
		threads: children.flatMap(({ threads }) => threads),
		times: [],
		children: compares ? [] : children.map(child => ({ ...child, nested: true })),
	};
}

/** @param {import('./data.js').Data} data */
function poolThreads({ labels, threads, compares }) {
	const manyProcesses = !compares && threads.some(({ pid }) => pid !== threads[0].pid);
	/** @type {Map<string, ThreadRow[]>} */
	const pools = new Map();
	const rows = threads.map(({ name, process, tid }, thread) => ({
		name:
			manyProcesses && process && process !== name
				? `${labels[process]} / ${labels[name]}`
				: labels[name] || 'unnamed',
		detail: tid ? String(tid) : '',
		threads: [thread],
		times: [],
		children: [],
	}));

	for (const row of rows) {
		const pattern = row.name.replace(/\d+/g, '*');

		if (!pools.get(pattern)?.push(row)) pools.set(pattern, [row]);
	}
	return Array.from(pools, ([pattern, children]) => poolOf(pattern, children, compares)).sort(byName);
}

export class Threads {
	/**
	 * @param {import('./data.js').Data} data
	 * @param {import('./ruler.js').Ruler | undefined} ruler Undefined if there is no timeline.
	 * @param {import('./view.js').ChangeView} change
	 */
	constructor(data, ruler, change) {
		this.data = data;
		this.ruler = ruler;
		this.change = change;
		/** @type {Set<number>} */
		this.chosen = new Set();
		/** @type {import('./filters.js').Filters | undefined} */
		this.filters = undefined;
		/** A finding, a stall or a row is selected, whose time must show however short it is. */
		this.marking = false;
		this.pools = poolThreads(data);
		this.rows = this.pools;
		/** The time that fills a bar, where there are no lanes. */
		this.mostUs = 0;
		/** @type {Map<ThreadRow, HTMLElement>} */
		this.drawn = new Map();
		/** @type {Map<ThreadRow, HTMLElement>} The lanes of the rows that are drawn. */
		this.lanes = new Map();

		const columns = this.pools
			.flatMap(pool => [pool, ...pool.children])
			.reduce((most, { name, detail }) => Math.max(most, name.length + detail.length), 0);

		byId('threads').style.setProperty('--name-width', `${columns + NAME_MARGIN_CH}ch`);
		byId('threads').addEventListener(
			'scroll',
			oncePerFrame(() => this.scroll()),
		);
	}

	/**
	 * @param {import('./view.js').View} view
	 * @param {import('./filters.js').Filters} filters
	 * @param {(keyof import('./view.js').View)[]} changed
	 */
	show(view, filters, changed) {
		this.chosen = new Set(view.threads);
		this.filters = filters;
		this.marking = (view.finding ?? view.stall ?? view.row) !== null;
		if (changed.join() === 'threads') {
			this.markChosen();
			return;
		}
		if (!changed.every(name => NOT_IN_LANES.includes(name))) this.lanes.clear();
		this.addUp(filters);
		// A lane must not move from under the pointer.
		if (!this.ruler?.dragging) this.sort();
		this.draw();
	}

	/** @param {import('./filters.js').Filters} filters */
	addUp(filters) {
		const { stacks, threads } = this.data;
		const sums = new Float64Array(threads.length * TIMES);

		stacks.thread.forEach((thread, stack) => {
			sums[thread * TIMES + stacks.category[stack]] += filters.usOf(stack, Filter.THREAD);
		});
		for (const row of this.pools.flatMap(pool => [pool, ...pool.children])) {
			row.times = Array(TIMES).fill(0);
			for (const thread of row.threads)
				for (let i = 0; i < TIMES; i++) row.times[i] += sums[thread * TIMES + i];
		}
		this.mostUs = this.pools.reduce(
			(us, { times }) => Math.max(us, totalUs(times), times[BEFORE]),
			0,
		);
	}

	sort() {
		const { compares } = this.data;

		this.rows = busiestFirst(this.pools, compares).flatMap(row =>
			row.open ? [row, ...busiestFirst(row.children, compares)] : [row],
		);
	}

	/**
	 * Chooses the threads, or unchooses them if they are already the choice.
	 * @param {number[]} threads
	 * @param {boolean} keepOthers
	 */
	choose(threads, keepOthers) {
		const again =
			threads.every(thread => this.chosen.has(thread)) &&
			(keepOthers || this.chosen.size === threads.length);
		const chosen = new Set(keepOthers ? this.chosen : []);

		for (const thread of threads) chosen[again ? 'delete' : 'add'](thread);
		this.change({ threads: [...chosen] });
	}

	markChosen() {
		for (const [row, element] of this.drawn) {
			const chosen = row.threads.some(thread => this.chosen.has(thread));

			element.classList.toggle('off', this.chosen.size > 0 && !chosen);
			setPressed(element.children[1], chosen);
		}
	}

	/** @param {ThreadRow} pool */
	toggle(pool) {
		pool.open = !pool.open;
		pool.children.sort(byName);
		this.sort();
		this.draw();
		this.drawn.get(pool)?.querySelector('button')?.focus();
	}

	draw() {
		this.drawn.clear();
		byId('thread-rows').replaceChildren();
		byId('thread-rows').style.height = `${this.rows.length * THREAD_ROW_PX}px`;
		this.scroll();
	}

	scroll() {
		const { scrollTop, clientHeight } = byId('threads');
		const first = Math.max(0, Math.floor(scrollTop / THREAD_ROW_PX) - 1);
		const shown = this.rows.slice(first, first + clientHeight / THREAD_ROW_PX + 3);

		for (const [row, element] of this.drawn)
			if (!shown.includes(row) && this.drawn.delete(row)) element.remove();
		for (const row of this.lanes.keys()) if (!shown.includes(row)) this.lanes.delete(row);
		shown.forEach((row, i) => {
			if (!this.drawn.has(row))
				this.drawn.set(
					row,
					byId('thread-rows').appendChild(this.makeRow(row, first + i)),
				);
		});
		this.markChosen();
	}

	/**
	 * @param {ThreadRow} row
	 * @param {number} index
	 */
	makeRow(row, index) {
		const opener = make('button', 'opener');
		const { times } = row;
		const name = make(
			'button',
			'name',
			make('span', '', row.name),
			make('small', 'muted', row.detail),
		);
		const figures = this.data.compares
			? ['', signedDuration(totalUs(times) - times[BEFORE])]
			: [duration(times[RUNNING]), duration(totalUs(times) - times[RUNNING])];
		const lane = this.lanes.get(row) ?? this.makeLane(row);
		const element = make(
			'div',
			row.nested ? 'thread nested' : 'thread',
			opener,
			name,
			make('div', 'lane', lane),
			...figures.map(figure => make('span', 'figure', figure)),
		);

		this.lanes.set(row, lane);
		opener.disabled = !row.children.length;
		opener.setAttribute('aria-label', 'Each thread');
		opener.setAttribute('aria-expanded', String(row.open === true));
		opener.addEventListener('click', () => this.toggle(row));
		name.title = `${row.name} ${row.detail}`;
		name.addEventListener('click', event =>
			this.choose(row.threads, event.ctrlKey || event.metaKey || event.shiftKey),
		);
		element.style.top = `${index * THREAD_ROW_PX}px`;
		return element;
	}

	/** @param {ThreadRow} row */
	makeLane({ threads, times }) {
		const afterUs = totalUs(times);
		const beforeUs = times[BEFORE];
		const keeps = (/** @type {number} */ stack) =>
			this.filters?.keeps(stack, Filter.THREAD) ?? true;

		if (this.ruler)
			return paintLane(this.ruler.columns(threads, keeps), this.marking ? MARK_PX : 0);
		if (!this.data.compares)
			return bar(
				CATEGORIES.map((colour, category) => [colour, times[category]]),
				this.mostUs,
			);
		return bar(
			[
				['same', Math.min(beforeUs, afterUs)],
				[changeColour(beforeUs, afterUs), Math.abs(afterUs - beforeUs)],
			],
			this.mostUs,
		);
	}
}

/**
 * Stacks each column's categories, running at the bottom.  The fullest column would fill the lane if no
 * time were left out.
 * @param {Float64Array} levels
 * @param {number} leastPx The height of any time at all.
 */
function paintLane(levels, leastPx) {
	const canvas = make('canvas', '');
	const count = levels.length / LEVELS;
	const heights = new Float64Array(count);
	const context = prepareCanvas(canvas, count, LANE_PX);
	let most = 1;

	for (let x = 0; x < count; x++)
		most = Math.max(
			most,
			levels.subarray(x * LEVELS, (x + 1) * LEVELS).reduce((a, b) => a + b),
		);
	// Parts that share a pixel add up, and leave no seam.
	context.globalCompositeOperation = 'lighter';
	CATEGORIES.forEach((colour, category) => {
		context.fillStyle = colourOf(colour);
		for (let x = 0; x < count; x++) {
			const level = levels[x * LEVELS + category];
			const px = Math.max((LANE_PX * level) / most, level > ROUNDING ? leastPx : 0);

			heights[x] += px;
			if (px > 0.01) context.fillRect(x, LANE_PX - heights[x], 1, px);
		}
	});
	return canvas;
}
