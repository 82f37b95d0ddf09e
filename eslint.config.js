import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    {
        // Classic scripts share one scope; each file lists what it takes and gives in
        // `global` and `exported` comments.
        files: ["web/*.js"],
        languageOptions: { sourceType: "script", globals: globals.browser },
    },
    {
        // Functions passed to page.evaluate run in the browser.
        files: ["tests/web/*.js"],
        languageOptions: { globals: { ...globals.node, ...globals.browser } },
    },
];
