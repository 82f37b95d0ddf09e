// Transforms a view's stacks by the reader's switches, such as inverting them or hiding threads. No
// transformation changes the total.
/* global CallTree, NONE */
/* exported reshape, sumOncePerStack */

const NOT_OWN = new Set(["framework", "native", "stub"]);
const HEADINGS = new Set(["route", "thread"]);

/** Collects stacks into the parallel arrays that a CallTree takes. */
class StackMerger {
    /** @type {Stacks} */
    stacks = { parent: [], frame: [], self: [], other: [] };
    /** @type {Map<number, number>} */
    #nodes = new Map();

    /** @param {number} frameCount */
    constructor(frameCount) {
        this.frameCount = frameCount;
    }

    /**
     * @param {number} parent
     * @param {number} frame
     */
    child(parent, frame) {
        const key = (parent + 1) * this.frameCount + frame;
        let node = this.#nodes.get(key);
        if (node === undefined) {
            const { stacks } = this;
            node = stacks.parent.push(parent) - 1;
            stacks.frame.push(frame);
            stacks.self.push(0);
            stacks.other.push(0);
            this.#nodes.set(key, node);
        }
        return node;
    }

    /**
     * @param {number} node
     * @param {number} self
     * @param {number} other
     */
    weigh(node, self, other) {
        this.stacks.self[node] += self;
        this.stacks.other[node] += other;
    }
}

/**
 * Inverts the stacks, so that leaves come first. The frame of a route or a thread stays at the
 * root, so that each keeps its own leaves.
 * @param {Stacks} stacks
 * @param {Frame[]} frames
 */
function invert({ parent, frame, self, other }, frames) {
    const merger = new StackMerger(frames.length);
    /** @type {number[]} */
    const tops = [];
    for (let leaf = 0; leaf < parent.length; leaf++) {
        const isHeading = HEADINGS.has(frames[frame[leaf]].category);
        const above = parent[leaf] === NONE ? NONE : tops[parent[leaf]];
        tops.push(isHeading ? merger.child(above, frame[leaf]) : above);
        if (!self[leaf] && !other[leaf]) continue;
        let node = tops[leaf];
        for (let at = leaf; at !== NONE; at = parent[at]) {
            if (!HEADINGS.has(frames[frame[at]].category)) node = merger.child(node, frame[at]);
        }
        merger.weigh(node, self[leaf], other[leaf]);
    }
    return merger.stacks;
}

/**
 * @param {ViewData} view
 * @param {State} state
 */
function reshape(view, state) {
    const frames = view.frames.map((frame) =>
        (state.lines && frame.line ? { ...frame, name: `${frame.name}:${frame.line}` } : frame));
    const name = state.own ? "[framework and runtime only]" : "[no stack]";
    const rest = frames.push({ name, module: "", category: "marker" }) - 1;
    const { isComparison } = view.raw;
    const self = view.weights(view.slicesIn(state));
    const other = isComparison
        ? view.weights(view.slicesIn({ ...state, before: !state.before })) : null;

    const merger = new StackMerger(frames.length);
    const places = new Int32Array(self.length);
    for (let node = 0; node < self.length; node++) {
        const above = view.parent[node] === NONE ? NONE : places[view.parent[node]];
        const frame = state.lines ? view.frame[node] : view.method[view.frame[node]];
        const hidden = (state.own && NOT_OWN.has(frames[frame].category)) ||
            (!state.routes && frames[frame].category === "route") ||
            (!state.threads && view.isThread(node));
        places[node] = hidden ? above : merger.child(above, frame);
        if (!self[node] && !other?.[node]) continue;
        const place = places[node] === NONE ? merger.child(NONE, rest) : places[node];
        merger.weigh(place, self[node], other?.[node] ?? 0);
    }
    const stacks = state.inverted ? invert(merger.stacks, frames) : merger.stacks;
    const side = state.before ? "before" : "after";
    return new CallTree(frames, stacks, isComparison ? side : null);
}

/**
 * For each key, the weight of the stacks that hold a node with it. Recursion counts once.
 * @param {Int32Array} parent of each node: an earlier one, or NONE
 * @param {Float64Array} self
 * @param {(node: number) => number} keyOf NONE to leave a node out
 */
function sumOncePerStack(parent, self, keyOf) {
    const total = self.slice();
    const firstChild = new Int32Array(parent.length).fill(NONE);
    const sibling = new Int32Array(parent.length);
    /** @type {number[]} A node to enter, or ~node for one to leave. */
    const pending = [];
    for (let node = parent.length - 1; node >= 0; node--) {
        if (total[node] === 0) continue;
        if (parent[node] === NONE) {
            pending.push(node);
            continue;
        }
        total[parent[node]] += total[node];
        sibling[node] = firstChild[parent[node]];
        firstChild[parent[node]] = node;
    }
    /** @type {Map<number, number>} */
    const sums = new Map();
    const open = new Set();
    for (let node; (node = pending.pop()) !== undefined;) {
        const key = keyOf(node < 0 ? ~node : node);
        if (node < 0) {
            open.delete(key);
            continue;
        }
        if (key !== NONE && !open.has(key)) {
            sums.set(key, (sums.get(key) ?? 0) + total[node]);
            open.add(key);
            pending.push(~node);
        }
        for (let child = firstChild[node]; child !== NONE; child = sibling[child]) {
            pending.push(child);
        }
    }
    return sums;
}
