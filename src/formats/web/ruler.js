// SPDX-License-Identifier: GPL-3.0-or-later
// The timeline's axis, the part of the run that the lanes show, and the range that is dragged out on them.

import { byId } from './data.js';
import { make } from './dom.js';
import { duration } from './figures.js';

/** @typedef {import('./spans.js').TimeRange} TimeRange */

const MARK_APART_PX = 80;
const DRAG_LEAST_PX = 3;

/**
 * The least round number of microseconds that is at least `us`.
 * @param {number} us
 */
function roundStep(us) {
	const power = 10 ** Math.floor(Math.log10(Math.max(us, 1)));
	const clockSteps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600].map(seconds => seconds * 1e6);

	return (
		(us > 1e7 ? clockSteps : [power, 2 * power, 5 * power, 10 * power]).find(
			step => step >= us,
		) ?? Math.ceil(us / 3.6e9) * 3.6e9
	);
}

/**
 * A time since the start of the run, with the digits that tell it from one `stepUs` later.
 * @param {number} us
 * @param {number} stepUs
 */
function moment(us, stepUs) {
	const decimals = Math.max(0, 6 - Math.floor(Math.log10(Math.max(stepUs, 1))));

	return stepUs > 1e7 ? duration(us) : `${(us / 1e6).toFixed(decimals)} s`;
}

export class Ruler {
	/**
	 * @param {import('./spans.js').Spans} spans
	 * @param {() => void} changed Is called when the selected range has changed.
	 * @param {() => void} moved Is called when the lanes must show another part of the run.
	 */
	constructor(spans, changed, moved) {
		this.spans = spans;
		this.changed = changed;
		this.moved = moved;
		this.view = spans.whole;
		/** @type {TimeRange | null} */
		this.range = null;
		this.axis = byId('axis');

		byId('timeline').classList.add('timed');
		byId('timeline').addEventListener('pointerdown', event => this.drag(event));
		byId('widen').addEventListener('click', () => this.setView(this.range ?? this.view));
		byId('all-time').addEventListener('click', () => this.clear());
	}

	/** @param {number[]} threads */
	columns(threads) {
		return this.spans.columns(threads, this.view, Math.max(1, this.axis.clientWidth));
	}

	clear() {
		this.select(null);
		this.setView(this.spans.whole);
	}

	/** @param {TimeRange} view */
	setView(view) {
		this.view = view;
		this.moved();
	}

	/** @param {TimeRange | null} range */
	select(range) {
		this.range = range;
		this.drawRange();
		this.changed();
	}

	/** @param {number} clientX */
	timeAt(clientX) {
		const { left, width } = this.axis.getBoundingClientRect();
		const { fromUs, toUs } = this.view;

		return Math.round(
			fromUs + (toUs - fromUs) * Math.min(Math.max((clientX - left) / width, 0), 1),
		);
	}

	/**
	 * A click without a drag selects all that the lanes show.
	 * @param {PointerEvent} down
	 */
	drag(down) {
		if (down.button || !(down.target instanceof Element) || !down.target.closest('.lane')) return;

		const ended = new AbortController();
		const { signal } = ended;
		const startUs = this.timeAt(down.clientX);
		const follow = (/** @type {PointerEvent} */ { clientX }) => {
			const us = this.timeAt(clientX);

			if (Math.abs(clientX - down.clientX) >= DRAG_LEAST_PX && us !== startUs)
				this.select({ fromUs: Math.min(startUs, us), toUs: Math.max(startUs, us) });
			else this.select(this.view === this.spans.whole ? null : this.view);
		};

		follow(down);
		window.addEventListener('pointermove', follow, { signal });
		window.addEventListener('pointerup', () => ended.abort(), { signal });
		window.addEventListener('pointercancel', () => ended.abort(), { signal });
	}

	/**
	 * Where a time lies on the axis, in percent.
	 * @param {number} us
	 */
	percentAt(us) {
		return (100 * (us - this.view.fromUs)) / (this.view.toUs - this.view.fromUs);
	}

	draw() {
		const { fromUs, toUs } = this.view;
		const usPerPx = (toUs - fromUs) / Math.max(1, this.axis.clientWidth);
		const stepUs = roundStep(usPerPx * MARK_APART_PX);
		const marks = [];

		for (let us = Math.ceil(fromUs / stepUs) * stepUs; us < toUs; us += stepUs) {
			const mark = make(
				'span',
				'',
				toUs - us > (usPerPx * MARK_APART_PX) / 2 ? moment(us, stepUs) : '',
			);

			mark.style.left = `${this.percentAt(us)}%`;
			marks.push(mark);
		}
		this.axis.replaceChildren(...marks);
		this.drawRange();
	}

	drawRange() {
		const { range } = this;
		const shade = byId('range');

		byId('all-time').hidden = !range;
		byId('widen').hidden = shade.hidden = !range || range === this.view;
		if (!range) return;

		const { fromUs, toUs } = range;
		const stepUs = Math.min((toUs - fromUs) / 20, 1e6);
		const pxPerPercent = this.axis.clientWidth / 100;

		shade.style.left = `${this.axis.offsetLeft + this.percentAt(fromUs) * pxPerPercent}px`;
		shade.style.width = `${(this.percentAt(toUs) - this.percentAt(fromUs)) * pxPerPercent}px`;
		byId('all-time').textContent = `${moment(fromUs, stepUs)} to ${moment(toUs, stepUs)}`;
	}
}
