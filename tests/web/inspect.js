// Opens a finished report, searches it and prints what it shows, for tests in other languages.
import { ReportPage, launchBrowser } from "./driver.js";

if (process.argv.length !== 4) {
    console.error("usage: node tests/web/inspect.js PAGE.html QUERY");
    process.exit(2);
}
const [path, query] = process.argv.slice(2);

const browser = await launchBrowser();
try {
    const report = await ReportPage.create(browser);
    await report.open(path);
    // An empty or broken page has nothing to search, but its errors are still wanted.
    if (await report.page.isVisible("#search")) await report.search(query);
    await report.settle();
    console.log(JSON.stringify({
        matched_percent: await report.matchedPercent(),
        total: await report.text("#total"),
        errors: report.errors,
    }));
} finally {
    await browser.close();
}
