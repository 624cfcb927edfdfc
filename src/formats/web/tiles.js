// SPDX-License-Identifier: GPL-3.0-or-later
// Where the boxes of a flame graph go and how they look.  svg.c draws its static picture by the same rules.

import { BEFORE, Kind, CATEGORIES, totalUs } from './data.js';
import { change, counted, duration, percent, signedDuration } from './figures.js';

/** @typedef {import('./model.js').Box} Box */
/** @typedef {import('./model.js').Model} Model */

/**
 * A box with its position.  Children too narrow to draw share one tile: its box is their parent,
 * and `narrowCount` is their number.
 * @typedef {{box: Box, x: number, width: number, narrowCount: number}} Tile
 */

/**
 * @typedef {object} TileStyle
 * @property {string} colour A class in colours.css, and so is `ink`.
 * @property {string} ink
 * @property {number} opacity
 * @property {number} width Without the gap to the next tile.
 * @property {{colour: string, x: number, width: number}[]} strip The categories, if there are several.
 * @property {string} text
 * @property {string} figure Goes at the right end.
 */

export const ROW_PX = 21;
export const STRIP_PX = 3;
export const INSET_PX = 5;
export const BASELINE_PX = 13;
const COLUMN_PX = 6.65;
const NARROWEST_PX = 1.5;
const STRIP_NARROWEST_PX = 8;

/** A change gets a stronger colour at each of these shares of the larger time. */
const CHANGE_STEPS = [0.05, 0.2, 0.5, 1];

/** What a box's width can stand for.  Both times together leave room for what is new and what is gone. */
export const MEASURES = {
	both: (/** @type {Box} */ box) => box.us + box.beforeUs,
	before: (/** @type {Box} */ box) => box.beforeUs,
	after: (/** @type {Box} */ box) => box.us,
};

/**
 * @param {Tile} tile
 * @param {(box: Box) => number} measure
 * @param {Tile[]} row Gets the tile's children.
 */
function layOutChildren({ box, x, width }, measure, row) {
	const pxPerUs = width / measure(box);
	let narrowCount = 0;
	let narrowPx = 0;

	for (const child of box.children) {
		const px = measure(child) * pxPerUs;

		if (px >= NARROWEST_PX) {
			row.push({ box: child, x, width: px, narrowCount: 0 });
			x += px;
		} else if (px) {
			narrowCount++;
			narrowPx += px;
		}
	}
	if (narrowPx >= NARROWEST_PX) row.push({ box, x, width: narrowPx, narrowCount });
}

/**
 * The rows of tiles, root first, when `focus` fills the width.
 * @param {Box} focus
 * @param {number} width
 * @param {(box: Box) => number} measure
 * @returns {Tile[][]}
 */
export function layOut(focus, width, measure) {
	if (!measure(focus)) return [];

	const rows = focus.path.map(box => [{ box, x: 0, width, narrowCount: 0 }]);

	for (;;) {
		/** @type {Tile[]} */
		const row = [];

		for (const tile of rows[rows.length - 1])
			if (!tile.narrowCount) layOutChildren(tile, measure, row);
		if (!row.length) return rows;
		rows.push(row);
	}
}

/**
 * @param {number} beforeUs
 * @param {number} afterUs
 */
export function changeColour(beforeUs, afterUs) {
	const share = Math.abs(afterUs - beforeUs) / Math.max(beforeUs, afterUs);
	const strength = CHANGE_STEPS.filter(step => share >= step).length;

	return strength ? `${afterUs > beforeUs ? 'grew' : 'shrank'}${strength}` : 'same';
}

/**
 * @param {Box} box
 * @param {number} width
 */
function stripOf(box, width) {
	const strip = [];

	for (let category = 0, x = 0; category < BEFORE; category++) {
		const px = (width * box.times[category]) / box.us;

		if (px >= 0.5) strip.push({ colour: CATEGORIES[category], x, width: px });
		x += px;
	}
	return strip;
}

/**
 * Characters from U+2E80 on are taken to be two columns wide.
 * @param {string} text
 */
function columnsOf(text) {
	return text.length + (text.match(/[\u2e80-\ud7ff\uf900-\uffff]/g)?.length ?? 0);
}

/**
 * Drops a name's outer namespaces or folders until it fits, or has no more.
 * @param {string} label
 * @param {number} room In columns.
 */
function unqualify(label, room) {
	const excess = columnsOf(label) - room;
	let start = 0;

	for (let i = 0, depth = 0; i + 1 < label.length && start < excess; i++) {
		depth += Number('<(['.includes(label[i])) - Number('>)]'.includes(label[i]));
		if (!depth && (label[i] === '/' || (label[i] === ':' && label[i - 1] === ':'))) start = i + 1;
	}
	return label.slice(start);
}

/**
 * @param {string} label
 * @param {number} room In columns.
 */
function shorten(label, room) {
	if (columnsOf(label) <= room) return label;
	if (room < 3) return '';

	// [wait:read] and the like are cut to "read", since the colour shows that it is a wait.
	const name = label.match(/^\[.*?:(.+)\]$/)?.[1] ?? unqualify(label, room);
	const characters = [...name.slice(0, room)];

	if (columnsOf(name) <= room) return name;
	while (columnsOf(characters.join('')) >= room) characters.pop();
	return `${characters.join('')}…`;
}

/**
 * The time, or in a comparison its change.
 * @param {Box} box
 * @param {boolean} compares
 */
function figureOf({ us, beforeUs }, compares) {
	return compares ? signedDuration(us - beforeUs) : duration(us);
}

/**
 * @param {Model} model
 * @param {Tile} tile
 * @param {boolean} aboveFocus
 * @returns {TileStyle}
 */
export function styleOf(model, tile, aboveFocus) {
	const { box } = tile;
	const { compares, nodes } = model.data;
	const { kind } = box;
	const width = tile.width - (tile.width > 3 ? 1 : 0.3);
	const categories = box.times.slice(0, BEFORE);
	const colour = compares
		? changeColour(box.beforeUs, box.us)
		: CATEGORIES[categories.indexOf(Math.max(...categories))];

	if (tile.narrowCount)
		return { colour, ink: 'ink', opacity: 0.2, width, strip: [], text: '', figure: '' };

	const heading = !compares && (kind === Kind.GROUP || kind === Kind.BLOCKER);
	const strip = compares || width < STRIP_NARROWEST_PX ? [] : stripOf(box, width);
	const label = model.label(box.node);
	const room = Math.floor((width - 2 * INSET_PX) / COLUMN_PX);
	const figure = figureOf(box, compares);
	const repeats = kind === Kind.FRAME && box.parent && figureOf(box.parent, compares) === figure;
	const faded = model.searching ? !box.found : aboveFocus;
	const shade = compares || kind !== Kind.FRAME ? 1 : 0.8 + 0.03 * (nodes.label[box.node] % 4);

	return {
		colour: heading ? 'heading' : colour,
		ink: faded ? 'faded-ink' : heading ? 'heading-ink' : 'ink',
		opacity: faded ? 0.22 : model.searching ? 1 : shade,
		width,
		strip: !faded && (heading || strip.length > 1) ? strip : [],
		text: shorten(label, room),
		figure: !repeats && columnsOf(label) + figure.length + 3 <= room ? figure : '',
	};
}

/**
 * "1.20 s, 35.0% of all", or the two times and their difference.
 * @param {Model} model
 * @param {{us: number, beforeUs: number}} part
 * @param {number} wholeUs
 */
export function describe(model, { us, beforeUs }, wholeUs) {
	if (model.data.compares) return `${duration(beforeUs)} → ${duration(us)}, ${change(beforeUs, us)}`;
	return `${duration(us)}, ${percent(us, wholeUs)} of ${duration(wholeUs)}`;
}

/**
 * The sentence that says how much time the search matched.
 * @param {Model} model
 * @param {number} wholeUs
 */
export function describeMatches(model, wholeUs) {
	if (!model.searching) return '';

	const times = model.matchingTimes();
	const found = { us: totalUs(times), beforeUs: times[BEFORE] };

	return found.us + found.beforeUs ? `Matched ${describe(model, found, wholeUs)}` : 'No match';
}

/**
 * @param {Model} model
 * @param {Tile} tile
 */
export function nameOf(model, { box, narrowCount }) {
	return narrowCount
		? `${counted(narrowCount, 'narrow frame')} under ${model.label(box.node)}`
		: model.label(box.node);
}
