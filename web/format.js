// Formats numbers and names for display.
/* exported formatChange, formatMoment, formatPercent, formatWeight, printable */

/** @typedef {"nanoseconds" | "count" | "bytes"} Unit */

const SCALES = {
    nanoseconds: { step: 1000, suffixes: ["ns", "µs", "ms", "s"] },
    bytes: { step: 1024, suffixes: ["B", "KB", "MB", "GB", "TB"] },
};

/**
 * @param {number} weight
 * @param {Unit} unit
 */
function formatWeight(weight, unit) {
    if (unit === "count") {
        // Past 2^53, parsing the JSON has lost the last digits, so do not show them.
        if (!Number.isSafeInteger(weight)) return weight.toExponential(3);
        return weight.toLocaleString("en-US");
    }
    const { step, suffixes } = SCALES[unit];
    let scale = 0;
    // Subtracting a half keeps 999.9 ms from showing as "1,000 ms".
    while (weight >= step - 0.5 && scale < suffixes.length - 1) {
        weight /= step;
        scale++;
    }
    const digits = scale === 0 || weight >= 99.95 ? 0 : weight >= 9.995 ? 1 : 2;
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
    return `${weight.toLocaleString("en-US", options)} ${suffixes[scale]}`;
}

/**
 * @param {number} change
 * @param {Unit} unit
 */
function formatChange(change, unit) {
    if (change === 0) return "0";
    return `${change > 0 ? "+" : "−"}${formatWeight(Math.abs(change), unit)}`;
}

/** @param {number} time in nanoseconds since the recording's start */
function formatMoment(time) {
    return `${(time / 1e9).toFixed(3)} s`;
}

/**
 * Never rounds a small part down to 0%, or a large part up to 100%.
 * @param {number} part
 * @param {number} whole
 */
function formatPercent(part, whole) {
    if (part === 0) return "0%";
    if (part === whole) return "100%";
    const percent = (100 * part) / whole;
    if (percent < 0.01) return "<0.01%";
    if (percent > 99.99) return ">99.99%";
    return `${percent.toFixed(2)}%`;
}

/**
 * Escapes control and format characters, which could hide or reorder the text around them.
 * @param {string} text
 */
function printable(text) {
    return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => {
        if (character === "\n") return "\\n";
        if (character === "\t") return "\\t";
        return `\\u{${character.codePointAt(0)?.toString(16).toUpperCase()}}`;
    });
}
