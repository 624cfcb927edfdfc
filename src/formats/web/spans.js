// SPDX-License-Identifier: GPL-3.0-or-later
// When the time was spent: what falls in a range, and what a thread did in each column of its lane.

import { CATEGORIES } from './data.js';

/** @typedef {import('./data.js').TimeRange} TimeRange */

/** A lane has a level for each category, and then one for the time that the filters leave out. */
const LEFT_OUT = CATEGORIES.length;
export const LEVELS = LEFT_OUT + 1;

export class Spans {
	/**
	 * @param {import('./data.js').Data} data
	 * @param {import('./data.js').Timeline} timeline
	 */
	constructor(data, { stack, gapUs, lengthUs, extraUs }) {
		this.stacks = data.stacks;
		this.stack = stack;
		this.startUs = new Float64Array(stack.length);
		this.lengthUs = lengthUs;
		this.extraUs = extraUs;
		/** Each thread's first span, and the one after its last. */
		this.first = new Int32Array(data.threads.length);
		this.end = new Int32Array(data.threads.length);
		/** @type {TimeRange} */
		this.whole = { fromUs: Infinity, toUs: 0 };

		for (let span = 0, us = 0; span < stack.length; span++) {
			const thread = data.stacks.thread[stack[span]];

			this.startUs[span] = us += gapUs[span];
			this.whole.fromUs = Math.min(this.whole.fromUs, us);
			us += lengthUs[span];
			this.whole.toUs = Math.max(this.whole.toUs, us, this.whole.fromUs + 1);
			if (!this.end[thread]) this.first[thread] = span;
			this.end[thread] = span + 1;
		}
	}

	/**
	 * Each stack's time in a range.  A span that lies partly in it counts in proportion.
	 * @param {TimeRange} range
	 */
	within({ fromUs, toUs }) {
		const us = new Float64Array(this.stacks.us.length);

		for (let span = 0; span < this.stack.length; span++) {
			const start = this.startUs[span];
			const length = this.lengthUs[span] || 1;
			const inside = Math.min(start + length, toUs) - Math.max(start, fromUs);

			if (inside > 0)
				us[this.stack[span]] += Math.round(
					((this.lengthUs[span] + this.extraUs[span]) * inside) / length,
				);
		}
		return us;
	}

	/**
	 * Cuts a range into columns, and counts the threads in each column and category.
	 * @param {number[]} threads
	 * @param {TimeRange} range
	 * @param {number} count
	 * @param {(stack: number) => boolean} keeps
	 */
	columns(threads, { fromUs, toUs }, count, keeps) {
		const perUs = count / (toUs - fromUs);
		const levels = new Float64Array((count + 2) * LEVELS);

		// A span adds two entries to a difference array, so its length does not affect the cost.
		const step = (
			/** @type {number} */ us,
			/** @type {number} */ category,
			/** @type {number} */ height,
		) => {
			const x = Math.min(Math.max((us - fromUs) * perUs, 0), count);
			const column = Math.floor(x);

			levels[column * LEVELS + category] += height * (1 - (x - column));
			levels[(column + 1) * LEVELS + category] += height * (x - column);
		};

		for (const thread of threads) {
			for (let span = this.first[thread]; span < this.end[thread]; span++) {
				const length = this.lengthUs[span] || 1;
				const stack = this.stack[span];
				const category = keeps(stack) ? this.stacks.category[stack] : LEFT_OUT;
				const height = 1 + this.extraUs[span] / length;

				step(this.startUs[span], category, height);
				step(this.startUs[span] + length, category, -height);
			}
		}
		for (let i = LEVELS; i < levels.length; i++) levels[i] += levels[i - LEVELS];
		return levels.subarray(0, count * LEVELS);
	}
}
