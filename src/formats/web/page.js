// SPDX-License-Identifier: GPL-3.0-or-later
// The page: its filters, and the wiring between its parts.

import { BEFORE, TONES, byId, readData, totalUs } from './data.js';
import { bar, make, onNewColours, oncePerFrame, setPressed, swatch } from './dom.js';
import { duration, percent, signedDuration } from './figures.js';
import { Flame } from './flame.js';
import { Model } from './model.js';
import { Ruler } from './ruler.js';
import { Spans } from './spans.js';
import { Tables } from './tables.js';
import { Threads } from './threads.js';
import { MEASURES, describe, describeMatches } from './tiles.js';

class Page {
	/** @param {import('./data.js').Data} data */
	constructor(data) {
		this.model = new Model(data);
		this.shownTones = TONES.map(() => true);
		this.inverted = false;
		this.onlyMatches = false;
		this.input = /** @type {HTMLInputElement} */ (byId('search'));
		this.filterSoon = oncePerFrame(() => this.filter());

		document.body.classList.toggle('compares', data.compares);
		this.spans = data.timeline && new Spans(data, data.timeline);
		this.ruler = this.spans && new Ruler(this.spans, this.filterSoon, () => this.drawLanes());
		this.threads = new Threads(data, this.ruler, this.filterSoon);
		this.flame = new Flame(this.model);
		this.tables = new Tables(this.model, label => this.find(label));
		this.keys = TONES.map((_, tone) => this.makeKey(tone));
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
		byId('invert').addEventListener('click', () => {
			setPressed(byId('invert'), (this.inverted = !this.inverted));
			this.flame.focus = this.flame.root;
			this.filterSoon();
		});
		byId('only-matches').addEventListener('click', () => {
			setPressed(byId('only-matches'), (this.onlyMatches = !this.onlyMatches));
			this.filterSoon();
		});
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
			byId('invert').click();
		}
	}

	reset() {
		this.shownTones.fill(true);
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

	/** @param {number} tone */
	makeKey(tone) {
		const key = make('button', 'key');

		key.id = `key-${TONES[tone]}`;
		key.title = 'Click to hide or show this time. Double-click to show nothing else.';
		key.addEventListener('click', () => {
			this.shownTones[tone] = !this.shownTones[tone];
			this.filterSoon();
		});
		key.addEventListener('dblclick', () => {
			this.shownTones = TONES.map((_, other) => other === tone);
			this.filterSoon();
		});
		key.append(
			make('span', 'muted', swatch(TONES[tone]), this.model.data.toneNames[tone]),
			make('span', '', make('b', ''), make('small', 'muted')),
		);
		return key;
	}

	filter() {
		const {
			model,
			shownTones,
			threads: { chosen },
		} = this;
		const { stacks } = model.data;
		const us = this.ruler?.range && this.spans ? this.spans.within(this.ruler.range) : stacks.us;
		const after = TONES.map(() => 0);
		const before = TONES.map(() => 0);
		const onlyMatches = this.onlyMatches && model.searching;

		model.weigh(stack => {
			const tone = model.tone(stack);

			if (chosen.size && !chosen.has(stacks.thread[stack])) return 0;
			(stacks.tone[stack] === BEFORE ? before : after)[tone] += us[stack];
			return shownTones[tone] && (!onlyMatches || model.matchingStacks[stack])
				? us[stack]
				: 0;
		});
		this.drawKeys(before, after);
		this.flame.show(this.inverted ? model.callers() : model.callees());
		this.tables.draw(!this.ruler?.range);
		byId('matched').textContent = describeMatches(
			model,
			totalUs(after.map((t, i) => (shownTones[i] ? t : 0))),
		);
		byId('only-matches').hidden = !model.searching;
	}

	/**
	 * The keys go on showing the time that they hide.
	 * @param {number[]} before
	 * @param {number[]} after
	 */
	drawKeys(before, after) {
		const { compares } = this.model.data;
		const us = totalUs(after);

		this.keys.forEach((key, tone) => {
			const [figure, note] = key.children[1].children;

			setPressed(key, this.shownTones[tone]);
			key.classList.toggle('none', !before[tone] && !after[tone]);
			figure.textContent = compares
				? signedDuration(after[tone] - before[tone])
				: duration(after[tone]);
			note.textContent = compares
				? `${duration(before[tone])} → ${duration(after[tone])}`
				: percent(after[tone], us);
		});
		byId('total').textContent = compares
			? describe(this.model, { us, beforeUs: totalUs(before) }, us)
			: duration(us);
		byId('total').dataset.us = String(us);
		byId('split').replaceChildren(
			bar(
				TONES.map((colour, tone) => [
					this.shownTones[tone] ? colour : `${colour} off`,
					after[tone],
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
