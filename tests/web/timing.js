// Prints how long a report takes to open, and the slowest of some zooms, each until it is painted.
import { ReportPage, launchBrowser } from "./driver.js";

const browser = await launchBrowser();
try {
    const report = await ReportPage.create(browser);
    const start = performance.now();
    await report.open(process.argv[2]);
    await report.settle();
    const open = performance.now() - start;
    let zoom = 0;
    for (const depth of [2, 4, 0, 3, 0]) {
        const before = performance.now();
        await report.click(depth, 0.1);
        await report.settle();
        zoom = Math.max(zoom, performance.now() - before);
        if (Boolean(await report.text("#zoomed")) !== depth > 0) throw new Error("No zoom");
    }
    console.log(JSON.stringify({ open, zoom }));
} finally {
    await browser.close();
}
