// The flame graph view: its state, and how the mouse and the keyboard change it.
/* global CATEGORIES, FlamePainter, NONE, ROOT, Tooltip */
/* global byId, element, formatPercent, formatWeight, swatch */
/* exported FlameView */

/** Rows kept in sight around a frame that the keyboard moves to. */
const CONTEXT_ROWS = 3;

class FlameView {
    #graph = byId("graph");
    #rows = byId("rows");
    #canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
    #search = /** @type {HTMLInputElement} */ (byId("search"));
    #resetButton = /** @type {HTMLButtonElement} */ (byId("reset"));

    #zoom = ROOT;
    /** The keyboard's frame. It and the pointer take over from each other. */
    #selected = NONE;
    /** @type {{x: number, y: number} | null} */
    #pointer = null;
    /** @type {Matches | null} */
    #matches = null;

    /**
     * @param {CallTree} tree
     * @param {Unit} unit
     */
    constructor(tree, unit) {
        this.tree = tree;
        this.unit = unit;
        this.painter = new FlamePainter(this.#canvas, tree);
        this.tooltip = new Tooltip(byId("tooltip"), tree, unit);
    }

    open() {
        byId("flame").hidden = false;
        byId("total").textContent = formatWeight(this.tree.total[ROOT], this.unit);
        this.#showLegend();
        this.#listen();
        this.#update();
        this.#configure();
        this.#graph.focus({ preventScroll: true });
    }

    #showLegend() {
        const present = new Set(this.tree.frames.map((frame) => frame.category));
        for (const category of /** @type {Category[]} */ (Object.keys(CATEGORIES))) {
            if (category === "root" || !present.has(category)) continue;
            byId("legend").append(element("li", [swatch(category), CATEGORIES[category]]));
        }
    }

    #listen() {
        this.#canvas.addEventListener("mousemove", (event) => {
            this.#pointer = { x: event.clientX, y: event.clientY };
            this.#selected = NONE;
            this.#draw();
        });
        this.#canvas.addEventListener("mouseleave", () => {
            this.#pointer = null;
            this.#draw();
        });
        this.#canvas.addEventListener("click", (event) => {
            this.#zoomTo(this.#nodeAt({ x: event.clientX, y: event.clientY }));
        });
        this.#graph.addEventListener("scroll", () => this.#draw());
        this.#search.addEventListener("input", () => this.#find(this.#search.value));
        this.#resetButton.addEventListener("click", () => this.#reset());
        document.addEventListener("keydown", (event) => {
            if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
            if (this.#press(event.key, event.target)) event.preventDefault();
        });

        new ResizeObserver(() => this.#configure()).observe(this.#graph);
        matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#configure();
        this.#watchPixelRatio();
    }

    /** Moving to another monitor changes the ratio without changing any size. */
    #watchPixelRatio() {
        matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
            this.#configure();
            this.#watchPixelRatio();
        }, { once: true });
    }

    /**
     * @param {string} key
     * @param {EventTarget | null} target
     * @returns {boolean} whether the key was used
     */
    #press(key, target) {
        if (target === this.#search) {
            if (key === "Enter") this.#goToMatch();
            else if (key === "Escape") this.#find("");
            else return false;
            this.#graph.focus();
        } else if (key === "/") {
            this.#search.focus();
            this.#search.select();
        } else if (key === "Escape") {
            this.#reset();
        } else if (key === "Enter" && target !== this.#resetButton) {
            this.#zoomTo(this.#active());
        } else if (key.startsWith("Arrow")) {
            this.#graph.focus();
            this.#select(this.#step(key));
        } else {
            return false;
        }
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
            // From an ancestor, the way down is the one that leads back to the zoomed frame.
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
        if (node === NONE) return;
        this.#zoom = node;
        this.#update();
    }

    /** @param {string} query */
    #find(query) {
        if (this.#search.value !== query) this.#search.value = query;
        this.#matches = query ? this.tree.search(query) : null;
        this.#update();
    }

    /** A match can be thousands of rows down or outside the zoomed frame. */
    #goToMatch() {
        const matches = this.#matches;
        if (!matches?.weight) return;
        if (this.tree.heaviestMatch(matches, this.#zoom) === NONE) this.#zoomTo(ROOT);
        this.#select(this.tree.heaviestMatch(matches, this.#zoom));
    }

    #reset() {
        this.#zoom = ROOT;
        this.#selected = NONE;
        this.#graph.scrollTop = 0;
        this.#graph.focus();
        this.#find("");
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

    /** @param {number} weight */
    #share(weight) {
        const whole = this.tree.total[ROOT];
        const percent = element("data", [element("b", [formatPercent(weight, whole)])]);
        percent.value = String((100 * weight) / whole);
        return [`${formatWeight(weight, this.unit)} (`, percent, " of total)"];
    }

    /** Brings the page in line with the zoom and the search. */
    #update() {
        const { tree } = this;
        const graph = this.#graph;
        const zoomed = this.#zoom !== ROOT;
        byId("zoomed").replaceChildren(
            ...(zoomed ? ["Zoomed to ", ...this.#share(tree.total[this.#zoom])] : []));

        const found = this.#matches?.weight;
        if (found) byId("matches").replaceChildren("Matched ", ...this.#share(found));
        else byId("matches").textContent = this.#matches ? "No matches" : "";
        this.#resetButton.disabled = !zoomed && !this.#matches;

        // Never so short that the browser scrolls the clicked frame from under the pointer.
        const needed = (tree.deepest[this.#zoom] + 2) * this.painter.rowHeight;
        const held = graph.scrollTop > 0 ? graph.scrollTop + graph.clientHeight : 0;
        this.#rows.style.height = `${Math.max(needed, held)}px`;
        this.#draw();
    }

    #configure() {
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
