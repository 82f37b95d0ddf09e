// Saves a picture of a finished report, such as the one in the README.
import { ReportPage, launchBrowser } from "./driver.js";

if (process.argv.length !== 4) {
    console.error("usage: node tests/web/screenshot.js PAGE.html PICTURE.png");
    process.exit(2);
}
const [path, picture] = process.argv.slice(2);

const browser = await launchBrowser();
try {
    const report = await ReportPage.create(browser, { viewport: { width: 1400, height: 700 } });
    await report.open(path);
    await report.settle();
    await report.page.screenshot({ path: picture });
} finally {
    await browser.close();
}
