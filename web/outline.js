// The call tree as an outline that opens level by level. For a heap, it is the dominator tree.
/* global NONE, ROOT, button, byId, element, formatPercent, formatWeight, swatch */
/* exported showOutline */

const BRANCHES_AT_ONCE = 100;
/** Browsers limit how deeply they lay out nested elements. */
const MOST_OPENED = 150;

/**
 * The nodes on the path to the heaviest match. With no match, the path follows each child that
 * holds at least half of its parent.
 * @param {CallTree} tree
 * @param {Matches | null} matches
 */
function nodesToOpen(tree, matches) {
    let last = matches ? tree.heaviestMatch(matches, ROOT) : NONE;
    if (last === NONE) {
        last = tree.children(ROOT)[0];
        for (let next; (next = tree.children(last)[0]) !== undefined; last = next) {
            if (tree.total[next] < tree.total[last] / 2) break;
        }
    }
    const open = new Set();
    for (; last !== NONE; last = tree.parent[last]) {
        if (tree.depth[last] < MOST_OPENED) open.add(last);
    }
    return open;
}

/**
 * @param {CallTree} tree
 * @param {Unit} unit
 * @param {Matches | null} matches
 */
function showOutline(tree, unit, matches) {
    const open = nodesToOpen(tree, matches);
    /** @type {(holder: HTMLElement, nodes: number[]) => void} */
    const addBranches = (holder, nodes) => {
        holder.append(...nodes.slice(0, BRANCHES_AT_ONCE).map(branch));
        const rest = nodes.slice(BRANCHES_AT_ONCE);
        if (rest.length === 0) return;
        const more = holder.appendChild(button([`Show more (${rest.length} left)`], () => {
            more.remove();
            addBranches(holder, rest);
        }, "more"));
    };
    /** @type {(node: number) => HTMLElement} */
    const branch = (node) => {
        const { name, category } = tree.frameOf(node);
        const label = element("span", [swatch(category),
            matches?.frames[tree.frame[node]] ? element("mark", [name]) : name], "label");
        label.style.marginLeft = `${(tree.depth[node] - 1) * 12}px`;
        const line = element("summary", [
            element("span", [formatWeight(tree.total[node], unit)]),
            element("span", [formatPercent(tree.total[node], tree.total[ROOT])]),
            element("span", [formatWeight(tree.self[node], unit)]),
            label,
        ]);
        const children = tree.children(node);
        const made = element("details", [line], children.length ? "" : "leaf");
        const fill = () => {
            if (made.childElementCount === 1) addBranches(made, children);
        };
        made.addEventListener("toggle", fill);
        made.open = open.has(node);
        if (made.open) fill();
        return made;
    };
    const heading = element("div", ["Total", "", "Self", ""].map((text) =>
        element("span", [text])), "columns");
    byId("outline").replaceChildren(heading);
    addBranches(byId("outline"), tree.children(ROOT));
}

/** @param {KeyboardEvent} event */
function moveInOutline(event) {
    const line = event.target;
    if (!(line instanceof HTMLElement && line.parentElement instanceof HTMLDetailsElement)) return;
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) {
        const lines = [...byId("outline").querySelectorAll("summary")]
            .filter((other) => !other.parentElement?.parentElement?.closest("details:not([open])"));
        lines[lines.indexOf(line) + step]?.focus();
    } else if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
        line.parentElement.open = event.key === "ArrowRight";
    } else {
        return;
    }
    event.preventDefault();
}

byId("outline").addEventListener("keydown", moveInOutline);
