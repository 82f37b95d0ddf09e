// Helpers that find and create DOM elements. Strings only ever become text nodes, never markup.
/* global formatPercent, formatWeight */
/* exported button, byId, colourOf, element, shareOfTotal, swatch */

/** @param {string} id */
function byId(id) {
    const found = document.getElementById(id);
    if (!found) throw new Error(`The page has no element #${id}`);
    return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
function element(tag, children, className = "") {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {(Node | string)[]} children
 * @param {() => void} action
 */
function button(children, action, className = "") {
    const made = element("button", children, className);
    made.type = "button";
    made.addEventListener("click", action);
    return made;
}

/**
 * @param {number} weight
 * @param {number} whole
 * @param {Unit} unit
 */
function shareOfTotal(weight, whole, unit) {
    const percent = element("data", [element("b", [formatPercent(weight, whole)])]);
    percent.value = String((100 * weight) / whole);
    return [`${formatWeight(weight, unit)} (`, percent, " of total)"];
}

/** @param {Category | "grew" | "shrank"} category */
function swatch(category) {
    const made = element("span", [], "swatch");
    made.style.background = `var(--${category})`;
    return made;
}

/** @param {string} name a colour variable in theme.css */
function colourOf(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
