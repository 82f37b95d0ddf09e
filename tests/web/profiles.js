// Profiles with known answers.

const OF_SHOP = { kind: "managed", module: "Shop.dll", mine: true };

/**
 * Makes a view from [stack, self weight, slice] lists. A frame is a managed name or a whole frame.
 */
export function view(stacks, overrides = {}) {
    const moments = [];
    const frames = [];
    const nodes = [];
    const frameIndex = new Map();
    const nodeIndex = new Map();
    for (const [stack, weight, slice] of stacks) {
        let node = -1;
        for (const entry of stack) {
            const frame = entry.kind ? entry : { name: entry, ...OF_SHOP };
            const name = `${frame.name} ${frame.line}`;
            if (!frameIndex.has(name)) frameIndex.set(name, frames.push(frame) - 1);
            const key = `${node} ${name}`;
            if (!nodeIndex.has(key)) {
                nodeIndex.set(key, nodes.push(node, frameIndex.get(name), 0) / 3 - 1);
            }
            node = nodeIndex.get(key);
        }
        nodes[3 * node + 2] += weight;
        if (slice !== undefined) moments.push(node, slice, weight);
    }
    const header = {
        name: "cpu", title: "CPU", unit: "count", facts: [], notes: [], isComparison: false,
    };
    return { ...header, frames, nodes, tables: [], ...moments.length && { moments }, ...overrides };
}

const LANES = [
    { view: "cpu", label: "CPU", colour: "application", busy: "cores" },
    { view: "alloc", label: "Allocation", colour: "framework", busy: "threads" },
    { view: "exceptions", label: "Exceptions", colour: "marker", busy: "threads" },
];

export function reportOf(views, overrides = {}) {
    const header = { title: "dotnet shop.dll", view: views[0].name, duration: 1e10, slice: 0 };
    const switches = { lines: false, threads: false, routes: false };
    return { ...header, ...switches, lanes: LANES, views, ...overrides };
}

export function profile(stacks, overrides = {}) {
    return reportOf([view(stacks, overrides)]);
}

const HOST = { name: "coreclr_execute_assembly", kind: "native", module: "libcoreclr.so" };
const SORT = {
    name: "System.Array.Sort", kind: "managed", module: "System.Private.CoreLib.dll", inlined: true,
};
const UNKNOWN = { name: "[unknown]", kind: "marker", module: "" };
const MAIN = [HOST, "Shop.Program.Main"];

/**
 * Ten seconds, given lightest first so that the page has to sort them:
 *
 *     0  all
 *     1  coreclr_execute_assembly 0-90%                  [unknown] 90-100%
 *     2  Main 0-90%
 *     3  Cart.Total 0-60%            Order.Save 60-85%
 *     4  Cart.Price 0-40%            Array.Sort 60-75%, Cart.Price 75-80%
 *     5  Cart.Total 0-10%
 */
export const SHOP = profile([
    [[UNKNOWN], 1e9],
    [MAIN, 0.5e9],
    [[...MAIN, "Shop.Order.Save", "Shop.Cart.Price"], 0.5e9],
    [[...MAIN, "Shop.Order.Save", SORT], 1.5e9],
    [[...MAIN, "Shop.Order.Save"], 0.5e9],
    [[...MAIN, "Shop.Cart.Total"], 2e9],
    [[...MAIN, "Shop.Cart.Total", "Shop.Cart.Price"], 3e9],
    [[...MAIN, "Shop.Cart.Total", "Shop.Cart.Price", "Shop.Cart.Total"], 1e9],
], {
    unit: "nanoseconds",
    facts: [["CPU time", "10.0 s in 1,000 samples at 100 Hz"], ["Runtime", ".NET 10.0.12"]],
    notes: ["3 samples were lost."],
});

/** A tree of `count` nodes, four children to each, all of weight 1 and named by their index. */
export function bushyProfile(count) {
    const frames = [];
    const nodes = [];
    for (let i = 0; i < count; i++) {
        frames.push({ name: `Shop.Generated.Method${i}`, ...OF_SHOP });
        nodes.push(Math.floor((i - 1) / 4), i, 1);
    }
    return profile([], { frames, nodes });
}

const thread = (name) => ({ name: `[${name} tid=${name.length}]`, kind: "thread", module: "" });
const type = (name) => ({ name, kind: "type", module: "" });
const totalAt = (line) =>
    ({ name: "Shop.Cart.Total", ...OF_SHOP, file: "/src/Cart.cs", line });

/** Ten slices of a second. One thread works in seconds 1 and 2, and another in 7 and 8. */
export const DAY = reportOf([
    view([
        [[thread("early"), ...MAIN, totalAt(10)], 1e9, 1],
        [[thread("early"), ...MAIN, totalAt(12), "Shop.Cart.Price", totalAt(12)], 0.5e9, 2],
        [[thread("late"), ...MAIN, "Shop.Order.Save", SORT], 0.75e9, 7],
        [[thread("late"), ...MAIN, "Shop.Order.Save", totalAt(10)], 0.25e9, 8],
        [[thread("late"), HOST], 0.5e9, 8],
    ], { unit: "nanoseconds" }),
    view([
        [["Shop.Cart.Total", type("System.FormatException")], 3, 2],
        [["Shop.Order.Save", type("System.IO.IOException")], 40, 7],
    ], {
        name: "exceptions",
        title: "Exceptions",
        tables: [{
            key: "throws",
            title: "Throws",
            count: 2,
            columns: [{ heading: "At", type: "moment" }, { heading: "Count", type: "count" },
                { heading: "Type", type: "text" }],
            rows: [[2.5e9, 3, "System.FormatException"], [7.5e9, 40, "System.IO.IOException"]],
        }],
    }),
    view([
        [[type("Shop.Cache")], 24],
        [[type("Shop.Cache"), type("byte[]")], 1000],
    ], {
        name: "heap",
        title: "Heap",
        unit: "bytes",
        tables: [{ key: "typical_paths", title: null, count: 1, columns: [],
            rows: [[5, "byte[]", ["static Shop.Program.cache", "Shop.Cache.items"]]] }],
    }),
], {
    slice: 1e9,
    collections: [[2e9, 1e8, 4096], [7e9, 3e8, 8192]],
    findings: [{ rule: "", view: "exceptions", method: "Shop.Order.Save", text: "A storm." }],
});

const route = (name) => ({ name, kind: "route", module: "" });

export const SERVICE = profile([
    [[route("GET /orders"), "Shop.Orders.Get", "Shop.Signer.Sign"], 30],
    [[route("POST /carts"), "Shop.Carts.Add", "Shop.Signer.Sign"], 10],
]);

export const COMPARISON = profile([
    [["Shop.Grows"], 10, 0], [["Shop.Grows"], 50, 1],
    [["Shop.Shrinks"], 60, 0], [["Shop.Shrinks"], 30, 1],
    [["Shop.Stays"], 20, 0], [["Shop.Stays"], 20, 1],
    [["Shop.Goes"], 5, 0],
], { isComparison: true });
