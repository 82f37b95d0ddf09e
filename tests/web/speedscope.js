// Loads files into speedscope, and prints what speedscope then saves of each, and how long it took.
import { readFileSync } from "node:fs";
import { launchBrowser } from "./driver.js";

const APP = new URL("../../node_modules/speedscope/dist/release/index.html", import.meta.url);

/** It saves the opening and closing of each frame. */
function weightOf(events) {
    let [depth, weight] = [0, 0];
    for (const { type, at } of events) {
        if (type === "O" && depth++ === 0) weight -= at;
        if (type === "C" && --depth === 0) weight += at;
    }
    return weight;
}

const browser = await launchBrowser(["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]);
try {
    const page = await browser.newPage({ viewport: { width: 600, height: 300 }, offline: true });
    page.on("dialog", (dialog) => {
        throw new Error(dialog.message());
    });
    for (const path of process.argv.slice(2)) {
        await page.goto(APP.href);
        const start = performance.now();
        await page.setInputFiles("#file", path);
        const save = page.getByText("Export");
        await save.waitFor({ timeout: 120_000 });
        const milliseconds = performance.now() - start;
        const [download] = await Promise.all([page.waitForEvent("download"), save.click()]);
        const { shared, profiles } = JSON.parse(readFileSync(await download.path(), "utf8"));
        console.log(JSON.stringify({
            total: profiles.reduce((sum, { events }) => sum + weightOf(events), 0),
            unit: profiles[0].unit,
            names: shared.frames.map(({ name }) => name),
            milliseconds,
        }));
    }
} finally {
    await browser.close();
}
