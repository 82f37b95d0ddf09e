// A frame's label and its colour category.
/* global printable */
/* exported CATEGORIES, describeFrame, shortNames */

/**
 * @typedef {object} RawFrame
 * @property {string} name
 * @property {"managed" | "native" | "stub" | "marker" | "thread" | "route" | "type" | "group"}
 *     kind
 * @property {string} [module]
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [tier]
 * @property {boolean} [mine]
 * @property {boolean} [inlined]
 * @property {string[]} [may_include]
 */
/** @typedef {keyof typeof CATEGORIES} Category */
/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} module
 * @property {Category} category
 * @property {number} [line]
 * @property {boolean} [inlined] in at least one of its callers
 * @property {string[]} [mayInclude] the methods that may be inlined at its line
 */

/** Each key is also a colour variable in theme.css. */
const CATEGORIES = {
    application: "Application",
    framework: "Framework or package",
    native: "Native",
    stub: "Runtime stub",
    marker: "Unknown or truncated",
    thread: "Thread",
    route: "Route",
    type: "Type",
    group: "Group",
    root: "All stacks",
};

/**
 * @param {RawFrame} raw
 * @returns {Frame}
 */
function describeFrame({ name, kind, module, line, tier, mine, inlined, may_include: included }) {
    return {
        name: printable(tier ? `${name} [${tier}]` : name),
        module: printable(module ?? ""),
        line,
        inlined,
        mayInclude: included?.map(printable),
        category: kind !== "managed" ? kind : mine ? "application" : "framework",
    };
}

/**
 * Splits a qualified name, leaving brackets whole. Each part comes as written and with its
 * argument lists elided.
 * @param {string} name
 * @param {string} separator
 */
function nameParts(name, separator) {
    let part = { full: "", brief: "" };
    const parts = [part];
    let depth = 0;
    let eliding = false;
    for (let i = 0; i < name.length; i++) {
        // Do not split after an empty part, so that ".ctor" keeps its dot.
        if (depth === 0 && part.full && name.startsWith(separator, i)) {
            part = { full: "", brief: "" };
            parts.push(part);
            i += separator.length - 1;
            continue;
        }
        const character = name[i];
        if (depth > 0 && ">)]}".includes(character)) depth--;
        if (depth === 0 || !eliding) part.brief += character;
        if ("<([{".includes(character) && depth++ === 0) {
            // A bracket that follows no identifier, as in "<Main>$", is part of the name, so keep
            // it.
            eliding = /\w[<(][^>)]/.test(name.slice(Math.max(i - 1, 0), i + 2));
            if (eliding) part.brief += "…";
        }
        part.full += character;
    }
    return parts;
}

/**
 * The labels to try, longest first. They drop the namespace, then the arguments, then the type.
 * @param {Frame} frame
 */
function shortNames({ name, category }) {
    if (["thread", "route", "marker", "group"].includes(category)) {
        return [name, name.replace(/^\[(?:\.NET )?(.+)\]$/, "$1")];
    }
    const separator = category === "native" ? "::" : ".";
    const parts = nameParts(name, separator).slice(-2);
    return [
        name,
        parts.map((part) => part.full).join(separator),
        parts.map((part) => part.brief).join(separator),
        parts[parts.length - 1].brief || name,
    ];
}
