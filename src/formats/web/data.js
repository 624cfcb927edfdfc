// SPDX-License-Identifier: GPL-3.0-or-later
// The profile as web_data.c writes it.  Long lists are stored a column at a time.

/**
 * @typedef {object} Data
 * @property {string[]} labels All text from the target.  Label 0 is empty.
 * @property {string[]} toneNames
 * @property {boolean} compares Whether there is an earlier profile.
 * @property {Nodes} nodes
 * @property {Stacks} stacks
 * @property {Thread[]} threads
 * @property {Site[]} sites
 * @property {Timeline} [timeline]
 */

/**
 * The call tree.  Node 0 is the root, and each node comes just before its descendants.
 * @typedef {{depth: number[], label: number[], kind: number[]}} Nodes
 */

/**
 * One thread's time in one activity, in the order of the nodes at which the stacks end.
 * @typedef {object} Stacks
 * @property {number[]} node
 * @property {number[]} thread
 * @property {number[]} tone BEFORE for a stack of the earlier profile, whose own tone is its site's.
 * @property {number[]} site
 * @property {number[]} us
 * @property {number[]} longestUs
 */

/** @typedef {{name: number, process: number, pid: number, tid: number}} Thread */

/**
 * What the tables add up: a function that ran, or a wait and the function that made it.
 * @typedef {object} Site
 * @property {number} tone
 * @property {number} where A label, as are the next three.
 * @property {number} wait
 * @property {number} resource
 * @property {number} behind
 * @property {boolean} idle It looks like a wait for work, or for a child.
 */

/**
 * Spans in the order of their threads.  Each starts `gapUs` after the end of the one before, and weighs
 * `extraUs` more than it lasts.
 * @typedef {{stack: number[], gapUs: number[], lengthUs: number[], extraUs: number[]}} Timeline
 */

/** In the order of enum tone.  Each is a class in colours.css. */
export const TONES = ['running', 'queued', 'io', 'lock', 'sleep'];
export const RUNNING = 0;
export const QUEUED = 1;

/** A list of times has one for each tone, and then one for the earlier profile. */
export const BEFORE = TONES.length;
export const TIMES = BEFORE + 1;

/** As enum step_kind. */
export const Kind = { GROUP: 0, FRAME: 1, WAIT: 2, RESOURCE: 3, BEHIND: 4 };

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
	const element = document.getElementById(id);

	if (!element) throw new Error(`no element is called ${id}`);
	return element;
}

/** @returns {Data} */
export function readData() {
	return JSON.parse(byId('data').textContent ?? '');
}

/**
 * The sum over the tones.
 * @param {ArrayLike<number>} times
 */
export function totalUs(times) {
	let us = 0;

	for (let tone = 0; tone < BEFORE; tone++) us += times[tone];
	return us;
}
