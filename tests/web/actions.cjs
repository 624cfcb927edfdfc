// SPDX-License-Identifier: GPL-3.0-or-later
// What a reader does on the HTML page, and what they read there.
const { settle } = require('./browser.cjs');

const ROW_PX = 21;

async function act(page, action) {
	await action;
	await settle(page);
}

const click = (page, selector, options) => act(page, page.click(selector, options));
const search = (page, query) => act(page, page.fill('#search', query));
const press = (page, key) => act(page, page.keyboard.press(key));
const totalUs = async page => Number(await page.getAttribute('#total', 'data-us'));
const thread = name => `.name:has(> span:text-is("${name}"))`;

// Points at the flame graph, `across` of the way along a row, and reads the tooltip.
async function point(page, row, across) {
	await page.locator('#graph').evaluate(graph => graph.scrollIntoView({ block: 'nearest' }));

	const { x, y, width } = await page.locator('#flame canvas').boundingBox();

	await page.mouse.move(x + across * width, y + (row + 0.5) * ROW_PX);
	return (await page.locator('#tip:visible > :is(code, p)').allTextContents()).join(': ');
}

async function zoom(page, row, across) {
	await point(page, row, across);
	await page.mouse.down();
	await act(page, page.mouse.up());
}

async function drag(page, from, to) {
	const { x, y, width, height } = await page.locator('#axis').boundingBox();

	await page.mouse.move(x + from * width, y + 1.5 * height);
	await page.mouse.down();
	await page.mouse.move(x + to * width, y + 1.5 * height, { steps: 3 });
	await act(page, page.mouse.up());
}

function pixel(page, row, across) {
	return page
		.locator('#flame canvas')
		.evaluate(
			(canvas, [x, y]) =>
				Array.from(
					canvas.getContext('2d').getImageData(x * canvas.width, y, 1, 1).data,
				),
			[across, row * ROW_PX + 1],
		);
}

function tableRow(page, id, row) {
	return page.locator(`#${id} tr`).nth(row).locator('td').allTextContents();
}

// A thread's figures: its running and its waiting time.
function threadFigures(page, name) {
	return page.locator(`${thread(name)} ~ .figure`).allTextContents();
}

module.exports = {
	ROW_PX,
	act,
	click,
	drag,
	pixel,
	point,
	press,
	search,
	tableRow,
	thread,
	totalUs,
	zoom,
	threadFigures,
};
