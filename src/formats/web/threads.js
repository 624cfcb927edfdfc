// SPDX-License-Identifier: GPL-3.0-or-later
// The list of threads, busiest first, each with its lane.  Only the rows that are scrolled to exist.

import { BEFORE, RUNNING, TIMES, CATEGORIES, byId, totalUs } from './data.js';
import { bar, colourOf, make, oncePerFrame, prepareCanvas, setPressed } from './dom.js';
import { counted, duration, signedDuration } from './figures.js';
import { changeColour } from './tiles.js';

/**
 * One thread, or all those whose names differ only in a number.
 * @typedef {object} ThreadRow
 * @property {string} name
 * @property {string} detail
 * @property {number[]} threads
 * @property {number[]} times
 * @property {ThreadRow[]} children
 * @property {boolean} [open]
 * @property {boolean} [nested]
 */

const THREAD_ROW_PX = 24;
const LANE_PX = 16;
const NATURAL = new Intl.Collator('en', { numeric: true });

/**
 * @param {ThreadRow} a
 * @param {ThreadRow} b
 */
function busiestFirst(a, b) {
	return (
		b.times[RUNNING] - a.times[RUNNING] ||
		NATURAL.compare(a.name, b.name) ||
		NATURAL.compare(a.detail, b.detail)
	);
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
		times: children[0].times.map((_, i) => children.reduce((us, { times }) => us + times[i], 0)),
		children: compares ? [] : children.map(child => ({ ...child, nested: true })),
	};
}

/** @param {import('./data.js').Data} data */
function poolThreads({ labels, threads, stacks, compares }) {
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
		times: Array(TIMES).fill(0),
		children: [],
	}));

	stacks.us.forEach((us, stack) => {
		rows[stacks.thread[stack]].times[stacks.category[stack]] += us;
	});
	for (const row of rows) {
		const pattern = row.name.replace(/\d+/g, '*');

		if (!pools.get(pattern)?.push(row)) pools.set(pattern, [row]);
	}
	return Array.from(pools, ([pattern, children]) => poolOf(pattern, children, compares)).sort(
		busiestFirst,
	);
}

export class Threads {
	/**
	 * @param {import('./data.js').Data} data
	 * @param {import('./ruler.js').Ruler | undefined} ruler Undefined if there is no timeline.
	 * @param {() => void} changed
	 */
	constructor(data, ruler, changed) {
		this.data = data;
		this.ruler = ruler;
		this.changed = changed;
		/** @type {Set<number>} The threads to keep; all of them if it is empty. */
		this.chosen = new Set();
		this.pools = poolThreads(data);
		this.rows = this.pools;
		this.mostUs = this.pools.reduce(
			(us, { times }) => Math.max(us, totalUs(times), times[BEFORE]),
			0,
		);
		/** @type {Map<ThreadRow, HTMLElement>} */
		this.drawn = new Map();
		byId('threads').addEventListener(
			'scroll',
			oncePerFrame(() => this.scroll()),
		);
		byId('all-threads').addEventListener('click', () => this.choose([], false));
	}

	/**
	 * Chooses the threads, or unchooses them if they are already the choice.
	 * @param {number[]} threads
	 * @param {boolean} keepOthers
	 */
	choose(threads, keepOthers) {
		const { chosen } = this;
		const again =
			threads.every(thread => chosen.has(thread)) &&
			(keepOthers || chosen.size === threads.length);

		if (!keepOthers) chosen.clear();
		for (const thread of threads) chosen[again ? 'delete' : 'add'](thread);
		byId('all-threads').hidden = !chosen.size;
		byId('all-threads').textContent = this.data.compares
			? 'Some threads'
			: counted(chosen.size, 'thread');
		this.markChosen();
		this.changed();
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
		pool.children.sort(busiestFirst);
		this.rows = this.pools.flatMap(row => (row.open ? [row, ...row.children] : [row]));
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
		const figure = this.data.compares
			? signedDuration(totalUs(times) - times[BEFORE])
			: duration(times[RUNNING]);
		const element = make(
			'div',
			row.nested ? 'thread nested' : 'thread',
			opener,
			name,
			make('div', 'lane', this.makeLane(row)),
			make('span', 'figure', figure),
		);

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

		if (this.ruler) return paintLane(this.ruler.columns(threads));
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
 * Stacks each column's categories, running at the bottom.  The fullest column fills the lane.
 * @param {Float64Array} levels
 */
function paintLane(levels) {
	const canvas = make('canvas', '');
	const count = levels.length / BEFORE;
	const heights = new Float64Array(count);
	const context = prepareCanvas(canvas, count, LANE_PX);
	let most = 1;

	for (let x = 0; x < count; x++) most = Math.max(most, totalUs(levels.subarray(x * BEFORE)));
	// Parts that share a pixel add up, and leave no seam.
	context.globalCompositeOperation = 'lighter';
	CATEGORIES.forEach((colour, category) => {
		context.fillStyle = colourOf(colour);
		for (let x = 0; x < count; x++) {
			const px = (LANE_PX * levels[x * BEFORE + category]) / most;

			heights[x] += px;
			if (px > 0.01) context.fillRect(x, LANE_PX - heights[x], 1, px);
		}
	});
	return canvas;
}
