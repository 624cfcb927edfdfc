// SPDX-License-Identifier: GPL-3.0-or-later
// Figures for people, worded as base/text.c words them.

/**
 * @param {number} value
 * @param {string} unit
 */
function threeDigits(value, unit) {
	return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

/**
 * @param {number} count Of the smaller unit.
 * @param {number} radix
 * @param {string} units The larger and the smaller.
 */
function twoUnits(count, radix, units) {
	return `${Math.floor(count / radix)}${units[0]} ${String(count % radix).padStart(2, '0')}${units[1]}`;
}

/** @param {number} us */
export function duration(us) {
	const seconds = Math.round(us / 1e6);
	const minutes = Math.round(seconds / 60);
	const hours = Math.round(minutes / 60);

	if (us < 1000) return us ? `${Math.round(us)} us` : '0';
	if (us < 999500) return threeDigits(us / 1000, 'ms');
	if (seconds < 100) return threeDigits(us / 1e6, 's');
	if (minutes < 60) return twoUnits(seconds, 60, 'ms');
	return hours < 100 ? twoUnits(minutes, 60, 'hm') : twoUnits(hours, 24, 'dh');
}

/**
 * The digits after the point that tell a time in seconds from one `stepUs` later.
 * @param {number} stepUs
 */
export function decimalsFor(stepUs) {
	return Math.max(0, 6 - Math.floor(Math.log10(Math.max(stepUs, 1))));
}

/**
 * A time since the start of the run.
 * @param {number} us
 * @param {number} stepUs The precision.
 */
export function moment(us, stepUs) {
	return stepUs > 1e7 ? duration(us) : `${(us / 1e6).toFixed(decimalsFor(stepUs))} s`;
}

/** @param {import('./data.js').TimeRange} range */
export function timeRange({ fromUs, toUs }) {
	const stepUs = Math.min((toUs - fromUs) / 20, 1e6);

	return `${moment(fromUs, stepUs)} to ${moment(toUs, stepUs)}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
	const share = (100 * part) / whole;

	if (part <= 0 || whole <= 0) return '0%';
	if (share < 0.05) return '<0.1%';
	return part < whole ? `${Math.min(share, 99.9).toFixed(1)}%` : `${share.toFixed(0)}%`;
}

/** @param {number} us */
export function signedDuration(us) {
	return (us > 0 ? '+' : us < 0 ? '-' : '') + duration(Math.abs(us));
}

/**
 * "+1.20 s (+35.0%)", "-80.0 ms (gone)"
 * @param {number} beforeUs
 * @param {number} afterUs
 */
export function change(beforeUs, afterUs) {
	const us = afterUs - beforeUs;

	if (!us) return 'no change';
	if (!beforeUs || !afterUs) return `${signedDuration(us)} (${afterUs ? 'new' : 'gone'})`;
	return `${signedDuration(us)} (${us > 0 ? '+' : '-'}${percent(Math.abs(us), beforeUs)})`;
}

/**
 * "1 thread", "1,200 threads"
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
	return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
