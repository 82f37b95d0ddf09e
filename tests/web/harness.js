// One browser for a file of tests, and a test that starts with a report open.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ReportPage, launchBrowser, renderPage } from "./driver.js";

const folder = mkdtempSync(join(tmpdir(), "corscope-web-"));
export const path = join(folder, "report.html");
let browser;
/** Opening a tab takes longer than most tests, so they share one. */
let shared;

before(async () => {
    browser = await launchBrowser();
    shared = await ReportPage.create(browser);
});

after(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
});

/** Every test also checks that the page logged no error and asked for nothing. */
export function pageTest(name, data, body, options) {
    test(name, async () => {
        writeFileSync(path, renderPage(data));
        const report = options ? await ReportPage.create(browser, options) : shared;
        await report.open(path);
        await body(report);
        assert.deepEqual(report.errors, []);
    });
}
