// SPDX-License-Identifier: GPL-3.0-or-later
// The page: its filters, and the wiring between its parts.

import { BEFORE, CATEGORIES, byId, readData, totalUs } from './data.js';
import { bar, make, onNewColours, oncePerFrame, setPressed, swatch } from './dom.js';
import { duration, percent, signedDuration } from './figures.js';
import { Flame } from './flame.js';
import { Model } from './model.js';
import { Ruler } from './ruler.js';
import { Spans } from './spans.js';
import { Tables } from './tables.js';
import { Threads } from './threads.js';
import { MEASURES, describe, describeMatches } from './tiles.js';

/** The ids of the toggle buttons. */
const SWITCHES = ['invert', 'merge', 'only-matches'];

class Page {
	/** @param {import('./data.js').Data} data */
	constructor(data) {
		this.model = new Model(data);
		this.shownCategories = CATEGORIES.map(() => true);
		/** @type {Set<string>} */
		this.switchedOn = new Set();
		this.input = /** @type {HTMLInputElement} */ (byId('search'));
		this.filterSoon = oncePerFrame(() => this.filter());

		document.body.classList.toggle('compares', data.compares);
		this.ruler =
			data.timeline &&
			new Ruler(new Spans(data, data.timeline), this.filterSoon, () => this.drawLanes());
		this.threads = new Threads(data, this.ruler, this.filterSoon);
		this.flame = new Flame(this.model);
		this.tables = new Tables(this.model, label => this.find(label));
		this.keys = CATEGORIES.map((_, category) => this.makeKey(category));
		byId('keys').append(...this.keys);
		this.listen();
		this.filter();
		this.drawLanes();
	}

	listen() {
		const redraw = oncePerFrame(() => {
			this.drawLanes();
			this.flame.draw();
		});

		this.input.addEventListener('input', () => this.search(this.input.value));
		for (const id of SWITCHES) byId(id).addEventListener('click', () => this.flip(id));
		for (const [name, measure] of Object.entries(MEASURES))
			byId(`width-${name}`).addEventListener('click', () => {
				for (const other of Object.keys(MEASURES))
					setPressed(byId(`width-${other}`), other === name);
				this.flame.measure = measure;
				this.flame.draw();
			});
		window.addEventListener('keydown', event => this.press(event));
		window.addEventListener('resize', redraw);
		onNewColours(redraw);
	}

	/** @param {string} id */
	flip(id) {
		if (!this.switchedOn.delete(id)) this.switchedOn.add(id);
		setPressed(byId(id), this.switchedOn.has(id));
		this.flame.focus = this.flame.root;
		this.filterSoon();
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.key === 'Escape') {
			this.reset();
		} else if (event.target === this.input || event.ctrlKey || event.metaKey || event.altKey) {
			return;
		} else if (event.key === '/') {
			event.preventDefault();
			this.input.select();
		} else if (event.key === 'i') {
			this.flip('invert');
		} else if (event.key === 'm') {
			this.flip('merge');
		}
	}

	reset() {
		this.shownCategories.fill(true);
		for (const id of this.switchedOn) this.flip(id);
		this.flame.focus = this.flame.root;
		this.threads.choose([], false);
		this.ruler?.clear();
		this.search((this.input.value = ''));
	}

	/** @param {string} query */
	search(query) {
		this.model.search(query);
		this.filterSoon();
	}

	/** @param {string} label */
	find(label) {
		this.search((this.input.value = label));
		this.flame.focus = this.flame.root;
		byId('graph').scrollIntoView({ block: 'nearest' });
	}

	/** @param {number} category */
	makeKey(category) {
		const key = make('button', 'key');

		key.id = `key-${CATEGORIES[category]}`;
		key.title = 'Click to hide or show this time. Double-click to show nothing else.';
		key.addEventListener('click', () => {
			this.shownCategories[category] = !this.shownCategories[category];
			this.filterSoon();
		});
		key.addEventListener('dblclick', () => {
			this.shownCategories = CATEGORIES.map((_, other) => other === category);
			this.filterSoon();
		});
		key.append(
			make(
				'span',
				'muted',
				swatch(CATEGORIES[category]),
				this.model.data.categoryNames[category],
			),
			make('span', '', make('b', ''), make('small', 'muted')),
		);
		return key;
	}

	/** Applies the filters, and returns each category's time as filtered by thread and range alone. */
	applyFilters() {
		const { model, shownCategories } = this;
		const { chosen } = this.threads;
		const { stacks } = model.data;
		const us = this.ruler?.range ? this.ruler.spans.within(this.ruler.range) : stacks.us;
		const onlyMatches = this.switchedOn.has('only-matches') && model.searching;
		const before = CATEGORIES.map(() => 0);
		const after = CATEGORIES.map(() => 0);

		model.applyFilters(stack => {
			const category = model.categories[stack];

			if (chosen.size && !chosen.has(stacks.thread[stack])) return 0;
			(stacks.category[stack] === BEFORE ? before : after)[category] += us[stack];
			if (onlyMatches && !model.matchingStacks[stack]) return 0;
			return shownCategories[category] ? us[stack] : 0;
		});
		return { before, after };
	}

	filter() {
		const { model, switchedOn } = this;
		const { before, after } = this.applyFilters();
		const searchedUs = totalUs(
			after.map((us, category) => (this.shownCategories[category] ? us : 0)),
		);
		const merged = switchedOn.has('merge');

		this.drawKeys(before, after);
		this.flame.show(switchedOn.has('invert') ? model.callers(merged) : model.callees(merged));
		this.tables.draw(!this.ruler?.range);
		byId('matched').textContent = describeMatches(model, searchedUs);
		byId('only-matches').hidden = !model.searching;
	}

	/**
	 * Draws the legend.  A hidden category's key still shows its time.
	 * @param {number[]} before
	 * @param {number[]} after
	 */
	drawKeys(before, after) {
		const { compares } = this.model.data;
		const us = totalUs(after);

		this.keys.forEach((key, category) => {
			const [figure, note] = key.children[1].children;

			setPressed(key, this.shownCategories[category]);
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
					this.shownCategories[category] ? colour : `${colour} off`,
					after[category],
				]),
				us,
			),
		);
	}

	drawLanes() {
		this.threads.draw();
		this.ruler?.draw();
	}
}

new Page(readData());
