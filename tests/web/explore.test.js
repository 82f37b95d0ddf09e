// The timeline, the switches, the panels and the URL.
import assert from "node:assert/strict";
import { pageTest, path } from "./harness.js";
import { COMPARISON, DAY, SERVICE } from "./profiles.js";

pageTest("a range on the timeline filters every view that has times", DAY, async (report) => {
    assert.deepEqual((await report.texts("#lane-names li:not(.strip)")), ["CPUmean 0.30 cores",
        "GC pausesmean 4.0%", "Heap after GCup to 8.00 KB", "Exceptionsmean 4/s"]);
    assert.deepEqual(await report.texts("#lane-names .strip"), ["early 5", "late 4"]);
    await report.drag(0.9, 0.5);
    assert.deepEqual(await report.texts("#range, #total"), ["5.000 s to 9.000 s", "1.50 s"]);
    assert.equal(await report.search("Cart"), "Matched 250 ms (16.67% of total)");
    await report.press("Escape", "]", "4");
    assert.equal(await report.text("#total"), "40");
    assert.deepEqual(await report.rows("#tables"), [["7.500 s", "40", "System.IO.IOException"]]);
    await report.press("]");
    assert.equal(await report.text("#total"), "1.00 KB");
    assert.ok(await report.page.isVisible("#timeless"));

    await report.press("]");
    await report.drag(0.4, 0.6);
    assert.ok(await report.page.getByText("nothing in the chosen range").isVisible());
    await report.drag(0.5, 0.5);
    assert.equal(await report.text("#total"), "3.00 s");
    await report.press("ArrowUp", "ArrowLeft");
    assert.deepEqual(await report.texts("#range, #total"), ["0.000 s to 5.000 s", "1.50 s"]);
});

pageTest("a switch splits by route, and routes stay at the root", SERVICE, async (report) => {
    const nameAt = async (row, across) => (await report.hover(row, across)).name;
    assert.equal(await nameAt(1, 0.1), "Shop.Orders.Get");
    await report.press("r");
    assert.deepEqual([await nameAt(1, 0.1), await nameAt(1, 0.9)], ["GET /orders", "POST /carts"]);
    await report.press("i");
    assert.equal(await nameAt(1, 0.9), "POST /carts");
    assert.equal(await nameAt(2, 0.9), "Shop.Signer.Sign");
});

pageTest("inverting, threads, lines and hiding keep the total", DAY, async (report) => {
    const topRow = async (...places) => {
        const found = [];
        for (const across of places) {
            const { name, total } = await report.hover(1, across);
            found.push(`${name} ${total[0]}`);
        }
        assert.equal(await report.text("#total"), "3.00 s");
        return found;
    };
    await report.press("i");
    assert.deepEqual(await topRow(0.1, 0.7),
        ["Shop.Cart.Total 1.75 s", "System.Array.Sort 750 ms"]);
    await report.press("l");
    assert.deepEqual(await topRow(0.1), ["Shop.Cart.Total:10 1.25 s"]);
    await report.press("l", "h");
    assert.deepEqual(await topRow(0.7, 0.9),
        ["Shop.Order.Save 750 ms", "[framework and runtime only] 500 ms"]);
    await report.press("t");
    assert.deepEqual(await topRow(0.1, 0.9), ["[early tid=5] 1.50 s", "[late tid=4] 1.50 s"]);
    assert.equal((await report.hover(2, 0.55)).name, "Shop.Order.Save");
});

pageTest("methods sort, and show callers, callees and lines", DAY, async (report) => {
    await report.press("2");
    assert.deepEqual((await report.rows("#method-list"))[0],
        ["1.75 s", "58.33%", "1.75 s", "58.33%", "Shop.Cart.Total"]);
    const section = async (title) => (await report.rows(`[data-section="${title}"]`))
        .map(([weight, , name]) => `${name} ${weight}`);
    assert.deepEqual(await section("Hot lines"), ["Cart.cs:10 1.25 s", "Cart.cs:12 500 ms"]);
    assert.deepEqual(await section("Callers"),
        ["Shop.Program.Main 1.50 s", "Shop.Cart.Price 500 ms", "Shop.Order.Save 250 ms"]);

    await report.page.click("#method-list th:has-text('Total') button");
    assert.deepEqual((await report.rows("#method-list")).slice(0, 2).map((row) => row[2]),
        ["3.00 s", "2.50 s"]);
    await report.page.click("#method-list tbody tr");
    await report.press("ArrowDown");
    assert.deepEqual(await section("Callees"),
        ["Shop.Cart.Total 1.50 s", "Shop.Order.Save 1.00 s"]);
    await report.search("order");
    assert.equal((await report.rows("#method-list")).length, 1);
});

pageTest("the heap shows dominators and paths to roots", DAY, async (report) => {
    await report.press("[", "2");
    assert.deepEqual(await report.texts("#details .path li"),
        ["static Shop.Program.cache", "Shop.Cache.items"]);
    await report.page.getByText("Dominators").click();
    assert.deepEqual(await report.texts("#outline summary"),
        ["1.00 KB100%24 BShop.Cache", "1,000 B97.66%1,000 Bbyte[]"]);
    await report.page.focus("#outline summary");
    await report.press("ArrowLeft");
    assert.ok(await report.page.locator("#outline").getByText("byte[]").isHidden());
});

pageTest("a finding leads to its method", DAY, async (report) => {
    await report.page.click("#finding-list button");
    assert.equal(await report.text("#matches"), "Matched 40 (93.02% of total)");
});

pageTest("the URL holds the state, and a bad one does no harm", DAY, async (report) => {
    const shown = async () => [await report.texts("#range, .status > *"), await report.labels(),
        await report.colour(8, 0.5)];
    const plain = await shown();
    await report.press("h");
    await report.click(2, 0.6);
    await report.drag(0.5, 1);
    await report.search("Cart");
    await report.page.click("#theme");
    const chosen = await shown();
    assert.match(chosen[0].join(), /Zoomed to 1.00 s/);
    await report.open(path, new URL(report.page.url()).hash);
    assert.deepEqual(await shown(), chosen);
    await report.open(path, "#view=x&panel=y&zoom=99-7&range=50-60&method=1e9&theme=%&own=2");
    assert.deepEqual(await shown(), plain);
});

pageTest("a comparison shows what grew, shrank and went", COMPARISON, async (report) => {
    const [grew, shrank] = [await report.colour(1, 0.45), await report.colour(1, 0.78)];
    assert.ok(grew[0] > grew[2] && shrank[0] < shrank[2]);
    await report.hover(1, 0.6);
    assert.match(await report.text("#tooltip"), /Before60After30Change−30−50.0%$/);
    assert.equal(await report.text("#total"), "100");
    await report.press("b");
    assert.equal((await report.hover(1, 0.98)).name, "Shop.Goes");
    await report.press("2");
    assert.deepEqual((await report.rows("#method-list")).map((row) => row.slice(-2).join(" ")),
        ["−30 Shop.Shrinks", "0 Shop.Stays", "+40 Shop.Grows", "−5 Shop.Goes"]);
});
