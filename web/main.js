// Reads the embedded report, and connects the controls and the keyboard to the page.
/* global PANELS, Page, SWITCHES, byId, readState, showFindings, showViewList */

/** @type {Record<string, typeof SWITCHES[number] | undefined>} */
const SWITCH_KEYS = {
    i: "inverted", r: "routes", t: "threads", h: "own", l: "lines", b: "before",
};

/** @param {Page} page */
function reset(page) {
    page.flame?.goToTop();
    page.change({ search: "", zoom: [], range: null });
    byId("graph").focus();
}

/**
 * @param {Page} page
 * @param {string} key
 */
function pressInSearch(page, key) {
    if (key === "Enter") page.flame?.goToMatch();
    else if (key === "Escape") page.change({ search: "" });
    else return false;
    page.search.blur();
    byId("graph").focus();
    return true;
}

/**
 * @param {Page} page
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key was used
 */
function press(page, { key, target }) {
    if (target === page.search) return pressInSearch(page, key);
    const { views } = page;
    const panel = PANELS[Number(key) - 1];
    const toggle = SWITCH_KEYS[key];
    if (key === "/") {
        page.search.focus();
        page.search.select();
    } else if (key === "Escape") {
        reset(page);
    } else if (key === "[" || key === "]") {
        const next = views.indexOf(page.view) + (key === "[" ? -1 : 1);
        page.change({ view: views.at(next % views.length)?.raw.name });
    } else if (panel) {
        page.change({ panel });
    } else if (toggle && page.offers(toggle)) {
        page.change({ [toggle]: !page.state[toggle] });
    } else {
        const isControl = target instanceof HTMLElement && target.matches("button, summary");
        return !(isControl && key === "Enter") && Boolean(page.flame?.press(key));
    }
    return true;
}

/**
 * Moving the window to another monitor can change the pixel ratio with no resize event.
 * @param {Page} page
 */
function watchPixelRatio(page) {
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
        page.repaint();
        watchPixelRatio(page);
    }, { once: true });
}

/** @param {Page} page */
function listen(page) {
    for (const panel of PANELS) byId(`show-${panel}`).onclick = () => page.change({ panel });
    for (const key of SWITCHES) byId(key).onclick = () => page.change({ [key]: !page.state[key] });
    byId("reset").onclick = () => reset(page);
    byId("theme").onclick = () => page.change({
        theme: document.documentElement.dataset.colours === "dark" ? "light" : "dark",
    });
    page.search.oninput = () => page.change({ search: page.search.value });
    document.addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
        if (!event.defaultPrevented && press(page, event)) event.preventDefault();
    });
    addEventListener("hashchange", () => {
        page.state = readState(page.report, location.hash);
        page.show();
    });
    matchMedia("(prefers-color-scheme: dark)").onchange = () => page.repaint();
    watchPixelRatio(page);
}

function main() {
    /** @type {RawReport} */
    const report = JSON.parse(byId("data").textContent ?? "");
    const page = new Page(report);
    showViewList(report, (view) => page.change({ view }));
    showFindings(report, (view, search) =>
        page.change({ view, search, panel: "flame", zoom: [], range: null }));
    listen(page);
    page.repaint();
    page.show();
    byId("graph").focus({ preventScroll: true });
}

main();
