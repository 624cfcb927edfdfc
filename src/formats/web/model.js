// SPDX-License-Identifier: GPL-3.0-or-later
// The profile under the reader's filters, as a tree whose boxes are worked out only when they are shown.

import { BEFORE, Kind, CPU_WAIT, RUNNING, TIMES, totalUs } from './data.js';

/** One frame of a flame graph. */
export class Box {
	/**
	 * @param {Box | null} parent
	 * @param {number} node The node whose label the box shows.
	 * @param {number} kind
	 * @param {number[]} times
	 * @param {boolean} found The search has found one of the box's nodes.
	 * @param {(box: Box) => Box[]} expand Makes the children.
	 */
	constructor(parent, node, kind, times, found, expand) {
		this.parent = parent;
		this.node = node;
		this.kind = kind;
		this.times = times;
		this.found = found;
		this.us = totalUs(times);
		this.beforeUs = times[BEFORE];
		this.busyUs = kind === Kind.GROUP ? times[RUNNING] + times[CPU_WAIT] : 0;
		this.expand = expand;
		/** @type {Box[] | undefined} */
		this.cachedChildren = undefined;
	}

	/** In the order of flat_tree.c: the busiest group first, or else the heaviest child. */
	get children() {
		this.cachedChildren ??= this.expand(this).sort(
			(a, b) => b.busyUs - a.busyUs || b.us + b.beforeUs - a.us - a.beforeUs,
		);
		return this.cachedChildren;
	}

	/** From the root to this box. */
	get path() {
		/** @type {Box[]} */
		const path = [this];

		for (let box = this.parent; box; box = box.parent) path.push(box);
		return path.reverse();
	}
}

export class Model {
	/** @param {import('./data.js').Data} data */
	constructor(data) {
		const nodeCount = data.nodes.depth.length;
		const stackCount = data.stacks.us.length;

		this.data = data;
		this.parent = new Int32Array(nodeCount);
		/** The node after a node's last descendant. */
		this.end = new Int32Array(nodeCount).fill(nodeCount);
		/** For each node, itself; or under [behind:], the last node of the waiter's own stack. */
		this.own = new Int32Array(nodeCount);
		/** The first stack that ends at this node or a later one. */
		this.firstStack = new Int32Array(nodeCount + 1);
		/** Each stack's own category, in whichever profile it is. */
		this.categories = Uint8Array.from(
			data.stacks.tableRow,
			tableRow => data.tableRows[tableRow].category,
		);
		/** Each stack's time under the filters. */
		this.us = new Float64Array(stackCount);
		/** Prefix sums of `us` by category.  A subtree's time is the difference of two of them. */
		this.sums = new Float64Array((stackCount + 1) * TIMES);
		/** Which nodes are drawn.  After a change, search again and make new boxes. */
		this.shape = { invert: false, merge: false, hideStartup: false };
		this.matchingNodes = new Uint8Array(nodeCount);
		this.matchingStacks = new Uint8Array(stackCount);
		this.searching = false;

		this.linkNodes();
		for (let node = 0, stack = 0; node <= nodeCount; node++) {
			while (stack < stackCount && data.stacks.node[stack] < node) stack++;
			this.firstStack[node] = stack;
		}
		this.applyFilters(stack => data.stacks.us[stack]);
	}

	linkNodes() {
		const { depth, kind } = this.data.nodes;
		const { parent, end, own } = this;

		for (let node = 1; node < depth.length; node++) {
			let above = node - 1;

			for (; depth[above] >= depth[node]; above = parent[above]) end[above] = node;
			parent[node] = above;
			own[node] = own[above] !== above || kind[node] === Kind.BLOCKER ? own[above] : node;
		}
	}

	/** @param {number} node */
	label(node) {
		return node ? this.data.labels[this.data.nodes.label[node]] : 'all';
	}

	/**
	 * Sets the time of each stack.  Boxes that were made before are then out of date.
	 * @param {(stack: number) => number} usOf Whole microseconds.
	 */
	applyFilters(usOf) {
		const { us, sums } = this;
		const { category } = this.data.stacks;

		for (let stack = 0, at = TIMES; stack < us.length; stack++, at += TIMES) {
			for (let i = at; i < at + TIMES; i++) sums[i] = sums[i - TIMES];
			us[stack] = usOf(stack);
			sums[at + category[stack]] += us[stack];
		}
	}

	/**
	 * Whether a node is left out, so that its children count as its parent's.
	 * @param {number} node
	 */
	skips(node) {
		const { kind, startup } = this.data.nodes;
		const { invert, merge, hideStartup } = this.shape;

		return (
			(merge && kind[node] === Kind.GROUP) ||
			(hideStartup && startup[node] === 1) ||
			(invert && this.own[node] !== node)
		);
	}

	/**
	 * Finds the frames that are drawn, and the waits by their resources.  Boxes are then out of date.
	 * @param {string} query Text in any case, or a /regular expression/.
	 */
	search(query) {
		const { labels, nodes, stacks, targets } = this.data;
		const { matchingNodes, matchingStacks, firstStack } = this;
		const matches = matcher(query);
		const found = labels.map((text, label) => query !== '' && label > 0 && matches(text));

		this.searching = query !== '';
		matchingStacks.fill(0);
		for (let node = 1, filledUntil = 0; node < matchingNodes.length; node++) {
			matchingNodes[node] = Number(found[nodes.label[node]] && !this.skips(node));
			if (matchingNodes[node] && node >= filledUntil) {
				filledUntil = this.end[node];
				matchingStacks.fill(1, firstStack[node], firstStack[filledUntil]);
			}
		}
		stacks.target.forEach((target, stack) => {
			const { doing, resource } = targets[target];

			if (resource && (found[resource] || found[doing]))
				matchingStacks[stack] = matchingNodes[this.own[stacks.node[stack]]] = 1;
		});
	}

	/** The times of the stacks that the search found, each counted once. */
	matchingTimes() {
		const times = Array(TIMES).fill(0);

		for (let stack = 0; stack < this.us.length; stack++)
			times[this.data.stacks.category[stack]] +=
				this.matchingStacks[stack] * this.us[stack];
		return times;
	}

	/** The tree from the outermost frames in. */
	callees() {
		return this.joinNodes(null, [0]);
	}

	/**
	 * @param {Box | null} parent
	 * @param {number[]} nodes Nodes with the same label, which become one box.
	 * @returns {Box}
	 */
	joinNodes(parent, nodes) {
		const times = Array(TIMES).fill(0);

		for (const node of nodes) {
			const from = this.firstStack[node] * TIMES;
			const to = this.firstStack[this.end[node]] * TIMES;

			for (let i = 0; i < TIMES; i++) times[i] += this.sums[to + i] - this.sums[from + i];
		}

		const found = nodes.some(node => this.matchingNodes[node]);

		return new Box(parent, nodes[0], this.data.nodes.kind[nodes[0]], times, found, box =>
			Array.from(this.childrenByLabel(nodes), children =>
				this.joinNodes(box, children),
			).filter(child => child.us + child.beforeUs > 0),
		);
	}

	/** @param {number[]} nodes */
	childrenByLabel(nodes) {
		/** @type {Map<number, number[]>} */
		const groups = new Map();
		const { label } = this.data.nodes;

		for (const node of nodes) {
			for (let child = node + 1; child < this.end[node]; ) {
				if (this.skips(child)) {
					child++;
					continue;
				}
				if (!groups.get(label[child])?.push(child)) groups.set(label[child], [child]);
				child = this.end[child];
			}
		}
		return groups.values();
	}

	/** The inverted tree: the root's children are innermost frames, and theirs are their callers. */
	callers() {
		/** @type {number[]} */
		const cursors = [];

		this.us.forEach((us, stack) => {
			if (us) cursors.push(stack, this.own[this.data.stacks.node[stack]]);
		});
		return new Box(null, 0, Kind.GROUP, this.callees().times, false, box =>
			this.splitByCaller(box, cursors),
		);
	}

	/**
	 * @param {Box} parent
	 * @param {number[]} cursors Pairs of a stack and the next node on its way to the root.
	 * @returns {Box[]}
	 */
	splitByCaller(parent, cursors) {
		/** @type {Map<number, {node: number, times: number[], found: boolean, cursors: number[]}>} */
		const groups = new Map();
		const { label, kind } = this.data.nodes;
		const { category } = this.data.stacks;

		for (let i = 0; i < cursors.length; i += 2) {
			const stack = cursors[i];
			let node = cursors[i + 1];

			while (node && this.skips(node)) node = this.parent[node];
			if (!node) continue;

			let group = groups.get(label[node]);

			if (!group) {
				group = { node, times: Array(TIMES).fill(0), found: false, cursors: [] };
				groups.set(label[node], group);
			}
			group.found ||= this.matchingNodes[node] === 1;
			group.times[category[stack]] += this.us[stack];
			group.cursors.push(stack, this.parent[node]);
		}
		return Array.from(
			groups.values(),
			({ node, times, found, cursors: next }) =>
				new Box(parent, node, kind[node], times, found, box =>
					this.splitByCaller(box, next),
				),
		);
	}

	/**
	 * The labels on the way from the root to a box.
	 * @param {Box} box
	 */
	labelsTo({ path }) {
		return path.slice(1).map(({ node }) => this.data.nodes.label[node]);
	}

	/**
	 * The reverse of labelsTo.  It stops where the tree has no such path.
	 * @param {Box} root
	 * @param {number[]} labels
	 */
	find(root, labels) {
		let box = root;

		for (const label of labels) {
			const child = box.children.find(({ node }) => this.data.nodes.label[node] === label);

			if (!child) break;
			box = child;
		}
		return box;
	}
}

/**
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
	const lower = query.toLowerCase();

	if (!/^\/.+\/$/.test(query)) return text => text.toLowerCase().includes(lower);
	try {
		const pattern = new RegExp(query.slice(1, -1));

		return text => pattern.test(text);
	} catch {
		// An expression that is still being typed.
		return () => false;
	}
}
