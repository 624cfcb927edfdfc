// SPDX-License-Identifier: GPL-3.0-or-later
// The page.  Its parts ask for changes to the view, which is kept in the address and then shown by them all.

import { byId, readData } from './data.js';
import { onNewColours, oncePerFrame, setPressed } from './dom.js';
import { Filter, Filters, rangeOf } from './filters.js';
import { Flame } from './flame.js';
import { Model } from './model.js';
import { Ruler } from './ruler.js';
import { Spans } from './spans.js';
import { Stalls } from './stalls.js';
import { States } from './states.js';
import { Tables } from './tables.js';
import { Threads } from './threads.js';
import { describeMatches } from './tiles.js';
import { Toolbar } from './toolbar.js';
import { FIRST_VIEW, formatAddress, parseAddress } from './view.js';

/** @typedef {import('./view.js').View} View */

/** The members of a view that have a toggle button, whose id is the member's name. */
const SWITCHES = /** @type {const} */ (['invert', 'merge', 'hideStartup', 'onlyMatches']);
const WIDTHS = /** @type {const} */ (['both', 'before', 'after']);

class Page {
	/** @param {import('./data.js').Data} data */
	constructor(data) {
		const change = this.change.bind(this);
		const select = this.select.bind(this);

		document.body.classList.toggle('compares', data.compares);
		document.body.classList.toggle('timed', Boolean(data.timeline));
		this.model = new Model(data);
		this.spans = data.timeline && new Spans(data, data.timeline);
		this.ruler = this.spans && new Ruler(this.spans, change);
		this.toolbar = new Toolbar(this.model, change);
		this.states = new States(this.model, change);
		this.threads = new Threads(data, this.ruler, change);
		this.flame = new Flame(this.model, change);
		this.tables = new Tables(this.model, row => select({ row, zoom: [] }));
		this.stalls = new Stalls(data, stall => this.selectSubject({ stall }));
		this.input = /** @type {HTMLInputElement} */ (byId('search'));
		this.findings = [...document.querySelectorAll('#findings li > button')];

		this.view = parseAddress(location.hash.slice(1), data);
		/** @type {Partial<View>} The view on the screen. */
		this.shown = {};
		this.gesture = '';
		/** @type {(() => void) | null} Scrolls to the result of a change, once that is drawn. */
		this.reveal = null;
		this.showSoon = oncePerFrame(() => this.show());
		this.listen();
		this.show();
	}

	listen() {
		const redraw = oncePerFrame(() => {
			this.shown = {};
			this.show();
		});

		this.input.addEventListener('input', () => this.search({ search: this.input.value }));
		this.findings.forEach((button, finding) =>
			button.addEventListener('click', () => this.selectSubject({ finding })),
		);
		for (const name of SWITCHES)
			byId(name).addEventListener('click', () =>
				this.change({ [name]: !this.view[name], zoom: [] }),
			);
		for (const widths of WIDTHS)
			byId(`width-${widths}`).addEventListener('click', () => this.change({ widths }));
		window.addEventListener('popstate', () => {
			this.view = parseAddress(location.hash.slice(1), this.model.data);
			this.gesture = '';
			this.showSoon();
		});
		window.addEventListener('keydown', event => this.press(event));
		window.addEventListener('resize', redraw);
		onNewColours(redraw);
	}

	/** @type {import('./view.js').ChangeView} */
	change(changes, gesture = '') {
		this.view = { ...this.view, ...changes };
		this.showSoon();

		const address = formatAddress(this.view);
		const method = gesture && gesture === this.gesture ? 'replaceState' : 'pushState';

		// Browsers limit the rate of new addresses, which a drag would exceed.
		if (this.ruler?.dragging || address === location.hash.slice(1)) return;
		this.gesture = gesture;
		history[method](null, '', `#${address}`);
	}

	/** @param {Partial<View>} changes */
	search(changes) {
		this.reveal = () => this.flame.revealMatch();
		this.change(changes, 'search');
	}

	/**
	 * Narrows the view to some stacks, and brings their lanes and their frames into sight.
	 * @param {Partial<View>} changes
	 */
	select(changes) {
		this.reveal = () => {
			byId('threads').scrollTop = 0;
			byId('timeline').scrollIntoView();
			this.flame.revealInnermost();
			byId('flame').focus({ preventScroll: true });
		};
		this.change(changes);
	}

	/**
	 * Shows a finding or a stall, without the filters that could hide a part of it.
	 * @param {Partial<View>} subject
	 */
	selectSubject(subject) {
		const { invert, merge, hideStartup } = this.view;
		const view = { ...FIRST_VIEW, invert, merge, hideStartup, ...subject };
		const range = rangeOf(this.model.data, view);

		this.select({ ...view, axis: range && this.ruler?.axisAround(range) });
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.ctrlKey || event.metaKey || event.altKey) return;
		if (event.target instanceof HTMLInputElement) {
			this.pressInField(event, event.target);
			return;
		}

		const key = CSS.escape(event.key);
		const control = document.querySelector(`[aria-keyshortcuts="${key}"]`);

		if (!(control instanceof HTMLElement)) return;
		event.preventDefault();
		if (control instanceof HTMLInputElement) {
			control.focus();
			control.select();
		} else if (event.key === 'Escape' && byId('help').matches(':popover-open')) {
			byId('help').hidePopover();
		} else {
			control.click();
		}
	}

	/**
	 * @param {KeyboardEvent} event
	 * @param {HTMLInputElement} field
	 */
	pressInField({ key }, field) {
		const searching = field === this.input && this.view.search;

		if (key === 'Enter' && searching) this.search({ onlyMatches: true, zoom: [] });
		else if (key === 'Escape' && searching) this.change({ search: '', onlyMatches: false });
		else if (key === 'Escape') field.blur();
	}

	/** Redraws the parts that depend on what has changed. */
	show() {
		const { view, shown } = this;
		const changed = /** @type {(keyof View)[]} */ (Object.keys(view)).filter(
			name => view[name] !== shown[name],
		);

		this.shown = view;
		if (changed.some(name => name !== 'zoom' && name !== 'widths')) this.showFiltered(changed);
		this.flame.show(view);
		this.showControls();
		this.reveal?.();
		this.reveal = null;
	}

	/** @param {(keyof View)[]} changed */
	showFiltered(changed) {
		const { model, view } = this;

		model.shape = view;
		if (view.search || model.searching) model.search(view.search);

		const filters = (this.filters = new Filters(model, this.spans, view));

		model.applyFilters(stack => filters.usOf(stack));
		this.flame.root = view.invert ? model.callers() : model.callees();
		this.toolbar.show(view, this.flame.root.us);
		this.states.show(view, filters);
		this.ruler?.show(view, filters.range);
		this.threads.show(view, filters, changed);
		this.tables.show(view, filters);
		this.stalls.show(view, filters);
	}

	showControls() {
		const { model, view, filters } = this;
		const matched =
			model.searching && describeMatches(model, filters?.totalUs(Filter.SEARCH) ?? 0);
		const unseen = matched && model.matchingTimes().some(Boolean) && this.flame.matchRow() < 0;

		if (this.input.value !== view.search) this.input.value = view.search;
		for (const name of SWITCHES) setPressed(byId(name), view[name]);
		for (const widths of WIDTHS) setPressed(byId(`width-${widths}`), widths === view.widths);
		this.findings.forEach((button, finding) => setPressed(button, finding === view.finding));
		byId('matched').textContent = unseen
			? `${matched}, out of sight: Enter shows it`
			: matched || '';
		byId('onlyMatches').hidden = !model.searching;
		byId('reset').toggleAttribute('disabled', !formatAddress(view));
	}
}

new Page(readData());
