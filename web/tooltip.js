// The card that describes one node.
/* global CATEGORIES, NONE, ROOT, element, formatChange, formatPercent, formatWeight, swatch */
/* exported Tooltip */

const TOOLTIP_OFFSET = 14;
const TOOLTIP_MARGIN = 8;

class Tooltip {
    #node = NONE;

    /**
     * @param {HTMLElement} card
     * @param {CallTree} tree
     * @param {Unit} unit
     */
    constructor(card, tree, unit) {
        this.card = card;
        this.tree = tree;
        this.unit = unit;
    }

    /**
     * @param {number} node
     * @param {{x: number, y: number}} point in the window, which the card keeps clear of
     */
    show(node, { x, y }) {
        const { card } = this;
        card.hidden = false;
        if (node !== this.#node) card.replaceChildren(...this.#describe(node));
        this.#node = node;

        const { clientWidth, clientHeight } = document.documentElement;
        const left = Math.min(x + TOOLTIP_OFFSET, clientWidth - TOOLTIP_MARGIN - card.offsetWidth);
        let top = y + TOOLTIP_OFFSET;
        if (top + card.offsetHeight > clientHeight) top = y - TOOLTIP_OFFSET - card.offsetHeight;
        // Use `translate`: setting `left` would narrow the card near the edge, and change how it
        // wraps.
        card.style.translate = [left, top]
            .map((value) => `${Math.round(Math.max(value, TOOLTIP_MARGIN))}px`).join(" ");
    }

    hide() {
        this.card.hidden = true;
    }

    /** @param {number} node */
    #describe(node) {
        const { tree } = this;
        const { name, module, category, inlined, mayInclude } = tree.frameOf(node);
        const origin = [CATEGORIES[category], module, inlined && "inlined",
            mayInclude && `may include ${mayInclude.join(", ")}`].filter(Boolean).join(" · ");
        /** @type {(label: string, weight: number) => HTMLElement[]} */
        const line = (label, weight) => [
            element("span", [label]),
            element("b", [formatWeight(weight, this.unit)]),
            element("span", [formatPercent(weight, tree.total[ROOT])]),
        ];
        const weights = [...line("Total", tree.total[node]), ...line("Self", tree.self[node])];
        if (tree.side) {
            const [before, after] = tree.sides(node);
            const sign = after < before ? "−" : "+";
            const growth = `${sign}${((100 * Math.abs(after - before)) / before).toFixed(1)}%`;
            weights.push(...[
                ["Before", formatWeight(before, this.unit), ""],
                ["After", formatWeight(after, this.unit), ""],
                ["Change", formatChange(after - before, this.unit), before ? growth : "new"],
            ].flatMap(([label, value, remark]) =>
                [element("span", [label]), element("b", [value]), element("span", [remark])]));
        }
        return [
            element("div", [name], "name"),
            element("div", [swatch(category), origin], "origin"),
            element("div", weights, "weights"),
        ];
    }
}
