// SPDX-License-Identifier: GPL-3.0-or-later
// Makes the SVG flame graph interactive: it fills the window, zooms, searches and hides states.

import { CATEGORIES, byId, readData } from './data.js';
import { Model } from './model.js';
import { BASELINE_PX, INSET_PX, MEASURES, ROW_PX, STRIP_PX } from './tiles.js';
import { describe, describeMatches, layOut, styleOf, nameOf } from './tiles.js';

const MARGIN_PX = 20;
const TOP_PX = 112;
const LEAST_WIDTH_PX = 1000;
const SEARCH_PX = 280;

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
function setAttributes(element, attributes) {
	for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

/**
 * @param {Node} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addShape(parent, tag, attributes, text = '') {
	const shape = document.createElementNS(document.documentElement.namespaceURI, tag);

	setAttributes(shape, attributes);
	shape.textContent = text;
	return parent.appendChild(shape);
}

class Picture {
	/** @param {Model} model */
	constructor(model) {
		this.model = model;
		this.root = this.focus = model.callees();
		/** @type {Set<number>} */
		this.hiddenCategories = new Set();
		/** @type {WeakMap<Element, import('./tiles.js').Tile>} */
		this.tiles = new WeakMap();
		this.hint = byId('status').textContent;
		this.searchFrame = addShape(document.documentElement, 'foreignObject', {
			y: 8,
			width: SEARCH_PX,
			height: 32,
		});
		this.input = /** @type {HTMLInputElement} */ (
			document.createElementNS('http://www.w3.org/1999/xhtml', 'input')
		);
		setAttributes(this.input, {
			id: 'search',
			type: 'search',
			placeholder: 'Search: text or /regex/',
		});
		this.searchFrame.append(this.input);
		document.documentElement.removeAttribute('viewBox');
		document.documentElement.classList.add('interactive');
		this.listen();
		this.draw();
	}

	listen() {
		byId('frames').addEventListener('click', event =>
			this.zoom(this.tileOf(event)?.box ?? this.focus),
		);
		byId('frames').addEventListener('mouseover', event => this.showStatus(event));
		byId('frames').addEventListener('mouseleave', event => this.showStatus(event));
		byId('reset').addEventListener('click', () => this.zoom(this.root));
		this.input.addEventListener('input', () => this.search(this.input.value));
		CATEGORIES.forEach((name, category) =>
			document
				.getElementById(`key-${name}`)
				?.addEventListener('click', () => this.toggle(category)),
		);
		window.addEventListener('resize', () => this.draw());
		window.addEventListener('keydown', event => this.press(event));
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.key === 'Escape') {
			this.focus = this.root;
			this.search((this.input.value = ''));
		} else if (event.key === '/' && event.target !== this.input) {
			event.preventDefault();
			this.input.focus();
		}
	}

	/** @param {Event} event */
	tileOf({ target }) {
		return target instanceof Element && target.parentElement
			? this.tiles.get(target.parentElement)
			: null;
	}

	/** @param {Event} event */
	showStatus(event) {
		const tile = this.tileOf(event);

		byId('status').textContent = tile ? this.titleOf(tile) : this.hint;
	}

	/** @param {import('./model.js').Box} box */
	zoom(box) {
		this.focus = box;
		this.draw();
	}

	/** @param {string} query */
	search(query) {
		this.model.search(query);
		this.rebuild();
	}

	/** Makes the boxes anew, and keeps as much of the zoom as they allow. */
	rebuild() {
		this.root = this.model.callees();
		this.zoom(this.model.find(this.root, this.model.labelsTo(this.focus)));
	}

	/** @param {number} category */
	toggle(category) {
		const { model, hiddenCategories } = this;

		if (!hiddenCategories.delete(category)) hiddenCategories.add(category);
		byId(`key-${CATEGORIES[category]}`).classList.toggle('off', hiddenCategories.has(category));
		model.applyFilters(stack =>
			hiddenCategories.has(model.categories[stack]) ? 0 : model.data.stacks.us[stack],
		);
		this.rebuild();
	}

	/** @param {import('./tiles.js').Tile} tile */
	titleOf(tile) {
		const name = nameOf(this.model, tile);

		return tile.narrowCount ? name : `${name} (${describe(this.model, tile.box, this.root.us)})`;
	}

	/**
	 * @param {Node} parent
	 * @param {import('./tiles.js').Tile} tile
	 * @param {number} y
	 * @param {import('./tiles.js').TileStyle} style
	 */
	drawTile(parent, tile, y, { colour, ink, opacity, width, strip, text, figure }) {
		const group = addShape(parent, 'g', {});
		const x = MARGIN_PX + tile.x;
		const height = ROW_PX - 1;

		this.tiles.set(group, tile);
		addShape(group, 'title', {}, this.titleOf(tile));
		addShape(group, 'rect', {
			x,
			y,
			width,
			height,
			rx: 2,
			class: colour,
			'fill-opacity': opacity,
		});
		for (const part of strip)
			addShape(group, 'rect', {
				x: x + part.x,
				y: y + height - STRIP_PX,
				width: part.width,
				height: STRIP_PX,
				class: part.colour,
			});
		if (text) addShape(group, 'text', { x: x + INSET_PX, y: y + BASELINE_PX, class: ink }, text);
		if (figure)
			addShape(
				group,
				'text',
				{ x: x + width - INSET_PX, y: y + BASELINE_PX, class: `${ink} figure` },
				figure,
			);
	}

	draw() {
		const width = Math.max(LEAST_WIDTH_PX, window.innerWidth - MARGIN_PX);
		const right = width - MARGIN_PX;
		const rows = layOut(this.focus, right - MARGIN_PX, MEASURES.both);
		const focusRow = this.focus.path.length - 1;
		const frames = document.createDocumentFragment();

		rows.forEach((tiles, row) => {
			for (const tile of tiles)
				this.drawTile(
					frames,
					tile,
					TOP_PX + row * ROW_PX,
					styleOf(this.model, tile, row < focusRow),
				);
		});
		byId('frames').replaceChildren(frames);
		byId('matched').textContent = describeMatches(this.model, this.root.us);
		byId('reset').classList.toggle('shown', focusRow > 0);
		setAttributes(byId('right'), { transform: `translate(${right})` });
		setAttributes(this.searchFrame, { x: right - SEARCH_PX });
		setAttributes(document.documentElement, {
			width,
			height: TOP_PX + (rows.length + 1) * ROW_PX,
		});
	}
}

new Picture(new Model(readData()));
