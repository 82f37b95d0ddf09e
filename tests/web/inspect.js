// Opens a finished report, searches it and prints what it shows, for tests in other languages.
// With FROM and TO, fractions of the timeline, it first drags over that range.
import { ReportPage, launchBrowser } from "./driver.js";

if (![4, 6].includes(process.argv.length)) {
    console.error("usage: node tests/web/inspect.js PAGE.html QUERY [FROM TO]");
    process.exit(2);
}
const [path, query, ...range] = process.argv.slice(2);

const browser = await launchBrowser();
try {
    const report = await ReportPage.create(browser);
    await report.open(path);
    if (range.length) await report.drag(...range.map(Number));
    await report.search(query);
    const shown = {
        matched_percent: await report.matchedPercent(),
        total: await report.text("#total"),
        range: await report.text("#range"),
    };
    await report.search("");
    const views = {};
    for (const tab of await report.page.locator("#views button").all()) {
        await tab.dispatchEvent("click");
        await report.page.evaluate(() => {
            for (const panel of document.querySelectorAll(".tabs button")) panel.click();
        });
        views[await tab.textContent()] = await report.text("#total");
    }
    await report.settle();
    console.log(JSON.stringify({
        ...shown,
        views,
        errors: report.errors,
    }));
} finally {
    await browser.close();
}
