// SPDX-License-Identifier: GPL-3.0-or-later
// The list of stalls, longest first.

import { byId } from './data.js';
import { make, makeTable } from './dom.js';
import { counted, duration, moment } from './figures.js';
import { Filter } from './filters.js';
import { describeWait, nameCell } from './tables.js';

const STALL_ROWS = 8;

export class Stalls {
	/**
	 * @param {import('./data.js').Data} data
	 * @param {(stall: number) => void} select
	 */
	constructor(data, select) {
		this.data = data;
		this.select = select;
		this.limit = STALL_ROWS;
	}

	/**
	 * Lists the stalls that the filters keep and that reach into the range.
	 * @param {import('./view.js').View} view
	 * @param {import('./filters.js').Filters} filters
	 */
	show(view, filters) {
		const { stalls } = this.data;
		const within = view.stall === null ? filters.range : view.range;
		const kept = [...stalls.keys()].filter(index => {
			const { stack, range } = stalls[index];

			return (
				filters.keeps(stack, view.stall === null ? 0 : Filter.SUBJECT) &&
				(!within || (range.fromUs < within.toUs && within.fromUs < range.toUs))
			);
		});
		const rows = kept
			.slice(0, this.limit)
			.map(index => this.cellsOf(index, index === view.stall));
		const more = make('button', 'link', counted(kept.length - rows.length, 'more stall'));
		const none = stalls.length
			? `The filters hide ${counted(stalls.length, 'stall')}.`
			: 'No stall held up work.';

		more.hidden = kept.length === rows.length;
		more.addEventListener('click', () => {
			this.limit = Infinity;
			this.show(view, filters);
		});
		byId('stalls').replaceChildren(
			rows.length
				? makeTable(['Stalled in', 'Thread', 'Clock', 'Start', 'Length ▾'], rows)
				: make('p', 'empty', none),
			more,
		);
	}

	/**
	 * @param {number} index
	 * @param {boolean} chosen
	 */
	cellsOf(index, chosen) {
		const { data } = this;
		const { stack, range, clock, ongoing, name, caller } = data.stalls[index];
		const thread = data.threads[data.stacks.thread[stack]];
		const category = data.stacks.category[stack];
		const about = describeWait(data, [[stack, 1]]) || data.categoryNames[category];
		const length = duration(range.toUs - range.fromUs);

		return [
			nameCell({ category, name, caller, about }, chosen, () => this.select(index)),
			make(
				'td',
				'',
				data.labels[thread.name],
				make('small', 'muted', ` ${thread.tid || ''}`),
			),
			make('td', 'muted', clock),
			make('td', 'muted', moment(range.fromUs, 1e4)),
			make('td', '', ongoing ? `at least ${length}` : length),
		];
	}
}
