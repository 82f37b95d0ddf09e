// Finding and making elements. Strings only ever become text nodes.
/* exported byId, element, swatch */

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

/** @param {Category} category */
function swatch(category) {
    const made = element("span", [], "swatch");
    made.style.background = `var(--${category})`;
    return made;
}
