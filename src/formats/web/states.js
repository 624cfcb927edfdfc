// SPDX-License-Identifier: GPL-3.0-or-later
// Time by state: a bar, and for each state a key that hides it.

import { BEFORE, CATEGORIES, byId, totalUs } from './data.js';
import { bar, make, setPressed, swatch } from './dom.js';
import { duration, percent, signedDuration } from './figures.js';
import { Filter } from './filters.js';
import { describe } from './tiles.js';

export class States {
	/**
	 * @param {import('./model.js').Model} model
	 * @param {import('./view.js').ChangeView} change
	 */
	constructor(model, change) {
		this.model = model;
		this.change = change;
		/** @type {number[]} */
		this.hide = [];
		this.keys = CATEGORIES.map((_, category) => this.makeKey(category));
		byId('keys').append(...this.keys);
	}

	/** @param {number} category */
	makeKey(category) {
		const name = this.model.data.categoryNames[category];
		const key = make(
			'button',
			'key',
			make('span', 'muted', swatch(CATEGORIES[category]), name),
			make('span', '', make('b', ''), make('small', 'muted')),
		);
		const except = (/** @type {number[]} */ list) => list.filter(other => other !== category);

		key.id = `key-${CATEGORIES[category]}`;
		key.title = 'Click to hide or show this time. Double-click to show nothing else.';
		key.addEventListener('click', () => {
			this.hide = this.hide.includes(category)
				? except(this.hide)
				: [...this.hide, category];
			this.change({ hide: this.hide }, key.id);
		});
		key.addEventListener('dblclick', () =>
			this.change({ hide: except([...CATEGORIES.keys()]) }, key.id),
		);
		return key;
	}

	/**
	 * @param {import('./view.js').View} view
	 * @param {import('./filters.js').Filters} filters
	 */
	show({ hide }, filters) {
		const { compares, stacks } = this.model.data;
		const before = CATEGORIES.map(() => 0);
		const after = CATEGORIES.map(() => 0);

		this.hide = hide;
		this.model.categories.forEach((category, stack) => {
			const times = stacks.category[stack] === BEFORE ? before : after;

			times[category] += filters.usOf(stack, Filter.STATE);
		});

		const us = totalUs(after);

		this.keys.forEach((key, category) => {
			const [figure, note] = key.children[1].children;

			setPressed(key, !hide.includes(category));
			key.classList.toggle('none', !before[category] && !after[category]);
			figure.textContent = compares
				? signedDuration(after[category] - before[category])
				: duration(after[category]);
			note.textContent = compares
				? `${duration(before[category])} → ${duration(after[category])}`
				: percent(after[category], us);
		});
		byId('total').textContent = compares
			? describe(this.model, { us, beforeUs: totalUs(before) }, us)
			: duration(us);
		byId('total').dataset.us = String(us);
		byId('split').replaceChildren(
			bar(
				CATEGORIES.map((colour, category) => [
					hide.includes(category) ? `${colour} off` : colour,
					after[category],
				]),
				us,
			),
		);
	}
}
