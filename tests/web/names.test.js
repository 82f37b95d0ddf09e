import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const scripts = ["generated", "name_types", "name_parts", "name_pattern"];
const nameMatcher = runInNewContext(
    `${scripts.map((name) => read(`../../web/${name}.js`)).join("\n")}; nameMatcher`);

test("each spelling means what it does on the command line", () => {
    for (const row of read("../data/patterns.tsv").trimEnd().split("\n").slice(1)) {
        const [pattern, name, verdict] = row.split("\t");
        assert.equal(nameMatcher(pattern, false)(name), verdict === "yes", row);
        assert.equal(nameMatcher(pattern, true)(name), verdict !== "no", row);
    }
});
