// The call tree: totals, layout and search. It knows nothing of the page.
/* global searchNames */
/* exported ROOT, NONE, CallTree */

/** The node added above the profile's roots. */
const ROOT = 0;
const NONE = -1;

/** @typedef {{parent: number[], frame: number[], self: number[], other: number[]}} Stacks */
/**
 * @typedef {object} Matches
 * @property {Uint8Array} frames 1 for each frame that matches
 * @property {number} weight of the stacks that hold a match, each counted once
 */

/**
 * Nodes are indexes into parallel arrays. A parent precedes its children, so every pass is a
 * plain loop, however deep the stacks. A node covers [start, start + total) of the whole weight.
 */
class CallTree {
    /**
     * @param {Frame[]} frames
     * @param {Stacks} stacks
     * @param {"before" | "after" | null} side of a comparison; the other weights are the other side
     */
    constructor(frames, stacks, side) {
        const count = stacks.parent.length + 1;
        this.side = side;
        /** @type {Frame[]} */
        this.frames = [...frames, { name: "all", module: "", category: "root" }];
        this.parent = new Int32Array(count);
        this.frame = new Int32Array(count);
        this.depth = new Int32Array(count);
        this.self = new Float64Array(count);
        this.parent[ROOT] = NONE;
        this.frame[ROOT] = frames.length;
        this.self.set(stacks.self, 1);
        this.frame.set(stacks.frame, 1);
        this.otherSelf = new Float64Array(count);
        this.otherSelf.set(stacks.other, 1);
        for (let node = 1; node < count; node++) {
            this.parent[node] = stacks.parent[node - 1] + 1;
            this.depth[node] = this.depth[this.parent[node]] + 1;
        }

        this.total = this.self.slice();
        this.otherTotal = this.otherSelf.slice();
        /** The greatest depth at or below each node. */
        this.deepest = this.depth.slice();
        for (let node = count - 1; node > ROOT; node--) {
            const parent = this.parent[node];
            this.otherTotal[parent] += this.otherTotal[node];
            if (this.total[node] === 0) continue;
            this.total[parent] += this.total[node];
            this.deepest[parent] = Math.max(this.deepest[parent], this.deepest[node]);
        }

        this.start = new Float64Array(count);
        /** @type {number[][]} The nodes of each depth that have any weight, left to right. */
        this.rows = Array.from({ length: this.deepest[ROOT] + 1 }, () => []);
        this.#layOut();
    }

    /** Puts the heaviest sibling first. Ties go by name, so input order never matters. */
    #layOut() {
        const { parent, start, total } = this;
        /** @type {(a: number, b: number) => number} */
        const byName = (a, b) => {
            const [first, second] = [this.frameOf(a).name, this.frameOf(b).name];
            return first < second ? -1 : Number(first > second);
        };
        this.rows[0].push(ROOT);
        for (let node = 1; node < total.length; node++) {
            if (total[node] > 0) this.rows[this.depth[node]].push(node);
        }
        const used = new Float64Array(total.length);
        for (const row of this.rows.slice(1)) {
            row.sort((a, b) =>
                start[parent[a]] - start[parent[b]] || total[b] - total[a] || byName(a, b));
            for (const node of row) {
                start[node] = start[parent[node]] + used[parent[node]];
                used[parent[node]] += total[node];
            }
        }
    }

    /** @param {number} node */
    frameOf(node) {
        return this.frames[this.frame[node]];
    }

    /**
     * A node's totals before and after, in a comparison.
     * @param {number} node
     */
    sides(node) {
        const pair = [this.total[node], this.otherTotal[node]];
        return this.side === "before" ? pair : pair.reverse();
    }

    /**
     * Heaviest first.
     * @param {number} node
     */
    children(node) {
        const row = this.rows[this.depth[node] + 1] ?? [];
        return row.slice(this.seek(row, this.start[node]), this.seek(row, this.end(node)));
    }

    /**
     * The frames from the root to a node. They identify it in any tree of the same view.
     * @param {number} node
     */
    pathTo(node) {
        const path = [];
        for (; node !== ROOT; node = this.parent[node]) path.push(this.frame[node]);
        return path.reverse();
    }

    /**
     * Follows a path as far as this tree has it, and returns the last node.
     * @param {number[]} path
     */
    follow(path) {
        let node = ROOT;
        for (const frame of path) {
            const next = this.children(node).find((child) => this.frame[child] === frame);
            if (next === undefined) break;
            node = next;
        }
        return node;
    }

    /** @param {number} node */
    end(node) {
        return this.start[node] + this.total[node];
    }

    /**
     * Whether two nodes lie on one stack.
     * @param {number} a
     * @param {number} b
     */
    overlap(a, b) {
        return this.start[a] < this.end(b) && this.start[b] < this.end(a);
    }

    /**
     * The index in a row of the first node that ends after an offset.
     * @param {number[]} row
     * @param {number} offset
     */
    seek(row, offset) {
        let low = 0;
        let high = row.length;
        while (low < high) {
            const middle = (low + high) >> 1;
            if (this.end(row[middle]) > offset) high = middle;
            else low = middle + 1;
        }
        return low;
    }

    /**
     * @param {number} depth
     * @param {number} offset
     */
    nodeAt(depth, offset) {
        const row = this.rows[depth] ?? [];
        const node = row[this.seek(row, offset)];
        return node !== undefined && this.start[node] <= offset ? node : NONE;
    }

    /**
     * @param {number} node
     * @param {number} step -1 for the node to the left, 1 for the one to the right
     */
    beside(node, step) {
        const row = this.rows[this.depth[node]];
        return row[this.seek(row, this.start[node]) + step] ?? NONE;
    }

    /**
     * @param {string} query
     * @returns {Matches}
     */
    search(query) {
        const isWanted = searchNames(query, this.frames.map((frame) => frame.name));
        const frames = Uint8Array.from(this.frames, (frame) =>
            Number(frame.category !== "root" && isWanted(frame.name)));
        const covered = new Uint8Array(this.total.length);
        let weight = 0;
        for (let node = 1; node < covered.length; node++) {
            covered[node] = covered[this.parent[node]];
            if (covered[node] || !frames[this.frame[node]]) continue;
            covered[node] = 1;
            weight += this.total[node];
        }
        return { frames, weight };
    }

    /**
     * The heaviest matching node at or below `top`, or NONE.
     * @param {Matches} matches
     * @param {number} top
     */
    heaviestMatch(matches, top) {
        let heaviest = NONE;
        let weight = 0;
        for (let node = top; node < this.total.length; node++) {
            if (!matches.frames[this.frame[node]] || this.total[node] <= weight) continue;
            if (!this.overlap(node, top)) continue;
            heaviest = node;
            weight = this.total[node];
        }
        return heaviest;
    }
}
