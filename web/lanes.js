// What the timeline shows: a value for each lane in each bin of time.
/* global NONE, formatWeight */
/* exported makeLanes */

const MOST_BINS = 200;
/** Shorter bins would show sampling noise rather than the program's behaviour. */
const SHORTEST_BIN = 5e7;
const MOST_THREADS = 6;

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} colour
 * @property {"bars" | "level" | "strip"} shape a strip is a thread's share of one core
 * @property {Float64Array} values NaN where nothing is known
 * @property {(value: number) => string} spell
 */
/** @typedef {{count: number, slices: number, length: (bin: number) => number}} Bins */

/** @param {RawReport} report */
function binsOf({ duration, slice }) {
    const slices = Math.ceil(Math.max(duration / MOST_BINS, SHORTEST_BIN) / slice);
    // The last bin includes the remainder. In a short bin, one sample would make a spike.
    const count = Math.max(Math.floor(duration / (slices * slice)), 1);
    const length = (/** @type {number} */ bin) =>
        (bin < count - 1 ? slices * slice : duration - bin * slices * slice);
    return { count, slices, length };
}

/**
 * Weight per second in each bin, for each group of nodes.
 * @param {ViewData} view
 * @param {Bins} bins
 * @param {(node: number) => number} groupOf
 */
function ratesOf(view, bins, groupOf = () => 0) {
    const moments = view.raw.moments ?? [];
    /** @type {Map<number, Float64Array>} */
    const groups = new Map();
    for (let i = 0; i < moments.length; i += 3) {
        const group = groupOf(moments[i]);
        const values = groups.get(group) ?? new Float64Array(bins.count);
        const bin = Math.min(Math.floor(moments[i + 1] / bins.slices), bins.count - 1);
        values[bin] += (moments[i + 2] * 1e9) / bins.length(bin);
        groups.set(group, values);
    }
    return groups;
}

/**
 * @param {ViewData} cpu
 * @param {Bins} bins
 * @returns {Lane[]}
 */
function threadLanes(cpu, bins) {
    const threads = new Int32Array(cpu.parent.length);
    cpu.parent.forEach((parent, node) => {
        const inherited = parent === NONE ? NONE : threads[parent];
        threads[node] = cpu.isThread(node) ? cpu.frame[node] : inherited;
    });
    const sum = (/** @type {Float64Array} */ values) => values.reduce((a, b) => a + b);
    return [...ratesOf(cpu, bins, (node) => threads[node])]
        .filter(([frame]) => frame !== NONE)
        .sort((a, b) => sum(b[1]) - sum(a[1]))
        .slice(0, MOST_THREADS)
        .map(([frame, values]) => ({
            name: cpu.frames[frame].name.slice(1, -1).replace("tid=", ""),
            colour: "busy",
            shape: "strip",
            values,
            spell: (value) => `${Math.round(value / 1e7)}%`,
        }));
}

/**
 * @param {RawReport} report
 * @param {Bins} bins
 * @returns {Lane[]}
 */
function collectionLanes({ collections = [], slice }, bins) {
    const width = bins.slices * slice;
    const binOf = (/** @type {number} */ at) => Math.min(Math.floor(at / width), bins.count - 1);
    const paused = new Float64Array(bins.count);
    const sizes = new Float64Array(bins.count).fill(NaN);
    for (const [time, pause, size] of [...collections].sort((a, b) => a[0] - b[0])) {
        for (let bin = binOf(time); bin <= binOf(time + pause); bin++) {
            const end = Math.min(time + pause, bin * width + bins.length(bin));
            paused[bin] += Math.max(end - Math.max(time, bin * width), 0) / bins.length(bin);
        }
        if (size !== null) sizes[binOf(time)] = size;
    }
    for (let bin = 1; bin < bins.count; bin++) {
        if (Number.isNaN(sizes[bin])) sizes[bin] = sizes[bin - 1];
    }
    return [
        { name: "GC pauses", colour: "grew", shape: "bars", values: paused,
            spell: (value) => `${(100 * value).toFixed(1)}%` },
        { name: "Heap after GC", colour: "type", shape: "level", values: sizes,
            spell: (value) => formatWeight(value, "bytes") },
    ];
}

/**
 * @param {RawReport} report
 * @param {ViewData[]} views
 */
function makeLanes(report, views) {
    const bins = binsOf(report);
    /** @type {(lane: RawLane) => Lane[]} */
    const rateLane = ({ view: name, label, colour, busy }) => {
        const view = views.find(({ raw }) => raw.name === name);
        if (!view) return [];
        const { unit } = view.raw;
        const spell = (/** @type {number} */ value) => (unit === "nanoseconds"
            ? `${(value / 1e9).toFixed(2)} ${busy}` : `${formatWeight(Math.round(value), unit)}/s`);
        return [...ratesOf(view, bins).values()].map((values) =>
            ({ name: label, colour, shape: "bars", values, spell }));
    };
    const cpu = views.find(({ raw }) => raw.name === "cpu" && raw.unit === "nanoseconds");
    const lanes = report.lanes.flatMap((lane) => [
        ...rateLane(lane),
        ...(cpu && lane.view === "cpu" ? threadLanes(cpu, bins) : []),
        ...(lane.view === "alloc" ? collectionLanes(report, bins) : []),
    ]);
    return { bins, lanes: lanes.filter(({ values }) => values.some((value) => value > 0)) };
}
