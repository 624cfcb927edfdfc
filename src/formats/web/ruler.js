// SPDX-License-Identifier: GPL-3.0-or-later
// The timeline's axis, the part of the run that the lanes show, and the range that is dragged out or typed.

import { byId } from './data.js';
import { make } from './dom.js';
import { decimalsFor, moment } from './figures.js';

/** @typedef {import('./data.js').TimeRange} TimeRange */

const MARK_APART_PX = 80;
const DRAG_LEAST_PX = 3;

/** The lanes close in on a stall until they span at most this many times its length. */
const MOST_AXIS_LENGTHS = 41;

/** An arrow key moves an end of the range by about this share of the axis. */
const KEY_STEP_SHARE = 0.005;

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

export class Ruler {
	/**
	 * @param {import('./spans.js').Spans} spans
	 * @param {import('./view.js').ChangeView} change
	 */
	constructor(spans, change) {
		this.spans = spans;
		this.change = change;
		/** The time that the lanes span. */
		this.visible = spans.whole;
		/** @type {TimeRange | null} */
		this.range = null;
		this.dragging = false;
		this.axis = byId('axis');
		this.fields = ['from', 'to'].map(id => /** @type {HTMLInputElement} */ (byId(id)));

		byId('timeline').addEventListener('pointerdown', event => this.drag(event));
		byId('widen').addEventListener('click', () => change({ axis: this.range }));
		byId('whole-run').addEventListener('click', () => change({ axis: null }));
		for (const field of this.fields) {
			field.addEventListener('input', () => this.readFields());
			field.addEventListener('blur', () => this.fillFields());
		}
	}

	/**
	 * @param {number[]} threads
	 * @param {(stack: number) => boolean} keeps
	 */
	columns(threads, keeps) {
		return this.spans.columns(threads, this.visible, Math.max(1, this.axis.clientWidth), keeps);
	}

	/**
	 * An axis on which a range is wide enough to see.  Null if the whole run will do.
	 * @param {TimeRange} range
	 */
	axisAround({ fromUs, toUs }) {
		const { whole } = this.spans;
		const marginUs = ((MOST_AXIS_LENGTHS - 1) / 2) * (toUs - fromUs);

		if (MOST_AXIS_LENGTHS * (toUs - fromUs) >= whole.toUs - whole.fromUs) return null;
		return {
			fromUs: Math.max(fromUs - marginUs, whole.fromUs),
			toUs: Math.min(toUs + marginUs, whole.toUs),
		};
	}

	/** An empty field stands for that end of the run. */
	readFields() {
		const { whole } = this.spans;
		const [from, to] = this.fields.map(field => Math.round(1e6 * field.valueAsNumber));
		const fromUs = Math.max(from || 0, 0);
		const toUs = Number.isNaN(to) ? whole.toUs : Math.min(to, whole.toUs);
		const all = fromUs <= whole.fromUs && toUs === whole.toUs;

		if (fromUs < toUs) this.change({ range: all ? null : { fromUs, toUs } }, 'range');
	}

	fillFields() {
		const { fromUs, toUs } = this.range ?? this.spans.whole;
		const decimals = decimalsFor(KEY_STEP_SHARE * (this.visible.toUs - this.visible.fromUs));
		const perUs = 10 ** (decimals - 6);
		const steps = [Math.floor(fromUs * perUs + 1e-6), Math.ceil(toUs * perUs - 1e-6)];

		this.fields.forEach((field, i) => {
			field.step = (10 ** -decimals).toFixed(decimals);
			if (field !== document.activeElement)
				field.value = (steps[i] / 10 ** decimals).toFixed(decimals);
		});
	}

	/** @param {number} clientX */
	timeAt(clientX) {
		const { left, width } = this.axis.getBoundingClientRect();
		const { fromUs, toUs } = this.visible;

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
		/** @type {TimeRange | null} */
		let range = null;
		const follow = (/** @type {PointerEvent} */ { clientX }) => {
			const us = this.timeAt(clientX);

			if (Math.abs(clientX - down.clientX) >= DRAG_LEAST_PX && us !== startUs)
				range = { fromUs: Math.min(startUs, us), toUs: Math.max(startUs, us) };
			else range = this.visible === this.spans.whole ? null : this.visible;
			this.change({ range });
		};
		const finish = () => {
			ended.abort();
			this.dragging = false;
			this.change({ range: range && { ...range } });
		};

		this.dragging = true;
		for (const field of this.fields) field.blur();
		follow(down);
		window.addEventListener('pointermove', follow, { signal });
		window.addEventListener('pointerup', finish, { signal });
		window.addEventListener('pointercancel', finish, { signal });
	}

	/**
	 * Where a time lies on the axis, in percent.
	 * @param {number} us
	 */
	percentAt(us) {
		return (100 * (us - this.visible.fromUs)) / (this.visible.toUs - this.visible.fromUs);
	}

	/**
	 * @param {import('./view.js').View} view
	 * @param {TimeRange | null} range The time that is counted.
	 */
	show(view, range) {
		this.visible = view.axis ?? this.spans.whole;
		this.range = range;
		byId('whole-run').hidden = !view.axis;
		this.drawAxis();
		this.drawRange();
		this.fillFields();
	}

	drawAxis() {
		const { fromUs, toUs } = this.visible;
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
	}

	drawRange() {
		const { range, axis } = this;
		const shade = byId('range');
		const [left, right] = [range?.fromUs ?? 0, range?.toUs ?? 0].map(
			us => (axis.clientWidth * Math.min(Math.max(this.percentAt(us), 0), 100)) / 100,
		);
		const fills = range?.fromUs === this.visible.fromUs && range.toUs === this.visible.toUs;

		byId('widen').hidden = shade.hidden = !range || range.fromUs === range.toUs || fills;
		shade.style.left = `${axis.offsetLeft + left}px`;
		shade.style.width = `${right - left}px`;
	}
}
