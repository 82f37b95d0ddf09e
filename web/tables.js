// A view's own tables, as the text report has them.
/* global byId, element, formatWeight, printable, searchNames, sortableTable */
/* exported showTables, tablesOf */

const FIRST_ROWS = 10;

/** @param {ViewData} view */
function tablesOf(view) {
    return view.raw.tables.filter(({ title, count }) => title && count);
}

/**
 * @param {ViewData} view
 * @param {string} search
 * @param {[number, number] | null} times
 */
function showTables(view, search, times) {
    /** @type {(cell: Cell) => string[]} */
    const textsOf = (cell) => (typeof cell === "string" ? [cell] : Object.values(cell ?? 0))
        .filter((text) => typeof text === "string").map(printable);
    const isWanted = searchNames(search,
        search ? tablesOf(view).flatMap(({ rows }) => rows.flat().flatMap(textsOf)) : []);
    const sections = tablesOf(view).map(({ key, title, columns, count, rows }) => {
        const clock = columns.findIndex(({ type }) => type === "moment");
        const kept = rows.filter((row) => {
            const time = Number(row[clock]);
            if (times && clock >= 0 && !(time >= times[0] && time < times[1])) return false;
            return !search || row.flatMap(textsOf).some(isWanted);
        });
        const remarks = [];
        if (times) remarks.push(clock < 0 ? "Of the whole recording." : "In the chosen range.");
        if (count > rows.length) {
            const [here, all] = [rows.length, count].map((size) => formatWeight(size, "count"));
            remarks.push(`The page has the first ${here} of ${all} rows; --top 0 prints all.`);
        }
        const section = element("section", [
            element("h2", [printable(title ?? ""), element("small", [remarks.join(" ")])]),
            kept.length ? sortableTable(columns, kept, { first: FIRST_ROWS })
                : element("p", ["No row matches."]),
        ]);
        section.dataset.table = key;
        return section;
    });
    byId("tables").replaceChildren(...sections);
}
