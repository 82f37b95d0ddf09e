// What the reader has chosen. It lives in the URL's fragment, so a link shows the same thing.
/* exported PANELS, SWITCHES, readState, writeState */

const PANELS = /** @type {const} */ (["flame", "methods", "outline", "tables"]);
const SWITCHES = /** @type {const} */ (
    ["inverted", "routes", "threads", "own", "lines", "before"]);

/**
 * @typedef {object} Choices
 * @property {string} view
 * @property {typeof PANELS[number]} panel
 * @property {string} search
 * @property {number[]} zoom the frames that lead to the node that fills the width
 * @property {number} method the frame whose details are shown, or -1
 * @property {Slices | null} range
 * @property {string} theme light, dark, or empty to follow the system
 */
/** @typedef {Choices & Record<typeof SWITCHES[number], boolean>} State */

/**
 * Parses the URL's fragment. Any missing or invalid field gets its default.
 * @param {RawReport} report
 * @param {string} fragment
 * @returns {State}
 */
function readState(report, fragment) {
    const fields = new URLSearchParams(fragment.replace(/^#/, ""));
    /** @type {(key: string) => number[]} */
    const numbers = (key) => {
        const text = fields.get(key) ?? "";
        return /^\d+(-\d+)*$/.test(text) ? text.split("-").map(Number) : [];
    };
    /** @type {(key: string, usual?: boolean) => boolean} */
    const isOn = (key, usual = false) => (fields.has(key) ? fields.get(key) === "1" : usual);
    const [from, to] = numbers("range");
    return {
        view: report.views.find(({ name }) => name === fields.get("view"))?.name ?? report.view,
        panel: PANELS.find((panel) => panel === fields.get("panel")) ?? "flame",
        search: fields.get("search") ?? "",
        zoom: numbers("zoom"),
        method: numbers("method")[0] ?? -1,
        range: from < to && from * report.slice < report.duration && report.slice
            ? [from, to] : null,
        theme: ["light", "dark"].find((theme) => theme === fields.get("theme")) ?? "",
        inverted: isOn("inverted"),
        routes: isOn("routes", report.routes),
        threads: isOn("threads", report.threads),
        own: isOn("own"),
        lines: isOn("lines", report.lines),
        before: isOn("before"),
    };
}

/**
 * @param {RawReport} report
 * @param {State} state
 */
function writeState(report, state) {
    /** @type {(value: unknown) => string} */
    const spell = (value) => {
        if (typeof value === "boolean") return value ? "1" : "0";
        return Array.isArray(value) ? value.join("-") : String(value ?? "");
    };
    const usual = new Map(Object.entries(readState(report, "")));
    const changed = Object.entries(state)
        .filter(([key, value]) => spell(value) !== spell(usual.get(key)))
        .map(([key, value]) => [key, spell(value)]);
    history.replaceState(null, "", `#${new URLSearchParams(changed)}`);
}
