import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { renderPage } from "./driver.js";
import { pageTest, path } from "./harness.js";
import { SHOP, bushyProfile, profile, reportOf, view } from "./profiles.js";

pageTest("the header, legend and tooltips show the profile", SHOP, async (report) => {
    assert.equal(await report.text("#title"), "dotnet shop.dll");
    assert.deepEqual(await report.texts("#facts dd"),
        SHOP.views[0].facts.map(([, value]) => value));
    assert.ok(await report.page.getByText("3 samples were lost.").isVisible());
    assert.equal(await report.text("#total"), "10.0 s");
    assert.deepEqual(await report.texts("#legend li"),
        ["Application", "Framework or package", "Native", "Unknown or truncated"]);

    assert.deepEqual(await report.hover(3, 0.3), {
        name: "Shop.Cart.Total",
        origin: "Application · Shop.dll",
        total: ["6.00 s", "60.00%"],
        self: ["2.00 s", "20.00%"],
    });
    assert.equal((await report.hover(4, 0.7)).origin,
        "Framework or package · System.Private.CoreLib.dll · inlined");
    assert.deepEqual((await report.hover(4, 0.78)).total, ["500 ms", "5.00%"]);
    assert.deepEqual((await report.hover(0, 0.5)).total, ["10.0 s", "100%"]);
    assert.equal(await report.hover(4, 0.5), null);
});

pageTest("a click zooms, and ancestors and Reset lead back", SHOP, async (report) => {
    const whole = await report.labels();
    await report.click(3, 0.7);
    assert.equal(await report.text("#zoomed"), "Zoomed to 2.50 s (25.00% of total)");
    assert.deepEqual(await report.labels(), ["all", "coreclr_execute_assembly",
        "Shop.Program.Main", "Shop.Order.Save", "System.Array.Sort", "Shop.Cart.Price"]);
    assert.deepEqual((await report.hover(4, 0.05)).total, ["1.50 s", "15.00%"]);

    await report.click(2, 0.99);
    assert.equal(await report.text("#zoomed"), "Zoomed to 9.00 s (90.00% of total)");
    await report.page.click("#reset");
    assert.equal(await report.text("#zoomed"), "");
    assert.deepEqual(await report.labels(), whole);
});

pageTest("search highlights matches and counts nested ones once", SHOP, async (report) => {
    assert.equal(await report.search("cart.TOTAL"), "Matched 6.00 s (60.00% of total)");
    assert.equal(await report.search("Cart"), "Matched 6.50 s (65.00% of total)");
    const highlight = await report.colour(3, 0.5);
    assert.deepEqual(await report.colour(5, 0.095), highlight);
    assert.notDeepEqual(await report.colour(3, 0.8), highlight);

    await report.click(3, 0.7);
    assert.equal(await report.text("#matches"), "Matched 6.50 s (65.00% of total)");
    assert.equal(await report.search("at Shop.Cart.<Total>d__3.MoveNext() in /src/Cart.cs:line 9"),
        "Matched 6.00 s (60.00% of total)");
    assert.equal(await report.search("[unk"), "Matched 1.00 s (10.00% of total)");
    assert.equal(await report.search(".*"), "No matches");
    assert.equal(await report.search("all"), "No matches");
    assert.equal(await report.search(""), "");
});

pageTest("the keyboard moves, zooms, searches and resets", SHOP, async (report) => {
    assert.equal(await report.press("ArrowDown", "ArrowUp"), "all");
    assert.equal(await report.press("ArrowDown", "ArrowRight", "ArrowDown"), "[unknown]");
    assert.equal(await report.press("ArrowLeft", "ArrowDown", "ArrowDown"), "Shop.Cart.Total");
    assert.equal(await report.press("ArrowRight", "Enter", "ArrowLeft"), "Shop.Order.Save");
    assert.match(await report.text("#zoomed"), /25\.00%/);
    assert.equal(await report.press("ArrowUp", "ArrowDown"), "Shop.Order.Save");

    await report.press("/", "x", "Escape");
    assert.equal(await report.text("#matches"), "");
    assert.match(await report.text("#zoomed"), /25\.00%/);

    assert.equal(await report.press("/", ..."price", "Enter"), "Shop.Cart.Price");
    assert.deepEqual((await report.tooltip()).total, ["500 ms", "5.00%"]);
    assert.equal(await report.text("#matches"), "Matched 4.50 s (45.00% of total)");
    assert.equal(await report.press("/", ..."unk", "Enter", "Enter"), "[unknown]");
    assert.match(await report.text("#zoomed"), /10\.00%/);
    await report.press("Escape");
    assert.deepEqual(await report.texts("#zoomed, #matches"), ["", ""]);
});

pageTest("the canvas follows size, pixel ratio and theme", SHOP, async (report) => {
    await report.page.setViewportSize({ width: 600, height: 500 });
    await report.settle();
    const [pixels, room] = await report.page.locator("#canvas").evaluate((canvas) =>
        [canvas.width, canvas.parentElement.clientWidth]);
    assert.ok(room < 600);
    assert.equal(pixels, 2 * room);
    assert.equal((await report.hover(1, 0.95)).name, "[unknown]");

    assert.deepEqual(await report.colour(5, 0.5), [255, 255, 255]);
    await report.page.emulateMedia({ colorScheme: "dark" });
    await report.settle();
    assert.ok((await report.colour(5, 0.5)).every((channel) => channel < 40));
}, { deviceScaleFactor: 2 });

const LONG = "Very".repeat(60);
pageTest("labels drop the namespace, then arguments, then the type", profile([[[
    `${LONG}.Cart<System.String>.Add`,
    `Shop.Cart<${LONG}.Item>.Add`,
    `Shop.${LONG}.Add`,
    `${LONG}.Cart..ctor`,
    `${LONG}.Program.<Main>$`,
    { name: `WKS::gc_heap::mark(${LONG}::Object*)`, kind: "native", module: "libcoreclr.so" },
    `Shop.Cart.${LONG}`,
], 1]]), async (report) => {
    const labels = await report.labels();
    assert.match(labels.pop(), /^Very\w+…$/);
    assert.deepEqual(labels, ["all", "Cart<System.String>.Add", "Cart<…>.Add", "Add",
        "Cart..ctor", "Program.<Main>$", "gc_heap::mark(…)"]);
});

pageTest("rounding never claims all or nothing", profile([
    [["Big"], 2 ** 40], [["Small"], 1], [["Weightless"], 0],
], { unit: "bytes" }), async (report) => {
    assert.equal(await report.search("Big"), "Matched 1.00 TB (>99.99% of total)");
    assert.equal(await report.search("Small"), "Matched 1 B (<0.01% of total)");
    assert.equal(await report.search("Weightless"), "No matches");
    assert.deepEqual(await report.page.evaluate(() => [
        [999, "nanoseconds"], [999_999_999, "nanoseconds"], [9_996_000, "nanoseconds"],
        [7.2e12, "nanoseconds"], [1023, "bytes"], [1536, "bytes"], [2 ** 60, "count"],
    ].map((pair) => window.formatWeight(...pair))),
    ["999 ns", "1.00 s", "10.0 ms", "7,200 s", "1,023 B", "1.50 KB", "1.153e+18"]);
});

const DEEP = [...Array(4095).fill("Shop.Tree.Walk"), "Shop.Tree.Leaf"];
pageTest("4,096 frames can be scrolled, searched and zoomed", profile([
    [DEEP, 3], [["Shop.Idle"], 1],
]), async (report) => {
    assert.ok((await report.labels()).length < 50);
    await report.scrollToBottom();
    assert.equal((await report.labels()).at(-1), "Shop.Tree.Leaf");
    await report.click(4096, 0.5);
    assert.deepEqual((await report.hover(4096, 0.9)).self, ["3", "75.00%"]);

    await report.press("Escape");
    assert.equal((await report.labels())[0], "all");
    assert.equal(await report.search("walk"), "Matched 3 (75.00% of total)");
    await report.search("leaf");
    assert.equal(await report.press("Enter"), "Shop.Tree.Leaf");
});

pageTest("100,000 nodes keep their weights", bushyProfile(100_000), async (report) => {
    assert.equal(await report.text("#total"), "100,000");
    // 9999 and 99990 to 99999; the first has four children, which have none.
    assert.equal(await report.search("Method9999"), "Matched 15 (0.01% of total)");
    await report.press("Enter", "Enter");
    assert.equal((await report.labels()).at(-1), "Generated.Method40000");
});

pageTest("an empty profile says so and keeps its warnings", profile([], {
    notes: ["The recording is incomplete."],
}), async (report) => {
    assert.ok(await report.page.getByText("No samples").isVisible());
    assert.ok(await report.page.getByText("The recording is incomplete.").isVisible());
    assert.ok(await report.page.isHidden("#graph"));
});

const HOSTILE = "</script><!--<img src=x onerror=alert(1)>\"'&amp;$&\n@@data@@\n\u202Eabc\0";
const SHOWN = "</script><!--<img src=x onerror=alert(1)>\"'&amp;$&\\n@@data@@\\n\\u{202E}abc\\u{0}";
pageTest("hostile names stay text", reportOf([view([
    [[{ name: HOSTILE, kind: "managed", module: HOSTILE, mine: true }, "__proto__", ""], 1],
], { name: HOSTILE, title: HOSTILE, facts: [[HOSTILE, HOSTILE]], notes: [HOSTILE] })],
{ title: HOSTILE, findings: [{ text: HOSTILE }] }),
async (report) => {
    assert.deepEqual(await report.texts("#title, #views *, #facts *, #notes li, #finding-list li"),
        Array(6).fill(SHOWN));
    assert.deepEqual(await report.labels(), ["all", SHOWN, "__proto__", ""]);
    const { name, origin } = await report.hover(1, 0.5);
    assert.deepEqual([name, origin], [SHOWN, `Application · ${SHOWN}`]);
    assert.equal(await report.search("\u202Eabc"), "Matched 1 (100% of total)");
    await report.press("Enter", "2");
    assert.equal(await report.text("#details h2"), SHOWN);
    await report.press("3");
    assert.equal(await report.text("#outline mark"), SHOWN);
    assert.equal(await report.page.locator("img").count(), 0);
});

pageTest("the page's policy refuses markup made from strings", SHOP, async (report) => {
    await assert.rejects(report.page.evaluate(() => {
        document.body.innerHTML = "<p>";
    }), /TrustedHTML/);
    await report.settle();
    report.errors.length = 0;
});

test("inspect.js prints the share, the total and any errors", async () => {
    writeFileSync(path, `${renderPage(SHOP)}<script>console.error("planted")</script>`);
    const script = fileURLToPath(new URL("inspect.js", import.meta.url));
    const { stdout } = await promisify(execFile)(process.execPath, [script, path, "cart"]);
    assert.deepEqual(JSON.parse(stdout),
        { matched_percent: 65, total: "10.0 s", range: "", views: { CPU: "10.0 s" },
            errors: ["planted"] });
});
