// SPDX-License-Identifier: GPL-3.0-or-later
// The profile as web_data.c and web_findings.c write it.  Long lists are stored a column at a time.

/**
 * @typedef {object} Data
 * @property {string[]} labels All text from the target.  Label 0 is empty.
 * @property {string[]} categoryNames
 * @property {boolean} compares Whether there is an earlier profile.
 * @property {number} filters The label that names the options that left out time, or 0.
 * @property {Nodes} nodes
 * @property {Stacks} stacks
 * @property {Thread[]} threads
 * @property {TableRow[]} tableRows
 * @property {Target[]} targets
 * @property {Finding[]} findings
 * @property {Stall[]} stalls
 * @property {Timeline} [timeline]
 */

/**
 * The call tree.  Node 0 is the root, and each node comes just before its descendants.
 * `startup` is 1 for the frames that come before the program's own.
 * @typedef {{depth: number[], label: number[], kind: number[], startup: number[]}} Nodes
 */

/**
 * One thread's time in one activity, in the order of the nodes at which the stacks end.
 * @typedef {object} Stacks
 * @property {number[]} node
 * @property {number[]} thread
 * @property {number[]} category BEFORE for a stack of the earlier profile: see its table row's.
 * @property {number[]} tableRow
 * @property {number[]} target
 * @property {number[]} us
 * @property {number[]} longestUs
 */

/** @typedef {{name: number, process: number, pid: number, tid: number}} Thread */

/**
 * A row of the tables: a function that ran, or a wait and the function that made it.
 * @typedef {object} TableRow
 * @property {number} category
 * @property {number} name The label of the function.  The next two are labels too.
 * @property {number} caller Of a function whose own name says little, or 0.
 * @property {number} wait
 * @property {boolean} idle It looks like a wait for work, or for a child.
 */

/**
 * A wait in words, its resource alone, and the thread that it waits for, as labels.  Target 0 has none.
 * @typedef {{doing: number, resource: number, blocker: number, inferred: boolean}} Target
 */

/** @typedef {{fromUs: number, toUs: number}} TimeRange */

/**
 * The stacks of a finding, whose sentence is in the page's markup.  It has a range if it is a single event.
 * @typedef {{stacks: number[], range?: TimeRange}} Finding
 */

/**
 * @typedef {object} Stall
 * @property {number} stack The one with most of its time.
 * @property {TimeRange} range
 * @property {string} clock Its start.
 * @property {string} name The function that sums it up.
 * @property {string} caller
 * @property {boolean} turn It is no single wait, but all that the thread did before it returned to its loop.
 * @property {boolean} ongoing It had not ended when sampling did.
 */

/**
 * Spans in the order of their threads.  Each starts `gapUs` after the end of the one before, and weighs
 * `extraUs` more than it lasts.
 * @typedef {{stack: number[], gapUs: number[], lengthUs: number[], extraUs: number[]}} Timeline
 */

/** In the order of enum category.  Each is a class in colours.css. */
export const CATEGORIES = ['running', 'cpu-wait', 'io', 'lock', 'sleep'];
export const RUNNING = 0;
export const CPU_WAIT = 1;

/** A list of times has one for each category, and then one for the earlier profile. */
export const BEFORE = CATEGORIES.length;
export const TIMES = BEFORE + 1;

/** The values of enum path_step_kind. */
export const Kind = { GROUP: 0, FRAME: 1, WAIT: 2, RESOURCE: 3, BLOCKER: 4 };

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
	const read = (/** @type {string} */ id) =>
		JSON.parse(document.getElementById(id)?.textContent ?? '{}');

	return { findings: [], stalls: [], ...read('data'), ...read('analysis') };
}

/**
 * The sum over the categories, without the earlier profile.
 * @param {ArrayLike<number>} times
 */
export function totalUs(times) {
	let us = 0;

	for (let category = 0; category < BEFORE; category++) us += times[category];
	return us;
}
