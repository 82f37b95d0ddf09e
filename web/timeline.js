// The timeline. The reader drags over it, or uses the arrow keys, to choose the range that the
// views show.
/* global byId, colourOf, element, formatMoment, makeLanes */
/* exported Timeline */

const LANE_HEIGHTS = { bars: 19, level: 19, strip: 11 };
const SHORTEST_DRAG = 3;
const MOST_TICKS = 10;

class Timeline {
    #plot = byId("plot");
    #canvas = /** @type {HTMLCanvasElement} */ (byId("lanes"));
    /** @type {Slices | null} */
    #range = null;
    /** @type {number | null} */
    #dragFrom = null;

    /**
     * @param {RawReport} report
     * @param {ViewData[]} views
     * @param {(range: Slices | null) => void} choose
     */
    constructor(report, views, choose) {
        const { bins, lanes } = makeLanes(report, views);
        this.report = report;
        this.bins = bins;
        this.lanes = lanes;
        this.choose = choose;
        this.sliceCount = Math.ceil(report.duration / report.slice);
        this.peaks = lanes.map(({ values }) => Math.max(...values.filter(Number.isFinite)));
        byId("timeline").hidden = lanes.length === 0;
        byId("lane-names").append(...lanes.map(({ name, shape }) => {
            const row = element("li", [element("span", [name]), element("span", [])], shape);
            row.style.height = `${LANE_HEIGHTS[shape]}px`;
            return row;
        }));
        this.#showValues(null);
        this.#showTicks();
        this.#listen();
    }

    #showTicks() {
        const { duration } = this.report;
        const power = 10 ** Math.floor(Math.log10(duration / MOST_TICKS));
        const step = power * ([1, 2, 5].find((m) => duration / (m * power) <= MOST_TICKS) ?? 10);
        for (let time = 0; time < duration * 0.96; time += step) {
            const tick = element("span", [`${Number((time / 1e9).toPrecision(6))} s`]);
            tick.style.left = `${(100 * time) / duration}%`;
            byId("ticks").append(tick);
        }
    }

    #listen() {
        const plot = this.#plot;
        plot.addEventListener("pointerdown", (event) => {
            if (event.button !== 0) return;
            this.#dragFrom = event.clientX;
            plot.setPointerCapture(event.pointerId);
        });
        plot.addEventListener("pointermove", (event) => {
            const bin = Math.floor(this.#sliceAt(event.clientX) / this.bins.slices);
            this.#showValues(Math.min(bin, this.bins.count - 1));
            if (this.#dragFrom !== null) this.show(this.#dragged(this.#dragFrom, event.clientX));
        });
        plot.addEventListener("pointerup", (event) => {
            if (this.#dragFrom !== null) this.choose(this.#dragged(this.#dragFrom, event.clientX));
            this.#dragFrom = null;
        });
        plot.addEventListener("pointerleave", () => this.#showValues(null));
        plot.addEventListener("keydown", (event) => {
            if (!event.key.startsWith("Arrow")) return;
            this.choose(this.#stepped(event.key));
            event.preventDefault();
        });
        new ResizeObserver(() => this.paint()).observe(plot);
    }

    /** @param {number} x in the window */
    #sliceAt(x) {
        const { left, width } = this.#plot.getBoundingClientRect();
        if (x >= left + width) return this.sliceCount;
        const time = (Math.max(x - left, 0) / width) * this.report.duration;
        return Math.round(time / this.report.slice);
    }

    /**
     * @param {number} from
     * @param {number} to
     * @returns {Slices | null} null for a click
     */
    #dragged(from, to) {
        if (Math.abs(to - from) < SHORTEST_DRAG) return null;
        const first = Math.min(this.#sliceAt(Math.min(from, to)), this.sliceCount - 1);
        return [first, Math.max(this.#sliceAt(Math.max(from, to)), first + 1)];
    }

    /**
     * Left and right move the range by half its length; up halves it, and down doubles it.
     * @param {string} key
     * @returns {Slices | null}
     */
    #stepped(key) {
        const all = this.sliceCount;
        const [from, to] = this.#range ?? [0, all];
        const scale = { ArrowUp: 0.5, ArrowDown: 2 }[key] ?? 1;
        const length = Math.ceil((to - from) * scale);
        const shift = ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0) * Math.ceil(length / 2);
        const middle = (from + to) / 2 + shift;
        const first = Math.min(Math.max(Math.floor(middle - length / 2), 0), all - length);
        return length >= all ? null : [first, first + length];
    }

    /**
     * We summarise a rate by its mean, since its peak would be mostly sampling noise.
     * @param {Float64Array} values
     */
    #mean(values) {
        const sum = values.reduce((sum, value, bin) => sum + value * this.bins.length(bin), 0);
        return sum / this.report.duration;
    }

    /** @param {number | null} bin null for the whole recording */
    #showValues(bin) {
        const rows = byId("lane-names").children;
        this.lanes.forEach(({ values, spell, shape }, lane) => {
            let text = "";
            if (bin !== null) text = Number.isNaN(values[bin]) ? "–" : spell(values[bin]);
            else if (shape === "level") text = `up to ${spell(this.peaks[lane])}`;
            else if (shape === "bars") text = `mean ${spell(this.#mean(values))}`;
            rows[lane].children[1].textContent = text;
        });
    }

    /**
     * @param {Slices} range
     * @returns {[number, number]}
     */
    times([from, to]) {
        const { slice, duration } = this.report;
        return [from * slice, Math.min(to * slice, duration)];
    }

    /** @param {Slices | null} range */
    show(range) {
        this.#range = range;
        const shade = byId("selection");
        shade.hidden = !range;
        const times = range ? this.times(range) : [];
        byId("range").textContent = range
            ? times.map(formatMoment).join(" to ") : "drag to choose a range";
        const [from, to] = times.map((time) => (100 * time) / this.report.duration);
        if (range) shade.style.inset = `0 ${100 - to}% 0 ${from}%`;
    }

    paint() {
        const canvas = this.#canvas;
        const ratio = devicePixelRatio;
        const height = this.lanes.reduce((sum, { shape }) => sum + LANE_HEIGHTS[shape], 0);
        canvas.style.height = `${height}px`;
        canvas.width = Math.round(this.#plot.clientWidth * ratio);
        canvas.height = Math.round(height * ratio);
        const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        const step = (canvas.width * this.bins.slices * this.report.slice) / this.report.duration;
        let bottom = 0;
        this.lanes.forEach(({ colour, shape, values }, lane) => {
            const room = (LANE_HEIGHTS[shape] - 3) * ratio;
            bottom += LANE_HEIGHTS[shape] * ratio;
            context.globalAlpha = 1;
            context.fillStyle = colourOf("line");
            if (shape !== "strip") context.fillRect(0, bottom - ratio, canvas.width, ratio);
            context.fillStyle = colourOf(colour);
            values.forEach((value, bin) => {
                if (!(value > 0)) return;
                const isStrip = shape === "strip";
                const tall = isStrip ? room : Math.max((room * value) / this.peaks[lane], ratio);
                const x = Math.round(bin * step);
                const end = bin === values.length - 1 ? canvas.width : Math.round((bin + 1) * step);
                context.globalAlpha = isStrip ? Math.min(0.1 + value / 1e9, 1) : 1;
                context.fillRect(x, bottom - ratio - tall, end - x, tall);
            });
        });
    }
}
