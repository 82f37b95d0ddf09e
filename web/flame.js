// The flame graph, with its mouse and keyboard navigation.
/* global CATEGORIES, FlamePainter, NONE, ROOT, Tooltip, byId, element, shareOfTotal, swatch */
/* exported FlameView */

/** Rows kept in sight around a frame that the keyboard moves to. */
const CONTEXT_ROWS = 3;

class FlameView {
    #graph = byId("graph");
    #rows = byId("rows");
    #canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
    #listening = new AbortController();
    #sizes = new ResizeObserver(() => this.configure());

    #zoom = ROOT;
    /** The frame selected by keyboard. The pointer and the keys each cancel the other. */
    #selected = NONE;
    /** @type {{x: number, y: number} | null} */
    #pointer = null;
    /** @type {Matches | null} */
    #matches = null;

    /**
     * @param {CallTree} tree
     * @param {Unit} unit
     * @param {(path: number[]) => void} askForZoom
     */
    constructor(tree, unit, askForZoom) {
        this.tree = tree;
        this.unit = unit;
        this.askForZoom = askForZoom;
        this.painter = new FlamePainter(this.#canvas, tree);
        this.tooltip = new Tooltip(byId("tooltip"), tree, unit);
        this.#showLegend();
        this.#listen();
        this.configure();
    }

    close() {
        this.#listening.abort();
        this.#sizes.disconnect();
        this.tooltip.hide();
        byId("zoomed").replaceChildren();
    }

    #showLegend() {
        const { tree } = this;
        const present = new Set(tree.rows.flat().map((node) => tree.frameOf(node).category));
        const entries = tree.side
            ? [[swatch("grew"), "Grew"], [swatch("shrank"), "Shrank"], [swatch("root"), "Same"]]
            : /** @type {Category[]} */ (Object.keys(CATEGORIES))
                .filter((category) => category !== "root" && present.has(category))
                .map((category) => [swatch(category), CATEGORIES[category]]);
        byId("legend").replaceChildren(...entries.map((entry) => element("li", entry)));
    }

    #listen() {
        const { signal } = this.#listening;
        this.#canvas.addEventListener("mousemove", (event) => {
            this.#pointer = { x: event.clientX, y: event.clientY };
            this.#selected = NONE;
            this.#draw();
        }, { signal });
        this.#canvas.addEventListener("mouseleave", () => {
            this.#pointer = null;
            this.#draw();
        }, { signal });
        this.#canvas.addEventListener("click", (event) => {
            this.#zoomTo(this.#nodeAt({ x: event.clientX, y: event.clientY }));
        }, { signal });
        this.#graph.addEventListener("scroll", () => this.#draw(), { signal });
        this.#sizes.observe(this.#graph);
    }

    /**
     * @param {string} key
     * @returns {boolean} whether the key was used
     */
    press(key) {
        if (key === "Enter") this.#zoomTo(this.#active());
        else if (key.startsWith("Arrow")) this.#select(this.#step(key));
        else return false;
        this.#graph.focus();
        return true;
    }

    /**
     * The node that an arrow key leads to, or NONE.
     * @param {string} key
     */
    #step(key) {
        const { tree } = this;
        const node = this.#active();
        if (node === NONE) return this.#zoom;
        if (key === "ArrowUp") return tree.parent[node];
        if (key === "ArrowDown") {
            // From an ancestor of the zoomed frame, go down towards that frame.
            const offset = Math.max(tree.start[node], tree.start[this.#zoom]);
            return tree.nodeAt(tree.depth[node] + 1, offset);
        }
        const next = tree.beside(node, key === "ArrowLeft" ? -1 : 1);
        return next !== NONE && tree.overlap(next, this.#zoom) ? next : NONE;
    }

    /** @param {number} node */
    #select(node) {
        if (node === NONE) return;
        this.#selected = node;
        this.#pointer = null;
        const graph = this.#graph;
        const { rowHeight } = this.painter;
        const top = (this.tree.depth[node] - CONTEXT_ROWS) * rowHeight;
        const bottom = (this.tree.depth[node] + CONTEXT_ROWS + 1) * rowHeight;
        graph.scrollTop = Math.min(Math.max(graph.scrollTop, bottom - graph.clientHeight), top);
        this.#draw();
    }

    /** @param {number} node */
    #zoomTo(node) {
        if (node !== NONE) this.askForZoom(this.tree.pathTo(node));
    }

    /** Selects the heaviest match, which may be thousands of rows down or outside the zoom. */
    goToMatch() {
        const matches = this.#matches;
        if (!matches?.weight) return;
        if (this.tree.heaviestMatch(matches, this.#zoom) === NONE) this.#zoomTo(ROOT);
        this.#select(this.tree.heaviestMatch(matches, this.#zoom));
    }

    goToTop() {
        this.#selected = NONE;
        this.#graph.scrollTop = 0;
    }

    /** @param {{x: number, y: number}} point in the window */
    #nodeAt({ x, y }) {
        const { tree } = this;
        const bounds = this.#canvas.getBoundingClientRect();
        const across = Math.max((x - bounds.left) / bounds.width, 0);
        if (across >= 1) return NONE;
        const depth = Math.floor((y - bounds.top + this.#graph.scrollTop) / this.painter.rowHeight);
        return tree.nodeAt(depth, tree.start[this.#zoom] + across * tree.total[this.#zoom]);
    }

    #active() {
        return this.#pointer ? this.#nodeAt(this.#pointer) : this.#selected;
    }

    /**
     * @param {number[]} zoom
     * @param {Matches | null} matches
     */
    show(zoom, matches) {
        const { tree } = this;
        const graph = this.#graph;
        this.#zoom = tree.follow(zoom);
        this.#matches = matches;
        const share = shareOfTotal(tree.total[this.#zoom], tree.total[ROOT], this.unit);
        byId("zoomed").replaceChildren(...(this.#zoom === ROOT ? [] : ["Zoomed to ", ...share]));

        // Keep enough height that the browser does not scroll the clicked frame away from the
        // pointer.
        const needed = (tree.deepest[this.#zoom] + 2) * this.painter.rowHeight;
        const held = graph.scrollTop > 0 ? graph.scrollTop + graph.clientHeight : 0;
        this.#rows.style.height = `${Math.max(needed, held)}px`;
        this.#draw();
    }

    /** Applies a new size, pixel ratio or theme. */
    configure() {
        this.painter.configure(this.#rows.clientWidth, this.#graph.clientHeight);
        this.#draw();
    }

    #draw() {
        const active = this.#active();
        const scroll = this.#graph.scrollTop;
        this.painter.paint({ zoom: this.#zoom, active, matches: this.#matches, scroll });
        this.#canvas.style.cursor = this.#pointer && active !== NONE ? "pointer" : "";

        const point = active === NONE ? null : (this.#pointer ?? this.#anchor(active));
        if (point) this.tooltip.show(active, point);
        else this.tooltip.hide();
    }

    /**
     * The middle of a node in the window, or null if it is scrolled out of sight.
     * @param {number} node
     */
    #anchor(node) {
        const { tree } = this;
        const bounds = this.#canvas.getBoundingClientRect();
        const y = (tree.depth[node] + 0.5) * this.painter.rowHeight - this.#graph.scrollTop;
        if (y < 0 || y > bounds.height) return null;
        const from = Math.max(tree.start[node], tree.start[this.#zoom]);
        const to = Math.min(tree.end(node), tree.end(this.#zoom));
        const across = ((from + to) / 2 - tree.start[this.#zoom]) / tree.total[this.#zoom];
        return { x: bounds.left + across * bounds.width, y: bounds.top + y };
    }
}
