// SPDX-License-Identifier: GPL-3.0-or-later
// The page's flame graph.  Its canvas is the size of its window, and shows the rows that are scrolled to.

import { CATEGORIES, byId } from './data.js';
import { colourOf, make, oncePerFrame, prepareCanvas, swatch } from './dom.js';
import { duration, percent } from './figures.js';
import {
	BASELINE_PX,
	INSET_PX,
	MEASURES,
	ROW_PX,
	STRIP_PX,
	describe,
	layOut,
	styleOf,
	nameOf,
} from './tiles.js';

const LEAST_ROWS = 6;
const TIP_OFFSET_PX = 14;

export class Flame {
	/**
	 * @param {import('./model.js').Model} model
	 * @param {import('./view.js').ChangeView} change
	 */
	constructor(model, change) {
		this.model = model;
		this.change = change;
		this.root = this.focus = model.callees();
		/** @type {import('./tiles.js').Tile[][]} */
		this.rows = [];
		this.window = byId('flame');
		this.canvas = byId('flame-rows').appendChild(make('canvas', ''));
		this.mostRows = LEAST_ROWS;
		this.listen();
	}

	listen() {
		this.canvas.addEventListener('click', event =>
			this.zoom(this.tileAt(event)?.box ?? this.focus),
		);
		this.canvas.addEventListener('mousemove', event => this.showTip(event));
		this.canvas.addEventListener('mouseleave', () => this.hideTip());
		this.window.addEventListener(
			'scroll',
			oncePerFrame(() => this.paint()),
		);
		this.window.addEventListener('keydown', event => this.press(event));
		byId('unzoom').addEventListener('click', () => this.zoom(this.root));
	}

	/**
	 * Draws `root`, with as much of the view's zoom as it allows.
	 * @param {import('./view.js').View} view
	 */
	show({ zoom, widths }) {
		const measure = MEASURES[widths];
		const oldRow = this.focus.path.length - 1;

		this.focus = this.model.find(this.root, zoom);
		while (this.focus.parent && !measure(this.focus)) this.focus = this.focus.parent;
		this.rows = layOut(this.focus, this.window.clientWidth, measure);
		this.draw();
		if (this.focus.path.length - 1 !== oldRow) this.scrollToRow(this.focus.path.length - 1);
	}

	/**
	 * @param {import('./model.js').Box} box
	 * @param {string} [gesture]
	 */
	zoom(box, gesture) {
		this.change({ zoom: this.model.labelsTo(box) }, gesture);
	}

	/**
	 * Scrolls the graph's own window, if need be, to show a row and the next.
	 * @param {number} row
	 */
	scrollToRow(row) {
		const { scrollTop, clientHeight } = this.window;
		const y = row * ROW_PX;

		if (y < scrollTop || y + 2 * ROW_PX > scrollTop + clientHeight)
			this.window.scrollTop = y - 2 * ROW_PX;
	}

	/** The first row that shows a match of the search, or -1. */
	matchRow() {
		return this.rows.findIndex(row => row.some(tile => tile.box.found && !tile.narrowCount));
	}

	revealMatch() {
		if (this.matchRow() < 0) return;
		this.scrollToRow(this.matchRow());
		byId('graph').scrollIntoView({ block: 'nearest' });
	}

	/** Scrolls the graph's own window so that the innermost frames are on the screen. */
	revealInnermost() {
		const { top, bottom } = this.window.getBoundingClientRect();
		const rows = this.model.shape.invert ? 0 : this.rows.length;

		this.window.scrollTop = rows * ROW_PX - (Math.min(bottom, innerHeight) - top);
		scrollBy(0, Math.max(0, top + rows * ROW_PX - this.window.scrollTop - innerHeight));
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { parent, children } = this.focus;
		const siblings = parent?.children ?? [];
		const index = siblings.indexOf(this.focus);
		/** @type {Record<string, import('./model.js').Box | null>} */
		const moves = {
			ArrowUp: parent,
			ArrowDown: children[0],
			ArrowLeft: siblings[index - 1],
			ArrowRight: siblings[index + 1],
		};
		const box = moves[event.key];

		if (box) {
			event.preventDefault();
			this.zoom(box, 'arrows');
		}
	}

	draw() {
		// The graph's height never shrinks, or the page would jump under the pointer.
		this.mostRows = Math.max(this.mostRows, this.rows.length);
		this.window.style.height = `${this.mostRows * ROW_PX}px`;
		byId('flame-rows').style.height = `${this.rows.length * ROW_PX}px`;
		byId('flame-empty').hidden = this.rows.length > 0;
		byId('unzoom').hidden = !this.focus.parent;
		byId('zoomed').textContent = this.focus.parent ? this.focusTitle() : '';
		this.paint();
	}

	focusTitle() {
		const times = describe(this.model, this.focus, this.root.us);

		return `${this.model.label(this.focus.node)}: ${times}`;
	}

	paint() {
		const height = Math.min(this.window.clientHeight, this.rows.length * ROW_PX);
		const top = this.window.scrollTop;
		const context = prepareCanvas(this.canvas, this.window.clientWidth, height);
		const focusRow = this.focus.path.length - 1;

		this.hideTip();
		context.font = `11px ${getComputedStyle(this.window).fontFamily}`;
		for (let row = Math.max(0, Math.floor(top / ROW_PX)); row * ROW_PX < top + height; row++)
			for (const tile of this.rows[row] ?? [])
				paintTile(
					context,
					tile.x,
					row * ROW_PX - top,
					styleOf(this.model, tile, row < focusRow),
				);
	}

	/** @param {MouseEvent} event */
	rowAt(event) {
		return Math.floor((event.offsetY + this.window.scrollTop) / ROW_PX);
	}

	/** @param {MouseEvent} event */
	tileAt(event) {
		return this.rows[this.rowAt(event)]?.find(
			({ x, width }) => x <= event.offsetX && event.offsetX < x + width,
		);
	}

	hideTip() {
		byId('tip').hidden = byId('outline').hidden = true;
		this.canvas.style.cursor = '';
	}

	/** @param {MouseEvent} event */
	showTip(event) {
		const tile = this.tileAt(event);
		const tip = byId('tip');
		const outline = byId('outline');

		if (!tile) {
			this.hideTip();
			return;
		}
		tip.hidden = outline.hidden = false;
		this.canvas.style.cursor = 'pointer';
		outline.style.inset = `${this.rowAt(event) * ROW_PX}px auto auto ${tile.x}px`;
		outline.style.width = `${Math.max(tile.width - 1, 2)}px`;
		tip.replaceChildren(
			make('code', '', nameOf(this.model, tile)),
			...(tile.narrowCount ? [] : this.details(tile.box)),
		);

		const room = document.documentElement;
		const below = event.clientY + TIP_OFFSET_PX;
		const rightmost = room.clientWidth - tip.offsetWidth - TIP_OFFSET_PX;

		tip.style.left = `${Math.min(event.clientX, rightmost)}px`;
		tip.style.top = `${
			below + tip.offsetHeight < room.clientHeight
				? below
				: event.clientY - TIP_OFFSET_PX - tip.offsetHeight
		}px`;
	}

	/** @param {import('./model.js').Box} box */
	details(box) {
		const { compares, categoryNames } = this.model.data;
		const summary = make('p', '', describe(this.model, box, this.root.us));

		if (compares) return [summary];
		return [
			summary,
			make(
				'div',
				'categories',
				...CATEGORIES.flatMap((colour, category) =>
					box.times[category]
						? [
								make(
									'span',
									'',
									swatch(colour),
									categoryNames[category],
								),
								make('b', '', duration(box.times[category])),
								make(
									'span',
									'muted',
									percent(box.times[category], box.us),
								),
							]
						: [],
				),
			),
		];
	}
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {import('./tiles.js').TileStyle} style
 */
function paintTile(context, x, y, { colour, ink, opacity, width, strip, text, figure }) {
	const height = ROW_PX - 1;

	context.globalAlpha = opacity;
	context.fillStyle = colourOf(colour);
	if (text) {
		context.beginPath();
		context.roundRect(x, y, width, height, 2);
		context.fill();
	} else {
		context.fillRect(x, y, width, height);
	}
	context.globalAlpha = 1;
	for (const part of strip) {
		context.fillStyle = colourOf(part.colour);
		context.fillRect(x + part.x, y + height - STRIP_PX, part.width, STRIP_PX);
	}
	if (text) {
		context.fillStyle = colourOf(ink);
		context.fillText(text, x + INSET_PX, y + BASELINE_PX);
	}
	if (figure) {
		context.globalAlpha = 0.7;
		context.fillText(
			figure,
			x + width - INSET_PX - context.measureText(figure).width,
			y + BASELINE_PX,
		);
	}
}
