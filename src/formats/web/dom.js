// SPDX-License-Identifier: GPL-3.0-or-later
// Helpers for the DOM.  Names from the target enter the page only as text nodes, through `make`.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
	const element = document.createElement(tag);

	element.className = className;
	element.append(...children);
	return element;
}

/** @param {string} colour A class in colours.css. */
export function swatch(colour) {
	return make('i', `swatch ${colour}`);
}

/**
 * A bar of coloured parts.
 * @param {[colour: string, us: number][]} parts
 * @param {number} wholeUs The time that would fill the bar.
 */
export function bar(parts, wholeUs) {
	return make(
		'span',
		'bar',
		...parts
			.filter(([, us]) => us > 0)
			.map(([colour, us]) => {
				const part = make('i', colour);

				part.style.width = `${(100 * us) / wholeUs}%`;
				return part;
			}),
	);
}

/**
 * @param {string[]} headings
 * @param {HTMLElement[][]} rows The cells of each.
 */
export function makeTable(headings, rows) {
	const cells = [headings.map(text => make('th', '', text)), ...rows];

	return make('table', '', ...cells.map(row => make('tr', '', ...row)));
}

/** @type {Map<string, string>} */
const knownColours = new Map();

/**
 * The colour of a class, for use on a canvas.
 * @param {string} className
 */
export function colourOf(className) {
	let colour = knownColours.get(className);

	if (!colour) {
		const probe = document.body.appendChild(make('i', className));

		colour = getComputedStyle(probe).color;
		knownColours.set(className, colour);
		probe.remove();
	}
	return colour;
}

/** @param {() => void} redraw Is called when the reader goes from light to dark, or back. */
export function onNewColours(redraw) {
	matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
		knownColours.clear();
		redraw();
	});
}

/**
 * Wraps an action so that it runs once before the next frame, however often it is asked for.
 * @param {() => void} action
 */
export function oncePerFrame(action) {
	let asked = false;

	return () => {
		if (asked) return;
		asked = true;
		requestAnimationFrame(() => {
			asked = false;
			action();
		});
	};
}

/**
 * Clears and sizes a canvas, to be drawn on in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	canvas.style.width = `${width}px`;
	canvas.style.height = `${height}px`;
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/**
 * @param {Element} button
 * @param {boolean} pressed
 */
export function setPressed(button, pressed) {
	button.setAttribute('aria-pressed', String(pressed));
}
