// The data that corscope embeds in the page, and a view's weights over a range of time.
/* global describeFrame */
/* exported ViewData */

/**
 * @typedef {object} RawReport
 * @property {string} title
 * @property {string} view the one to open with
 * @property {number} duration in nanoseconds, as all times are
 * @property {number} slice the length of the slices of time that moments refer to; 0 for none
 * @property {boolean} lines whether to open split by line
 * @property {boolean} threads whether to open split by thread
 * @property {boolean} routes whether to open split by route
 * @property {{rule: string, view: string, method: string, text: string}[]} [findings]
 * @property {[number, number, number | null][]} [collections] time, pause, heap size after
 * @property {RawLane[]} lanes the timeline's lanes in order, also of views that were not recorded
 * @property {RawView[]} views
 */
/**
 * @typedef {object} RawLane
 * @property {string} view
 * @property {string} label
 * @property {string} colour
 * @property {string} busy what a second of time in each second is called, such as "cores"
 */
/**
 * @typedef {object} RawView
 * @property {string} name
 * @property {string} title
 * @property {Unit} unit
 * @property {[string, string][]} facts
 * @property {string[]} notes warnings about the recording
 * @property {boolean} isComparison
 * @property {boolean} isLowerBound whether the true weights may be higher
 * @property {RawFrame[]} frames a method has one for each of its lines
 * @property {number[]} nodes triples of parent (an earlier node, or -1), frame and self weight
 * @property {number[]} [moments] triples of node, slice and weight. A comparison has slice 0 for
 *     before and 1 for after. A view of a state, such as the heap, has none.
 * @property {RawTable[]} tables
 */
/**
 * @typedef {object} RawTable
 * @property {string} key
 * @property {string | null} title null if it is not for showing
 * @property {Column[]} columns
 * @property {number} count of all rows, of which only the first may be here
 * @property {Cell[][]} rows
 */
/** @typedef {{key?: string, heading: string | null, type: string}} Column */
/** @typedef {{atLeast: number}} LowerBound */
/** @typedef {number | LowerBound | string | string[] | Record<string, string> | null} Cell */
/** @typedef {[number, number]} Slices the first, and the one after the last */

class ViewData {
    /** @param {RawView} raw */
    constructor(raw) {
        this.raw = raw;
        this.frames = raw.frames.map(describeFrame);
        this.hasTimes = Boolean(raw.moments) && !raw.isComparison;
        const count = raw.nodes.length / 3;
        this.parent = new Int32Array(count);
        this.frame = new Int32Array(count);
        this.self = new Float64Array(count);
        for (let node = 0; node < count; node++) {
            this.parent[node] = raw.nodes[3 * node];
            this.frame[node] = raw.nodes[3 * node + 1];
            this.self[node] = raw.nodes[3 * node + 2];
        }
        /** @type {Map<string, number>} */
        const firsts = new Map();
        /** For each frame, the first frame of its method. */
        this.method = Int32Array.from(raw.frames, ({ name, kind, module, tier }, frame) => {
            const key = `${kind}\n${module}\n${name}\n${tier}`;
            if (!firsts.has(key)) firsts.set(key, frame);
            return firsts.get(key) ?? frame;
        });
        for (const [frame, first] of this.method.entries()) {
            this.frames[first].inlined ||= this.frames[frame].inlined;
        }
        this.hasLines = raw.frames.some((frame) => frame.line);
        this.hasThreads = this.frame.some((_, node) => this.isThread(node));
        this.hasRoutes = raw.frames.some(({ kind }) => kind === "route");
    }

    /** @param {number} node */
    isThread(node) {
        const { kind, name } = this.raw.frames[this.frame[node]];
        return kind === "thread" && / ?tid=\d+\]$/.test(name);
    }

    /**
     * Each node's self weight.
     * @param {Slices | null} range
     */
    weights(range) {
        const { moments } = this.raw;
        if (!range || !moments) return this.self;
        const weights = new Float64Array(this.self.length);
        for (let i = 0; i < moments.length; i += 3) {
            const slice = moments[i + 1];
            if (slice >= range[0] && slice < range[1]) weights[moments[i]] += moments[i + 2];
        }
        return weights;
    }

    /**
     * The time slices that the state selects. In a comparison, that is the side whose weights give
     * the frames their widths.
     * @param {State} state
     * @returns {Slices | null}
     */
    slicesIn(state) {
        if (this.raw.isComparison) return state.before ? [0, 1] : [1, 2];
        return state.range;
    }
}
