// What surrounds the panels: the title, the findings, the list of views and a view's facts.
/* global button, byId, element, printable */
/* exported showFindings, showViewHeading, showViewList */

/**
 * @param {RawReport} report
 * @param {(view: string) => void} open
 */
function showViewList(report, open) {
    const title = printable(report.title);
    document.title = `${title} · corscope`;
    byId("title").textContent = title;
    byId("title").title = title;
    byId("views").append(...report.views.map((view) =>
        button([printable(view.title)], () => open(view.name))));
}

/**
 * @param {RawReport} report
 * @param {(view: string, method: string) => void} open
 */
function showFindings({ findings = [], views }, open) {
    byId("findings").hidden = findings.length === 0;
    byId("finding-list").append(...findings.map(({ text, view, method }) => {
        const canShow = method && views.some(({ name }) => name === view);
        const link = canShow ? [" ", button(["Show"], () => open(view, method), "link")] : [];
        return element("li", [printable(text), ...link]);
    }));
}

/**
 * @param {RawReport} report
 * @param {RawView} view
 */
function showViewHeading(report, view) {
    [...byId("views").children].forEach((tab, i) => {
        tab.ariaPressed = String(report.views[i] === view);
    });
    byId("facts").replaceChildren(...view.facts.flatMap(([label, value]) =>
        [element("dt", [printable(label)]), element("dd", [printable(value)])]));
    byId("notes").replaceChildren(...view.notes.map((note) => element("li", [printable(note)])));
    const isHeap = view.name === "heap";
    byId("show-methods").textContent = isHeap ? "Types" : "Methods";
    byId("show-outline").textContent = isHeap ? "Dominators" : "Call tree";
}
