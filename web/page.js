// Updates the page whenever the state changes.
/* global FlameView, PANELS, ROOT, SWITCHES, Timeline, ViewData */
/* global byId, formatWeight, readState, reshape, shareOfTotal, showMethods, showOutline */
/* global showTables, showViewHeading, tablesOf, writeState */
/* exported Page */

class Page {
    search = /** @type {HTMLInputElement} */ (byId("search"));
    /** @type {FlameView | null} */
    flame = null;
    /** @type {{key: string, tree: CallTree} | null} */
    #shaped = null;

    /** @param {RawReport} report */
    constructor(report) {
        this.report = report;
        this.state = readState(report, location.hash);
        this.views = report.views.map((raw) => new ViewData(raw));
        this.timeline = report.slice && report.duration
            ? new Timeline(report, this.views, (range) => this.change({ range })) : null;
    }

    get view() {
        return this.views.find(({ raw }) => raw.name === this.state.view) ?? this.views[0];
    }

    /** @param {Partial<State>} changes */
    change(changes) {
        const state = { ...this.state, ...changes };
        const isNewView = state.view !== this.state.view;
        const isNewShape = SWITCHES.some((key) => state[key] !== this.state[key]);
        if (isNewView) state.method = changes.method ?? -1;
        if (isNewView || isNewShape) state.zoom = [];
        this.state = state;
        writeState(this.report, state);
        this.show();
    }

    /** @param {typeof SWITCHES[number]} key */
    offers(key) {
        const { view, state: { panel } } = this;
        const isTree = panel === "flame" || panel === "outline";
        return panel !== "tables" && {
            inverted: isTree,
            routes: isTree && view.hasRoutes,
            threads: isTree && view.hasThreads,
            own: view.raw.name !== "heap",
            lines: isTree && view.hasLines,
            before: view.raw.isComparison,
        }[key];
    }

    /** Caches the reshaped tree, so that a zoom or a search does not rebuild it. */
    #tree() {
        const state = { ...this.state };
        for (const key of SWITCHES) state[key] &&= this.offers(key);
        const key = JSON.stringify([state.view, state.range, SWITCHES.map((name) => state[name])]);
        if (this.#shaped?.key !== key) this.#shaped = { key, tree: reshape(this.view, state) };
        return this.#shaped.tree;
    }

    #showControls() {
        const { view, state } = this;
        for (const key of SWITCHES) {
            byId(key).hidden = !this.offers(key);
            byId(key).ariaPressed = String(state[key]);
        }
        for (const panel of PANELS) byId(`show-${panel}`).ariaPressed = `${panel === state.panel}`;
        byId("show-tables").hidden = tablesOf(view).length === 0;
        byId("timeless").hidden = !state.range || view.hasTimes;
        byId("reset").toggleAttribute("disabled",
            !state.search && !state.range && state.zoom.length === 0);
        if (this.search.value !== state.search) this.search.value = state.search;
        this.timeline?.show(state.range);
    }

    show() {
        const { view } = this;
        if (this.state.panel === "tables" && !tablesOf(view).length) this.state.panel = "flame";
        const { state } = this;
        const { unit } = view.raw;
        const tree = this.#tree();
        const whole = tree.total[ROOT];
        const panel = whole > 0 || state.panel === "tables" ? state.panel : "empty";
        showViewHeading(this.report, view.raw);
        this.#showControls();
        for (const name of [...PANELS, "empty"]) byId(name).hidden = name !== panel;
        byId("empty").textContent = state.range && view.hasTimes
            ? "This view has nothing in the chosen range."
            : "No samples were recorded for this view.";

        const matches = state.search ? tree.search(state.search) : null;
        const found = matches?.weight
            ? ["Matched ", ...shareOfTotal(matches.weight, whole, unit)] : ["No matches"];
        byId("matches").replaceChildren(...(matches && panel !== "tables" ? found : []));
        byId("total").textContent = formatWeight(whole, unit);
        this.#showPanel(panel, tree, matches);
        if ((document.documentElement.dataset.theme ?? "") !== state.theme) this.repaint();
    }

    /**
     * @param {string} panel
     * @param {CallTree} tree
     * @param {Matches | null} matches
     */
    #showPanel(panel, tree, matches) {
        const { view, state, report } = this;
        if (panel !== "flame" || this.flame?.tree !== tree) {
            this.flame?.close();
            this.flame = null;
        }
        if (panel === "flame") {
            this.flame ??= new FlameView(tree, view.raw.unit, (zoom) => this.change({ zoom }));
            this.flame.show(state.zoom, matches);
        } else if (panel === "methods") {
            showMethods({ view, tree, state }, matches, (method) => {
                state.method = method;
                writeState(report, state);
            });
        } else if (panel === "outline") {
            showOutline(tree, view.raw.unit, matches);
        } else if (panel === "tables") {
            const { range } = state;
            showTables(view, state.search,
                range && [range[0] * report.slice, range[1] * report.slice]);
        }
    }

    /** Call it when the theme or the pixel ratio changes. */
    repaint() {
        const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
        const { dataset } = document.documentElement;
        dataset.theme = this.state.theme;
        dataset.colours = this.state.theme || (isDark ? "dark" : "light");
        this.flame?.configure();
        this.timeline?.paint();
    }
}
