// Parses a qualified name with its generic arguments, as src/shared/naming/name_types.c does.
/* global readParameters, respellParts */
/* exported NameReader, namePart, readType */

/**
 * @typedef {object} NamePart
 * @property {string} word
 * @property {NameType[]} args
 * @property {number} arity
 * @property {boolean} [isOperator] the word is its symbol
 * @property {boolean} [followsGap] the compiler's name leaves out what comes before it
 * @property {boolean} [mayBeStep] of F#'s async {}, which is named without this {lambda}
 */
/** @typedef {{parts: NamePart[], arrays: number, commas: number, isOptional?: boolean}} NameType */

const MAX_NAME_DEPTH = 48;
const SYMBOLS = /[-+*/%=!<>&|^~]+/;
const SPACED_SYMBOLS = `[ \\t]*${SYMBOLS.source}[ \\t]*`;
const OPERATOR = RegExp(`^(\\(${SPACED_SYMBOLS}\\)|[oO]perator${SPACED_SYMBOLS}(?=\\(|$))`);

class NameReader {
    depth = 0;
    isFromTrace = false;
    isRespelled = false;
    failed = false;

    /** @param {string} rest */
    constructor(rest) {
        this.rest = rest;
    }

    /**
     * Consumes `wanted` from the start of the text and returns it, or returns "".
     * @param {string | RegExp} wanted
     */
    take(wanted) {
        const literal = typeof wanted === "string" && this.rest.startsWith(wanted) ? wanted : "";
        const taken = wanted instanceof RegExp ? wanted.exec(this.rest)?.[0] ?? "" : literal;
        this.rest = this.rest.slice(taken.length);
        return taken;
    }

    skipSpaces() {
        this.take(/^[ \t]+/);
    }

    /** Skips to the first character in `ends` that is outside any brackets. @param {string} ends */
    skipTo(ends) {
        const { rest } = this;
        let i = 0;
        for (let depth = 0; i < rest.length && (depth > 0 || !ends.includes(rest[i])); i++) {
            depth += Number("<[(".includes(rest[i])) - Number(">])".includes(rest[i]));
        }
        return this.take(rest.slice(0, i));
    }

    /** @param {string} end */
    skipPast(end) {
        return this.skipTo(end) + this.take(end);
    }

    fail() {
        this.failed = true;
        this.rest = "";
    }
}

/**
 * @param {string} word
 * @param {NameType[]} args
 * @returns {NamePart}
 */
function namePart(word, args = []) {
    return { word, args, arity: args.length };
}

/**
 * @param {NamePart[]} parts
 * @returns {NameType}
 */
function nameType(parts) {
    return { parts, arrays: 0, commas: 0 };
}

/** @param {NameReader} reader */
function takeOperator(reader) {
    const conversion = reader.take(/^(im|ex)plicit operator /);
    if (conversion) {
        reader.skipTo("(");
        return conversion.split(" ")[0];
    }
    return SYMBOLS.exec(reader.take(OPERATOR))?.[0] ?? "";
}

/**
 * @param {NameReader} reader
 * @param {boolean} mayHaveSpaces
 */
function takeWord(reader, mayHaveSpaces) {
    if (reader.take("``") && reader.rest.includes("``")) return reader.take(/^.*?``/s).slice(0, -2);
    reader.take(/^[.#](?=c)/);
    const made = reader.take("<") && `<${reader.skipPast(">")}`;
    return made + reader.take(mayHaveSpaces ? /^(\\.|[^.+/:<>[\](),&?`=!\t])+/s
        : /^(\\.|[^.+/:<>[\](),&?`=!\t ])+/s);
}

/**
 * @param {NameReader} reader
 * @param {boolean} isFirst
 */
function takePart(reader, isFirst) {
    const isTop = reader.depth === 1;
    const symbol = isTop ? takeOperator(reader) : "";
    let word = symbol ||
        takeWord(reader, reader.isFromTrace && isTop && (!isFirst || reader.isRespelled));
    if (!word) reader.fail();
    if (!symbol && word.startsWith("~")) word = "Finalize";
    if (word === "this" && reader.take("[")) {
        reader.skipPast("]");
        word = "Item";
    }
    const arity = Number(reader.take(/^`\d+/).slice(1).slice(-3));
    return { ...namePart(word === "…" ? "*" : word), arity, isOperator: symbol !== "" };
}

/**
 * @param {NameReader} reader
 * @param {string} close
 */
function takeArgument(reader, close) {
    reader.skipSpaces();
    if (reader.rest[0] === "," || reader.rest[0] === close) return nameType([namePart("T")]);
    const isEnclosed = close === "]" && reader.take("[");
    reader.take(/^(class|valuetype) /);
    const argument = readType(reader, true);
    if (isEnclosed) reader.skipPast("]");
    reader.skipSpaces();
    return argument;
}

/**
 * Reflection lists the arguments of nested types together, after the innermost.
 * @param {NameReader} reader
 * @param {NamePart[]} levels
 */
function takeArguments(reader, levels) {
    const open = reader.take(/^(<|\(Of |\[(?![,* ]*\]))/);
    if (!open) return;
    const close = ">)]"["<([".indexOf(open[0])];
    const list = [];
    do list.push(takeArgument(reader, close));
    while (reader.take(","));
    if (!reader.take(close)) reader.fail();
    const wanting = levels.filter((level) => level.args.length === 0);
    if (wanting.reduce((sum, level) => sum + level.arity, 0) === list.length) {
        for (const level of wanting) level.args = list.splice(0, level.arity);
    } else {
        Object.assign(levels[levels.length - 1], { args: list, arity: list.length });
    }
}

/** @param {NameReader} reader */
function takeParts(reader) {
    const parts = [takePart(reader, true)];
    for (let outermost = 0; ;) {
        takeArguments(reader, parts.slice(outermost));
        const separator =
            reader.take(reader.depth === 1 ? /^([.+/]|::|:(?=[^ \d]))/ : /^([.+/]|::)/);
        if (!separator) break;
        if (!"+/".includes(separator)) outermost = parts.length;
        parts.push(takePart(reader, false));
    }
    return reader.isRespelled || reader.failed ? parts : respellParts(reader, parts);
}

/**
 * @param {NameReader} reader
 * @param {NameType} element
 * @param {boolean} mayBePostfix
 */
function takeSuffixes(reader, element, mayBePostfix) {
    for (let type = element; ;) {
        const array = reader.take(reader.depth > 1 ? /^(\[[,* ]*\]|\(,*\))/ : /^\[[,* ]*\]/);
        const postfix = !array && mayBePostfix &&
            reader.take(/^ (array|list|option|seq)(?![^.+/:<>[\](),&?`=! \t])/).trim();
        if (array || postfix === "array") {
            type.arrays++;
            type.commas += array.split(",").length - 1;
        } else if (postfix) {
            type = nameType([namePart(postfix, [type])]);
        } else if (reader.take("?")) {
            if (type.arrays) continue;
            type = { ...nameType([namePart("Nullable", [type])]), isOptional: true };
        } else if (!reader.take(/^[&*]/)) {
            return type;
        }
    }
}

/**
 * @param {NameReader} reader
 * @param {boolean} mayBePostfix as F#'s `int list` is
 * @returns {NameType}
 */
function readType(reader, mayBePostfix) {
    if (++reader.depth > MAX_NAME_DEPTH) reader.fail();
    const parts = reader.take(/^\((?=[^-+*/%=!<>&|^~ ])/)
        ? [namePart("ValueTuple", readParameters(reader))] : takeParts(reader);
    const type = takeSuffixes(reader, nameType(parts), mayBePostfix);
    reader.depth--;
    return type;
}
