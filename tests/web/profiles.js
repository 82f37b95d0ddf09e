// Profiles with known answers.

/** Makes a report from [stack, self weight] pairs. A frame is a managed name or a whole frame. */
export function profile(stacks, overrides = {}) {
    const frames = [];
    const nodes = [];
    const frameIndex = new Map();
    const nodeIndex = new Map();
    for (const [stack, weight] of stacks) {
        let node = -1;
        for (const entry of stack) {
            const frame = entry.kind ? entry : { name: entry, kind: "managed", module: "Shop.dll" };
            if (!frameIndex.has(frame.name)) frameIndex.set(frame.name, frames.push(frame) - 1);
            const key = `${node} ${frame.name}`;
            if (!nodeIndex.has(key)) {
                nodeIndex.set(key, nodes.push(node, frameIndex.get(frame.name), 0) / 3 - 1);
            }
            node = nodeIndex.get(key);
        }
        nodes[3 * node + 2] += weight;
    }
    const header = { title: "dotnet shop.dll", view: "cpu", unit: "count", facts: [], notes: [] };
    return { ...header, frames, nodes, ...overrides };
}

const HOST = { name: "coreclr_execute_assembly", kind: "native", module: "libcoreclr.so" };
const SORT = { name: "System.Array.Sort", kind: "managed", module: "System.Private.CoreLib.dll" };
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
        frames.push({ name: `Shop.Generated.Method${i}`, kind: "managed", module: "Shop.dll" });
        nodes.push(Math.floor((i - 1) / 4), i, 1);
    }
    return profile([], { frames, nodes });
}
