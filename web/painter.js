// Draws the visible rows of a flame graph, in device pixels so that edges stay sharp.
/* global CATEGORIES, NONE, colourOf, shortNames */
/* exported FlamePainter */

/**
 * @typedef {object} Scene
 * @property {number} zoom the node that fills the width
 * @property {number} active the node to outline, or NONE
 * @property {Matches | null} matches
 * @property {number} scroll in CSS pixels
 */
/** @typedef {{x: number, y: number, width: number, height: number, sliver: boolean}} Box */
/** @typedef {{box: Box, node: number, colour: string, merged: boolean}} Bar */

const LABEL_PADDING = 5;
const LABEL_MIN_WIDTH = 22;
const ANCESTOR_ALPHA = 0.45;
const UNMATCHED_ALPHA = 0.35;
const FADED_LABEL_ALPHA = 0.7;
/** Merged thin frames are paler than any other, so that they do not look like one wide frame. */
const MERGED_SHADE = 0.6;
const SAME_WITHIN = 0.02;

class FlamePainter {
    /** @type {Map<Frame, {text: string, width: number}[]>} */
    #labels = new Map();
    /** @type {Record<string, string>} */
    #colours = {};
    #ratio = 1;

    /**
     * @param {HTMLCanvasElement} canvas
     * @param {CallTree} tree
     */
    constructor(canvas, tree) {
        this.canvas = canvas;
        this.context = /** @type {CanvasRenderingContext2D} */ (
            canvas.getContext("2d", { alpha: false }));
        this.tree = tree;
        this.rowHeight = parseFloat(getComputedStyle(canvas).getPropertyValue("--row-height"));
    }

    /**
     * Applies a new size, pixel ratio or theme.
     * @param {number} width in CSS pixels
     * @param {number} height
     */
    configure(width, height) {
        const { canvas, context } = this;
        if (this.#ratio !== devicePixelRatio) this.#labels.clear();
        this.#ratio = devicePixelRatio;
        canvas.width = Math.floor(width * this.#ratio);
        canvas.height = Math.floor(height * this.#ratio);
        canvas.style.width = `${canvas.width / this.#ratio}px`;
        canvas.style.height = `${canvas.height / this.#ratio}px`;

        const style = getComputedStyle(canvas);
        for (const name of [...Object.keys(CATEGORIES), "grew", "shrank", "match", "page", "text"]) {
            this.#colours[name] = colourOf(name);
        }
        context.font = `${parseFloat(style.fontSize) * this.#ratio}px ${style.fontFamily}`;
        context.textBaseline = "middle";
    }

    /** @param {Scene} scene */
    paint(scene) {
        const { canvas, context, tree, rowHeight } = this;
        context.globalAlpha = 1;
        context.fillStyle = this.#colours.page;
        context.fillRect(0, 0, canvas.width, canvas.height);

        const bottom = scene.scroll + canvas.height / this.#ratio;
        const last = Math.min(Math.floor(bottom / rowHeight), tree.deepest[scene.zoom]);
        // Elastic scrolling can go above the top.
        const first = Math.max(Math.floor(scene.scroll / rowHeight), 0);
        for (let depth = first; depth <= last; depth++) {
            this.#paintRow(scene, depth, 0);
            // Matches go on top, so that a neighbour in the same pixel cannot hide one.
            if (scene.matches) this.#paintRow(scene, depth, 1);
        }

        if (scene.active === NONE) return;
        const { x, y, width, height } = this.#box(scene, scene.active);
        const line = Math.round(1.5 * this.#ratio);
        context.globalAlpha = 1;
        context.lineWidth = line;
        context.strokeStyle = this.#colours.text;
        context.strokeRect(x + line / 2, y + line / 2, Math.max(width - line, 0), height - line);
    }

    /**
     * @param {Scene} scene
     * @param {number} node
     */
    #box({ zoom, scroll }, node) {
        const { tree, canvas } = this;
        const gap = Math.max(Math.round(this.#ratio), 1);
        const scale = canvas.width / tree.total[zoom];
        const from = Math.round((tree.start[node] - tree.start[zoom]) * scale);
        const to = Math.round((tree.end(node) - tree.start[zoom]) * scale);
        const x = Math.min(Math.max(from, 0), canvas.width - 1);
        const span = Math.max(Math.min(to, canvas.width) - x, 1);
        const top = tree.depth[node] * this.rowHeight - scroll;
        const y = Math.round(top * this.#ratio);
        const height = Math.round((top + this.rowHeight) * this.#ratio) - y - gap;
        const sliver = span <= 2 * gap;
        return { x, y, width: sliver ? span : span - gap, height, sliver };
    }

    /**
     * @param {Scene} scene
     * @param {number} depth
     * @param {number} matched 1 to paint the matches, 0 to paint the rest
     */
    #paintRow(scene, depth, matched) {
        const { context, tree } = this;
        const { zoom, matches } = scene;
        const row = tree.rows[depth];
        let alpha = depth < tree.depth[zoom] ? ANCESTOR_ALPHA : 1;
        if (matches) alpha = matched ? 1 : UNMATCHED_ALPHA;

        /** @type {Bar[]} */
        const bars = [];
        for (let i = tree.seek(row, tree.start[zoom]); i < row.length; i++) {
            const node = row[i];
            if (tree.start[node] >= tree.end(zoom)) break;
            if ((matches?.frames[tree.frame[node]] ?? 0) !== matched) continue;
            const box = this.#box(scene, node);
            addBar(bars, box, node, this.#colour(node));
            if (matched || !box.sliver) continue;
            // Skip the other frames in this pixel, which would not be visible.
            const across = (box.x + box.width) / this.canvas.width;
            i = Math.max(i, tree.seek(row, tree.start[zoom] + across * tree.total[zoom]) - 1);
        }

        const padding = Math.round(LABEL_PADDING * this.#ratio);
        for (const { box: { x, y, width, height }, node, colour, merged } of bars) {
            const frame = tree.frameOf(node);
            context.globalAlpha = matched ? 1 : alpha * (merged ? MERGED_SHADE : this.#shade(node));
            context.fillStyle = this.#colours[matched ? "match" : colour];
            context.fillRect(x, y, width, height);

            const room = width - 2 * padding;
            if (merged || room < LABEL_MIN_WIDTH * this.#ratio) continue;
            context.globalAlpha = alpha < 1 ? FADED_LABEL_ALPHA : 1;
            context.fillStyle = this.#colours.text;
            const middle = Math.round(y + height / 2 + this.#ratio / 2);
            context.fillText(this.#label(frame, room), x + padding, middle);
        }
    }

    /**
     * A node's relative change in a comparison, from -1 if it is gone to 1 if it is new.
     * @param {number} node
     */
    #change(node) {
        const [before, after] = this.tree.sides(node);
        return (after - before) / Math.max(before, after);
    }

    /** @param {number} node */
    #colour(node) {
        if (!this.tree.side) return this.tree.frameOf(node).category;
        const change = this.#change(node);
        return Math.abs(change) < SAME_WITHIN ? "root" : change > 0 ? "grew" : "shrank";
    }

    /** @param {number} node */
    #shade(node) {
        if (!this.tree.side) return shade(this.tree.frameOf(node).name);
        const change = Math.abs(this.#change(node));
        return change < SAME_WITHIN ? 1 : Math.min(0.3 + 1.4 * change, 1);
    }

    /**
     * The longest form of a name that fits, or as much of the shortest as does.
     * @param {Frame} frame
     * @param {number} room
     */
    #label(frame, room) {
        const measure = (/** @type {string} */ text) => this.context.measureText(text).width;
        let forms = this.#labels.get(frame);
        if (!forms) {
            forms = shortNames(frame).map((text) => ({ text, width: measure(text) }));
            this.#labels.set(frame, forms);
        }
        const fitting = forms.find((form) => form.width <= room);
        if (fitting) return fitting.text;

        const characters = [...forms[forms.length - 1].text];
        const cut = (/** @type {number} */ length) => `${characters.slice(0, length).join("")}…`;
        let low = 0;
        let high = characters.length;
        while (low < high) {
            const middle = (low + high + 1) >> 1;
            if (measure(cut(middle)) <= room) low = middle;
            else high = middle - 1;
        }
        return cut(low);
    }
}

/**
 * Adds a frame to a row. Frames that are too thin for a gap touch each other, and we merge those of
 * one colour into one bar: a screen can hold 100,000 of them, too many to draw one by one.
 * @param {Bar[]} bars
 * @param {Box} box
 * @param {number} node
 * @param {string} colour
 */
function addBar(bars, box, node, colour) {
    const last = bars.at(-1);
    const edge = last ? last.box.x + last.box.width : -1;
    if (box.x + box.width <= edge) return;
    if (last && box.x <= edge && box.sliver && last.colour === colour) {
        last.box.width = box.x + box.width - last.box.x;
        last.merged = true;
    } else {
        bars.push({ box, node, colour, merged: false });
    }
}

/**
 * An opacity that is fixed for a name, to tell neighbours of one colour apart.
 * @param {string} name
 */
function shade(name) {
    let hash = name.length;
    for (let i = Math.max(name.length - 12, 0); i < name.length; i++) {
        hash = (hash * 31 + name.charCodeAt(i)) % 1009;
    }
    return 0.76 + 0.06 * (hash % 5);
}
