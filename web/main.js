// Reads the embedded profile, fills in the header and opens the view.
/* global CallTree, FlameView, ROOT, byId, element, printable */

/**
 * @typedef {object} Profile
 * @property {string} title
 * @property {string} view
 * @property {Unit} unit
 * @property {[string, string][]} facts
 * @property {string[]} notes warnings about the recording
 * @property {RawFrame[]} frames
 * @property {number[]} nodes triples of parent (an earlier node, or -1), frame and self weight
 */

/** @param {Profile} report */
function showHeader(report) {
    const title = printable(report.title);
    document.title = `${title} · ${printable(report.view)} · corscope`;
    byId("title").textContent = title;
    byId("title").title = title;
    byId("view").textContent = printable(report.view);
    for (const [label, value] of report.facts) {
        const pair = [element("dt", [printable(label)]), element("dd", [printable(value)])];
        byId("facts").append(element("div", pair));
    }
    for (const note of report.notes) byId("notes").append(element("li", [printable(note)]));
}

function main() {
    /** @type {Profile} */
    const report = JSON.parse(byId("data").textContent ?? "");
    showHeader(report);
    const tree = new CallTree(report.frames, report.nodes);
    if (tree.total[ROOT] > 0) new FlameView(tree, report.unit).open();
    else byId("empty").hidden = false;
}

main();
