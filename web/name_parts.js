// Parses what surrounds a qualified name, as src/shared/naming/name_parts.c does.
/* global LAMBDA, NameReader, fsharpStem, isGenerated, namePart, readType, spellGenerated */
/* exported parseName, parseOwnName, readParameters, respellParts */

/** @typedef {{type: NameType, parameters: NameType[] | null}} ParsedName */

const MODIFIER = RegExp("^(ref|out|in|ByRef|this|params|scoped|readonly|class|ByVal|Optional|" +
    "ParamArray|valuetype|value class) ");

/** @param {NameReader} reader */
function takeModifiers(reader) {
    do reader.skipSpaces();
    while (reader.take(MODIFIER) || (reader.take("[") && reader.skipPast("]")));
}

/** @param {NameReader} reader */
function takeParameter(reader) {
    takeModifiers(reader);
    let type = readType(reader, false);
    reader.skipSpaces();
    const mark = reader.take(/^(:|As )/);
    if (mark) {
        const { arrays } = type;
        reader.skipSpaces();
        type = readType(reader, mark === ":");
        type.arrays += arrays;
        if (mark === ":" && type.parts[0].word === "float") type.parts[0].word = "double";
    }
    reader.skipTo(",)");
    return type;
}

/**
 * Call it after the opening parenthesis. It consumes the closing one.
 * @param {NameReader} reader
 * @returns {NameType[]}
 */
function readParameters(reader) {
    if (reader.take(/^[ \t]*\)/)) return [];
    const list = [];
    do list.push(takeParameter(reader));
    while (reader.take(","));
    if (!reader.take(")")) reader.fail();
    return list;
}

/**
 * Skips F#'s `<StartupCode$App>.$File` prefix, since the file's name does not tell in which class a
 * closure was written.
 * @param {NamePart[]} parts
 */
function pastStartupCode(parts) {
    if (!parts[0].word.startsWith("<StartupCode$") || !parts[1]?.word.startsWith("$")) return parts;
    const made = parts.findIndex(({ word }) => fsharpStem(word));
    if (made < 0) parts[1].word = parts[1].word.slice(1);
    return parts.slice(made < 0 ? 1 : made);
}

/**
 * Replaces compiler-generated parts with the names that reports use for them.
 * @param {NameReader} reader
 * @param {NamePart[]} read
 * @returns {NamePart[]}
 */
function respellParts(reader, read) {
    const parts = pastStartupCode(read);
    const start = parts.findIndex(({ word }) => isGenerated(word));
    if (start < 0) return parts;
    const words = parts.slice(start).map(({ word }) => word);
    const inner = new NameReader(spellGenerated(words));
    if (inner.rest.startsWith("<")) return parts;
    inner.isRespelled = inner.isFromTrace = true;
    const spelled = readType(inner, false).parts;
    if (inner.failed) reader.fail();
    spelled[0].followsGap =
        !words[0].startsWith("<") && (fsharpStem(words[0]) !== "" || spelled[0].word === LAMBDA);
    const end = spelled[spelled.length - 1];
    end.mayBeStep = spelled.length > 1 && fsharpStem(words[0]) !== "" && end.word === LAMBDA;
    // Ignore the parameters of a state machine's method: they are not the source method's.
    const isStep = words.length > 1 && !isGenerated(words[words.length - 1]);
    if (reader.depth === 1 && isStep && reader.rest.startsWith("(")) reader.rest = "";
    return [...parts.slice(0, start), ...spelled];
}

/** @param {NameReader} reader */
function takeParameterLists(reader) {
    /** @type {NameType[] | null} */
    let all = null;
    reader.depth++;
    // Reports put "(Cart.cs:42)" after a name.
    while (!reader.take(/^[^)]*:\d+\)[^:]*$/) && reader.take(/^[ \t]*\(/)) {
        all = [...all ?? [], ...readParameters(reader)];
    }
    reader.depth--;
    return all;
}

/**
 * A method's local function may follow its parameters.
 * @param {NameReader} reader
 * @returns {ParsedName}
 */
function takeMember(reader) {
    const type = readType(reader, false);
    let parameters = takeParameterLists(reader);
    while (parameters && !reader.take("+MoveNext(") && reader.take(/^[.+]/)) {
        const isLambda = reader.rest[0] === "(";
        type.parts.push(...isLambda ? [namePart(LAMBDA)] : readType(reader, false).parts);
        parameters = takeParameterLists(reader);
    }
    return { type, parameters };
}

/**
 * Skips what may precede a method's name: modifiers, the return type, "App!" or "[App]".
 * @param {string} text
 * @returns {ParsedName | null}
 */
function parseName(text) {
    const reader = new NameReader(text);
    reader.skipSpaces();
    reader.isFromTrace = reader.take("at ") !== "";
    const isNew = reader.take(/^[nN]ew /);
    for (let hasLead = false; ;) {
        takeModifiers(reader);
        const name = takeMember(reader);
        if (reader.failed) return null;
        if (!name.parameters && reader.take("!")) continue;
        reader.skipSpaces();
        if (!name.parameters && /^[^,]/.test(reader.rest)) {
            hasLead = true;
            continue;
        }
        if (isNew) name.type.parts.push(namePart("ctor"));
        return hasLead && !name.parameters && !reader.isFromTrace ? null : name;
    }
}

/** @param {string} text */
function parseOwnName(text) {
    const reader = new NameReader(text);
    reader.isFromTrace = true;
    const type = readType(reader, false);
    return reader.failed || reader.rest ? null : type;
}
