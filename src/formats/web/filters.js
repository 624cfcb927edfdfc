// SPDX-License-Identifier: GPL-3.0-or-later
// The time that a view keeps of each stack.
//
// Every figure follows every filter but its own: a hidden state's key still shows that state's time, so that
// the reader sees what a click on it would bring back.

import { CATEGORIES } from './data.js';

/** @typedef {import('./data.js').TimeRange} TimeRange */

/** The filters that can leave a stack out, as bits.  A view's subject is its finding or its stall. */
export const Filter = { SUBJECT: 1, THREAD: 2, STATE: 4, ROW: 8, SEARCH: 16 };

/**
 * The time that a view counts: its range, within that of its finding or stall.  Null for the whole run.
 * @param {import('./data.js').Data} data
 * @param {import('./view.js').View} view
 * @returns {TimeRange | null}
 */
export function rangeOf({ findings, stalls }, { finding, stall, range }) {
	const own = (stall === null ? findings[finding ?? -1] : stalls[stall])?.range;

	if (!own || !range) return own ?? range;

	const fromUs = Math.max(own.fromUs, range.fromUs);

	return { fromUs, toUs: Math.max(fromUs, Math.min(own.toUs, range.toUs)) };
}

/**
 * Whether a stack belongs to the view's finding or stall.
 * @param {import('./data.js').Data} data
 * @param {import('./view.js').View} view
 * @returns {(stack: number) => boolean}
 */
function subjectOf({ findings, stalls, stacks }, { finding, stall }) {
	if (stall !== null) {
		const { thread, tableRow } = stacks;
		const { stack: main, turn } = stalls[stall];

		return stack =>
			thread[stack] === thread[main] && (turn || tableRow[stack] === tableRow[main]);
	}
	if (finding === null) return () => true;

	const members = new Set(findings[finding].stacks);

	return stack => members.has(stack);
}

export class Filters {
	/**
	 * @param {import('./model.js').Model} model With the view's search applied.
	 * @param {import('./spans.js').Spans | undefined} spans
	 * @param {import('./view.js').View} view
	 */
	constructor(model, spans, view) {
		const { stacks } = model.data;
		const inSubject = subjectOf(model.data, view);
		const threads = new Set(view.threads);
		const hidden = CATEGORIES.map((_, category) => view.hide.includes(category));
		const onlyMatches = view.onlyMatches && model.searching;

		this.range = rangeOf(model.data, view);
		/** Each stack's time in the range. */
		this.us = this.range && spans ? spans.within(this.range) : stacks.us;
		/** For each stack, the filters that leave it out. */
		this.rejected = new Uint8Array(stacks.us.length).map(
			(_, stack) =>
				(inSubject(stack) ? 0 : Filter.SUBJECT) |
				(threads.size && !threads.has(stacks.thread[stack]) ? Filter.THREAD : 0) |
				(hidden[model.categories[stack]] ? Filter.STATE : 0) |
				(view.row !== null && stacks.tableRow[stack] !== view.row ? Filter.ROW : 0) |
				(onlyMatches && !model.matchingStacks[stack] ? Filter.SEARCH : 0),
		);
	}

	/**
	 * @param {number} stack
	 * @param {number} ignored The filters not to apply.
	 */
	keeps(stack, ignored = 0) {
		return !(this.rejected[stack] & ~ignored);
	}

	/**
	 * @param {number} stack
	 * @param {number} ignored The filters not to apply.
	 */
	usOf(stack, ignored = 0) {
		return this.keeps(stack, ignored) ? this.us[stack] : 0;
	}

	/** @param {number} ignored The filters not to apply. */
	totalUs(ignored = 0) {
		return this.rejected.reduce((us, _, stack) => us + this.usOf(stack, ignored), 0);
	}
}
