// A table that sorts by any column.
/* global button, element, formatChange, formatMoment, formatPercent, formatWeight, printable */
/* exported sortableTable */

const ROWS_AT_ONCE = 200;
const TEXT_TYPES = new Set(["text", "fields", "steps"]);

/**
 * @typedef {object} TableOptions
 * @property {number} [whole] what cells of the type "share" are parts of
 * @property {(row: number) => Node} [badge] goes before the last cell's text
 * @property {(row: number) => void} [choose]
 * @property {number} [chosen]
 * @property {number} [first] how many rows to show until more are asked for
 * @property {number} [sortedBy] the column that the rows come sorted by, largest first
 */

/**
 * @param {Cell} cell
 * @returns {cell is LowerBound}
 */
function isLowerBound(cell) {
    return typeof Object(cell).atLeast === "number";
}

/**
 * @param {Cell} cell
 * @param {string} type
 * @param {number} whole
 * @returns {HTMLElement}
 */
function tableCell(cell, type, whole) {
    /** @type {(text: Node | string) => HTMLElement} */
    const make = (text) => element("td", [text], TEXT_TYPES.has(type) ? type : "figure");
    if (cell === null) return make("–");
    if (isLowerBound(cell)) return make(`≥ ${tableCell(cell.atLeast, type, whole).textContent}`);
    if (typeof cell === "string") return make(printable(cell));
    if (Array.isArray(cell)) {
        return make(element("ol", cell.map((step) => element("li", [printable(step)]))));
    }
    if (typeof cell === "object") {
        return make(printable(Object.entries(cell).map((pair) => pair.join("=")).join("  ")));
    }
    if (type === "number") return make(String(cell));
    if (type === "fraction") return cell ? tableCell(cell, "share", 1) : make("");
    if (type === "moment") return make(formatMoment(cell));
    if (type[0] === "+") return make(formatChange(cell, /** @type {Unit} */ (type.slice(1))));
    if (type !== "share") return make(formatWeight(cell, /** @type {Unit} */ (type)));
    const made = make(formatPercent(cell, whole));
    made.classList.add("share");
    made.style.setProperty("--share", `${(100 * cell) / whole}%`);
    return made;
}

/**
 * @param {Cell} a
 * @param {Cell} b
 * @returns {number}
 */
function compareCells(a, b) {
    if (isLowerBound(a)) return compareCells(a.atLeast, b);
    if (isLowerBound(b)) return compareCells(a, b.atLeast);
    if (typeof a === "number" && typeof b === "number") return a - b;
    if (a === null || b === null) return Number(b === null) - Number(a === null);
    const [first, second] = [a, b].map((cell) => JSON.stringify(cell));
    return first < second ? -1 : Number(first > second);
}

/**
 * @param {HTMLElement} line
 * @param {() => void} choose
 */
function makeChoosable(line, choose) {
    line.tabIndex = 0;
    line.addEventListener("focus", () => {
        line.parentElement?.querySelector("[aria-current]")?.removeAttribute("aria-current");
        line.setAttribute("aria-current", "true");
        choose();
    });
    line.addEventListener("keydown", (event) => {
        const next = { ArrowUp: line.previousSibling, ArrowDown: line.nextSibling }[event.key];
        if (!(next instanceof HTMLElement)) return;
        next.focus();
        event.preventDefault();
    });
}

/**
 * @param {Column[]} columns
 * @param {Cell[][]} rows
 * @param {TableOptions} options
 */
function sortableTable(columns, rows, options) {
    const { whole = 0, first = ROWS_AT_ONCE, badge, choose, chosen, sortedBy } = options;
    const shown = [...columns.keys()].filter((column) => columns[column].heading !== null);
    const order = [...rows.keys()];
    const body = element("tbody", []);
    const more = button([], () => addRows(), "more");
    const addRows = () => {
        const from = body.childElementCount;
        for (const row of order.slice(from, from ? from + ROWS_AT_ONCE : first)) {
            const cells = shown.map((i) => tableCell(rows[row][i], columns[i].type, whole));
            if (badge) cells[cells.length - 1].prepend(badge(row));
            const line = body.appendChild(element("tr", cells));
            if (choose) makeChoosable(line, () => choose(row));
            if (row === chosen) line.setAttribute("aria-current", "true");
        }
        const left = rows.length - body.childElementCount;
        more.textContent = `Show more (${formatWeight(left, "count")} left)`;
        more.hidden = left === 0;
    };
    const headings = shown.map((column) => {
        const { heading, type } = columns[column];
        const cell = element("th", [], TEXT_TYPES.has(type) ? "" : "figure");
        if (column === sortedBy) cell.ariaSort = "descending";
        if (!heading) return cell;
        cell.append(button([heading], () => {
            const rising = cell.ariaSort ? cell.ariaSort === "descending" : TEXT_TYPES.has(type);
            for (const other of headings) other.ariaSort = null;
            cell.ariaSort = rising ? "ascending" : "descending";
            order.sort((a, b) =>
                compareCells(rows[a][column], rows[b][column]) * (rising ? 1 : -1));
            body.replaceChildren();
            addRows();
        }));
        return cell;
    });
    addRows();
    const head = element("thead", [element("tr", headings)]);
    return element("div", [element("table", [head, body]), more]);
}
