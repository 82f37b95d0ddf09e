// The table of methods, and the callers, callees and hot lines of the chosen one.
/* global NONE, ROOT, byId, element, printable, sortableTable, sumOncePerStack, swatch */
/* exported showMethods */

const FIRST_NEIGHBOURS = 8;

/**
 * @typedef {object} MethodScene
 * @property {ViewData} view
 * @property {CallTree} tree not inverted, and not split by line
 * @property {State} state
 */

/**
 * @param {MethodScene} scene
 * @param {string} title
 * @param {Map<number, number>} sums by frame
 * @param {(frame: number) => string} nameOf
 */
function sumsSection({ view, tree }, title, sums, nameOf) {
    if (sums.size === 0) return [];
    const columns = [{ heading: "Total", type: view.raw.unit }, { heading: "", type: "share" },
        { heading: title, type: "text" }];
    const rows = [...sums].sort((a, b) => b[1] - a[1])
        .map(([frame, weight]) => [weight, weight, nameOf(frame)]);
    const table = sortableTable(columns, rows,
        { whole: tree.total[ROOT], sortedBy: 0, first: FIRST_NEIGHBOURS });
    table.dataset.section = title;
    return [table];
}

/**
 * @param {ViewData} view
 * @param {number} method
 */
function pathSection({ raw }, method) {
    const rows = raw.tables.find(({ key }) => key === "typical_paths")?.rows ?? [];
    const path = rows.find(([, type]) => type === raw.frames[method]?.name)?.[2];
    if (!Array.isArray(path)) return [];
    return [element("h3", ["A typical path from a root"]),
        element("ol", path.map((step) => element("li", [printable(step)])), "path")];
}

/**
 * @param {MethodScene} scene
 * @param {number} method
 */
function showDetails(scene, method) {
    const { view, tree, state } = scene;
    const { parent, frame, self } = tree;
    const callers = sumOncePerStack(parent, self, (node) =>
        (frame[node] === method && parent[node] > ROOT ? frame[parent[node]] : NONE));
    const callees = sumOncePerStack(parent, self, (node) =>
        (node > ROOT && frame[parent[node]] === method ? frame[node] : NONE));
    const lines = sumOncePerStack(view.parent, view.weights(view.slicesIn(state)), (node) => {
        const line = view.frame[node];
        return view.method[line] === method && view.frames[line].line ? line : NONE;
    });
    const name = (/** @type {number} */ other) => tree.frames[other].name;
    const place = (/** @type {number} */ line) =>
        `${view.raw.frames[line].file?.split(/[/\\]/).at(-1)}:${view.frames[line].line}`;
    const isHeap = view.raw.name === "heap";
    byId("details").replaceChildren(
        element("h2", [name(method)]),
        element("p", [tree.frames[method].module]),
        ...pathSection(view, method),
        ...sumsSection(scene, "Hot lines", lines, place),
        ...sumsSection(scene, isHeap ? "Kept alive by" : "Callers", callers, name),
        ...sumsSection(scene, isHeap ? "Keeps alive" : "Callees", callees, name));
}

/**
 * @param {CallTree} tree
 * @param {Float64Array} weights
 */
function weighFrames(tree, weights) {
    const self = new Float64Array(tree.frames.length);
    tree.frame.forEach((frame, node) => {
        self[frame] += weights[node];
    });
    const total = sumOncePerStack(tree.parent, weights, (node) =>
        (node === ROOT ? NONE : tree.frame[node]));
    return { self, total };
}

/**
 * @param {MethodScene} scene
 * @param {Matches | null} matches
 * @param {(method: number) => void} remember
 */
function showMethods(scene, matches, remember) {
    const { view, tree, state } = scene;
    const { unit, name } = view.raw;
    const own = weighFrames(tree, tree.self);
    const other = weighFrames(tree, tree.otherSelf);
    const total = (/** @type {number} */ frame) => own.total.get(frame) ?? 0;
    const methods = [...new Set([...own.total.keys(), ...other.total.keys()])]
        .filter((frame) => !matches || matches.frames[frame])
        .sort((a, b) => own.self[b] - own.self[a] || total(b) - total(a));
    const isHeap = name === "heap";
    const columns = [
        { heading: isHeap ? "Own" : "Self", type: unit }, { heading: "", type: "share" },
        { heading: isHeap ? "Retained" : "Total", type: unit }, { heading: "", type: "share" },
        { heading: tree.side && "Self change", type: `+${unit}` },
        { heading: tree.side && "Total change", type: `+${unit}` },
        { heading: isHeap ? "Type" : "Method", type: "text" },
    ];
    const sign = tree.side === "before" ? -1 : 1;
    const figure = (/** @type {number} */ atLeast) =>
        (view.raw.isLowerBound ? { atLeast } : atLeast);
    const rows = methods.map((frame) => [
        figure(own.self[frame]), own.self[frame], figure(total(frame)), total(frame),
        sign * (own.self[frame] - other.self[frame]),
        sign * (total(frame) - (other.total.get(frame) ?? 0)),
        tree.frames[frame].name,
    ]);
    const chosen = Math.max(methods.indexOf(state.method), 0);
    byId("method-list").replaceChildren(sortableTable(columns, rows, {
        whole: tree.total[ROOT],
        sortedBy: 0,
        chosen,
        badge: (row) => swatch(tree.frames[methods[row]].category),
        choose: (row) => {
            remember(methods[row]);
            showDetails(scene, methods[row]);
        },
    }));
    if (methods.length) showDetails(scene, methods[chosen]);
    else byId("details").replaceChildren();
}
