// Builds report pages and drives them in Chromium, the way a user would.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const WEB = new URL("../../web/", import.meta.url);

/** Fills in the template as the program does. */
export function renderPage(report) {
    const read = (name) => readFileSync(new URL(name, WEB), "utf8");
    return read("report.html").replace(/^[ \t]*@@(?:include (\S+)|data)@@$/gm, (_, name) =>
        name ? read(name) : JSON.stringify(report).replaceAll("<", "\\u003c"));
}

export function launchBrowser(flags = ["--disable-gpu"]) {
    const executablePath = (process.env.PATH ?? "").split(delimiter)
        .map((folder) => join(folder, "chromium"))
        .find((path) => existsSync(path));
    if (!executablePath) throw new Error("chromium is not on PATH; install the chromium package");
    return chromium.launch({ executablePath, args: [...flags, "--disable-quic"] });
}

/** A canvas keeps no text, so note what each painting draws. Painting starts by clearing. */
function recordLabels() {
    const { fillRect, fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillRect = function (x, y, width, height) {
        if (this.canvas.id === "canvas" && height === this.canvas.height) window.drawnLabels = [];
        fillRect.call(this, x, y, width, height);
    };
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        window.drawnLabels.push(text);
        fillText.call(this, text, x, y);
    };
}

/** Places are given as a depth (0 is "all") and a fraction of the graph's width. */
export class ReportPage {
    /** Console errors and warnings, exceptions, and requests for anything but the page. */
    errors = [];
    #url = "";

    static async create(browser, options = {}) {
        const viewport = { width: 1200, height: 700 };
        const page = await browser.newPage({ viewport, offline: true, ...options });
        await page.addInitScript(recordLabels);
        return new ReportPage(page);
    }

    constructor(page) {
        this.page = page;
        page.setDefaultTimeout(10_000);
        page.on("console", (message) => {
            if (["error", "warning"].includes(message.type())) this.errors.push(message.text());
        });
        page.on("pageerror", (error) => this.errors.push(String(error)));
        page.on("request", (request) => {
            if (request.url() !== this.#url) this.errors.push(`request: ${request.url()}`);
        });
    }

    async open(path, fragment = "") {
        this.errors = [];
        this.#url = pathToFileURL(path).href;
        // A pointer left over the graph would hover on the new page.
        await this.page.mouse.move(0, 0);
        // Otherwise a change of fragment alone would load nothing.
        await this.page.goto("about:blank");
        await this.page.goto(this.#url + fragment);
    }

    text(selector) {
        return this.page.locator(selector).textContent();
    }

    texts(selector) {
        return this.page.locator(selector).allTextContents();
    }

    /** Waits for scroll, resize and theme events, which arrive with the next frame. */
    settle() {
        return this.page.evaluate(() => new Promise((resolve) => {
            requestAnimationFrame(() => requestAnimationFrame(resolve));
        }));
    }

    #point(depth, across) {
        return this.page.evaluate(([depth, across]) => {
            const canvas = document.getElementById("canvas");
            const { left, top, width } = canvas.getBoundingClientRect();
            const row = parseFloat(getComputedStyle(canvas).getPropertyValue("--row-height"));
            const { scrollTop } = document.getElementById("graph");
            return [left + across * width, top + (depth + 0.5) * row - scrollTop];
        }, [depth, across]);
    }

    async hover(depth, across) {
        await this.page.mouse.move(...await this.#point(depth, across));
        return this.tooltip();
    }

    async click(depth, across) {
        await this.page.mouse.click(...await this.#point(depth, across));
    }

    /** Presses keys in turn and gives the name that the tooltip then shows. */
    async press(...keys) {
        for (const key of keys) await this.page.keyboard.press(key);
        return (await this.tooltip())?.name;
    }

    async search(query) {
        await this.page.locator("#search").fill(query);
        return this.text("#matches");
    }

    /** The matched share before rounding; 0 when nothing matches. */
    matchedPercent() {
        return this.page.evaluate(() =>
            Number(document.querySelector("#matches data")?.value ?? 0));
    }

    /** Drags over the timeline, between two fractions of its width. */
    async drag(from, to) {
        const { x, y, width } = await this.page.locator("#plot").boundingBox();
        await this.page.mouse.move(x + from * width, y + 5);
        await this.page.mouse.down();
        await this.page.mouse.move(x + to * width, y + 5, { steps: 3 });
        await this.page.mouse.up();
    }

    /** The cells of the tables within an element. */
    rows(selector) {
        return this.page.locator(`${selector} tbody tr`).evaluateAll((rows) =>
            rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
    }

    async scrollToBottom() {
        await this.page.$eval("#graph", (graph) => graph.scrollTo(0, graph.scrollHeight));
        await this.settle();
    }

    tooltip() {
        return this.page.evaluate(() => {
            const card = document.getElementById("tooltip");
            if (card.hidden) return null;
            const [name, origin, weights] = card.children;
            const cells = [...weights.children].map((cell) => cell.textContent);
            return {
                name: name.textContent,
                origin: origin.textContent,
                total: cells.slice(1, 3),
                self: cells.slice(4, 6),
            };
        });
    }

    /** The labels on the canvas, row by row. */
    labels() {
        return this.page.evaluate(() => window.drawnLabels);
    }

    /** The red, green and blue painted at a place. */
    async colour(depth, across) {
        return this.page.evaluate(([x, y]) => {
            const canvas = document.getElementById("canvas");
            const { left, top } = canvas.getBoundingClientRect();
            // Reading the canvas itself makes Chromium warn about readbacks.
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            const [column, row] = [x - left, y - top].map((v) => Math.floor(v * devicePixelRatio));
            copy.drawImage(canvas, -column, -row);
            return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
        }, await this.#point(depth, across));
    }
}
