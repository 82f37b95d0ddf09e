// Matches a typed or pasted name against a report's, as src/shared/naming/name_pattern.c does.
/* global LAMBDA, parseName, parseOwnName, printable */
/* exported nameMatcher, searchNames */

/** @typedef {{isDeclared: boolean, isCall: boolean, mayShare: boolean}} Comparison */

const VALUE_KEYWORDS = ["Boolean bool", "Byte byte uint8", "SByte sbyte int8", "Char char",
    "Int16 short Short int16", "UInt16 ushort UShort uint16", "Int32 int Integer int32",
    "UInt32 uint UInteger uint32", "Int64 long Long int64", "UInt64 ulong ULong uint64",
    "IntPtr nint nativeint", "UIntPtr nuint unativeint", "Single float single float32",
    "Double double float64", "Decimal decimal", "DateTime Date"];
const KEYWORDS = new Map([...VALUE_KEYWORDS, "String string", "Object object obj dynamic",
    "Void void", "List ResizeArray", "IEnumerable seq", "FSharpList list", "FSharpOption option",
].flatMap((row) => row.split(" ").map((word, _, [type]) => [word, type])));
const VALUE_TYPES = new Set(VALUE_KEYWORDS.flatMap((row) => row.split(" ")));
const OPERATORS = new Set(["+Addition", "+UnaryPlus", "-Subtraction", "-UnaryNegation", "*Multiply",
    "/Division", "%Modulus", "==Equality", "=Equality", "!=Inequality", "<>Inequality", "<LessThan",
    ">GreaterThan", "<=LessThanOrEqual", ">=GreaterThanOrEqual", "&BitwiseAnd", "|BitwiseOr",
    "^ExclusiveOr", "!LogicalNot", "~OnesComplement", "++Increment", "--Decrement", "<<LeftShift",
    ">>RightShift", ">>>UnsignedRightShift", "implicitImplicit", "explicitExplicit"]);

/**
 * @param {string} pattern
 * @param {string} text
 */
function wildcardMatches(pattern, text) {
    const [first, ...pieces] = pattern.split("*");
    const last = pieces.pop();
    if (last === undefined || !text.startsWith(first)) return pattern === text;
    let at = first.length;
    for (const piece of pieces) {
        at = text.indexOf(piece, at);
        if (at < 0) return false;
        at += piece.length;
    }
    return text.slice(at).endsWith(last);
}

/**
 * Matches the whole name, or any suffix that follows a dot or colon outside brackets.
 * @param {string} pattern
 * @param {string} name
 */
function matchesQualified(pattern, name) {
    for (let i = 0, depth = 0; i < name.length; i++) {
        const startsPart = i === 0 || (depth === 0 && ".:".includes(name[i - 1]));
        if (startsPart && wildcardMatches(pattern, name.slice(i))) return true;
        depth += Number("<([".includes(name[i])) - Number(">)]".includes(name[i]));
    }
    return false;
}

/**
 * @param {string} text
 * @param {string} brackets
 */
function withoutBracketed(text, [open, close]) {
    let depth = 0;
    return !text.includes(open) ? text : [...text].filter((character) => {
        depth += Number(character === open);
        const isKept = depth === 0;
        depth -= Number(depth > 0 && character === close);
        return isKept;
    }).join("");
}

/**
 * @param {string} pattern
 * @returns {(name: string) => boolean}
 */
function literalMatcher(pattern) {
    const words = pattern.split("(")[0].split(/\W+/);
    return (name) => {
        if (!words.every((word) => name.includes(word))) return false;
        if (pattern.includes("(Of ") && !name.includes("(")) return false;
        const brief = name.includes("(") ? pattern : withoutBracketed(pattern, "()");
        const bare = pattern.includes("(") ? name : withoutBracketed(name, "()");
        return matchesQualified(pattern, name) ||
            [bare, withoutBracketed(bare, "<>")].some((text) => matchesQualified(brief, text));
    };
}

/** @param {NameType} type */
function lastWord({ parts }) {
    return parts[parts.length - 1].word;
}

/** @param {NameType} type */
function loneWord({ parts }) {
    return parts.length === 1 && !parts[0].arity ? parts[0].word : "";
}

/**
 * @param {Comparison} how
 * @param {NameType} typed
 * @param {NameType} type
 */
function argumentMatches(how, typed, type) {
    const parameter = /^([TUVWKRSEa-z]$|'.|T[A-Z\d])/;
    if (parameter.test(loneWord(typed)) && typed.arrays <= type.arrays) return true;
    const word = loneWord(type);
    const isOpen =
        how.isDeclared ? word && (KEYWORDS.get(word) ?? word) === word : parameter.test(word);
    return (how.mayShare && isOpen && type.arrays <= typed.arrays) || typesMatch(how, typed, type);
}

/**
 * @param {Comparison} how
 * @param {NamePart} typed
 * @param {NamePart[]} name
 * @param {number} at
 */
function argumentsMatch(how, typed, name, at) {
    const { arity, args } = name[at];
    // An EventPipe trace omits a method's own generic arguments, so the name may lack them.
    if (!typed.arity || (!arity && at === name.length - 1 && how.isCall)) return true;
    for (const [i, wanted] of typed.args.entries()) {
        const isRest =
            i === typed.args.length - 1 && wanted.parts.length === 1 && lastWord(wanted) === "*";
        if (args[i] && isRest) return true;
        if (!args[i] || !argumentMatches(how, wanted, args[i])) return false;
    }
    return typed.arity === arity;
}

/**
 * @param {NamePart[]} name
 * @param {number} at
 * @param {boolean} ofConstructor
 */
function aliasOf(name, at, ofConstructor) {
    const { word } = name[at];
    if (ofConstructor && at && word === "ctor") return name[at - 1].word;
    return word.replace(/^(get|set|add|remove)_/, "");
}

/**
 * @param {Comparison} how
 * @param {NamePart[]} pattern
 * @param {number} index
 * @param {NamePart[]} name
 * @param {number} at
 */
function wordMatches(how, pattern, index, name, at) {
    const { word: typed, isOperator } = pattern[index];
    const before = pattern[index - 1]?.word;
    const { word, arity } = name[at];
    if (isOperator) return word.startsWith("op_") && OPERATORS.has(typed + word.slice(3));
    const mayConstruct = how.isCall || how.isDeclared || before === typed;
    const expand = (/** @type {string} */ text) =>
        text.replace(/^.*[^*]/s, (type) => KEYWORDS.get(type) ?? type);
    return typed === word || typed === aliasOf(name, at, mayConstruct) ||
        (typed === LAMBDA && word.startsWith("{lambda#")) ||
        (word === "ctor" && /^[nN]ew$/.test(typed)) ||
        ((!index || before === "System") && expand(typed) === expand(word)) ||
        (arity > 0 && word === `FSharp${typed}`) ||
        (index < pattern.length - 1 && word === `${typed}Module`);
}

/**
 * The positions in the name at which one part of the pattern can end, if it starts at `at`.
 * @param {Comparison} how
 * @param {NamePart[]} pattern
 * @param {number} index
 * @param {NamePart[]} name
 * @param {number} at
 */
function stepsFrom(how, pattern, index, name, at) {
    const typed = pattern[index];
    // Some typed words consume no part: the "get" of Count.get, and the "System" of System.Int32
    // where the name is "int".
    const isAccessor = index && /^[gs]et$/.test(typed.word);
    if (isAccessor && name[at - 1]?.word.startsWith(`${typed.word}_`)) return [at];
    if (at === name.length) return typed.mayBeStep ? [at] : [];
    if (!index && pattern.length > 1 && name.length === 1 && typed.word === "System") return [at];
    const ends = wordMatches(how, pattern, index, name, at) ? [at] : [];
    const hasStar = !typed.isOperator && typed.word.includes("*");
    for (let end = at, joined = ""; hasStar && end < name.length; end++) {
        const words = [name[end].word, aliasOf(name, end, how.isDeclared)];
        if (words.some((word) => wildcardMatches(typed.word, joined + word))) ends.push(end);
        joined += `${name[end].word}.`;
    }
    return ends.filter((end) => argumentsMatch(how, typed, name, end)).map((end) => end + 1);
}

/**
 * The position after the interface in an explicit implementation's name. The user may leave that
 * interface out.
 * @param {NamePart[]} name
 * @param {number} start
 */
function pastInterface(name, start) {
    for (let at = start; at + 1 < name.length; at++) {
        if (at > start && ["System", "Microsoft", name[0].word].includes(name[at].word)) break;
        if (/^I[A-Z][a-z]/.test(name[at].word)) return at + 1;
    }
    return start;
}

/**
 * @param {Comparison} how
 * @param {NamePart[]} pattern
 * @param {NamePart[]} name
 */
function partsMatch(how, pattern, name) {
    let places = new Set(name.keys());
    for (const [index, { followsGap }] of pattern.entries()) {
        for (const start of index ? [...places] : []) {
            const last = followsGap ? name.length - 1 : pastInterface(name, start);
            for (let at = start; at <= last; at++) places.add(at);
        }
        places = new Set([...places].flatMap((at) => stepsFrom(how, pattern, index, name, at)));
    }
    return places.has(name.length);
}

/**
 * @param {Comparison} how
 * @param {NameType} typed
 * @param {NameType} type
 * @returns {boolean}
 */
function typesMatch(how, typed, type) {
    const isOpenEnded = lastWord(typed).endsWith("*") && !typed.arrays;
    const hasSameRanks = typed.arrays === type.arrays && typed.commas === type.commas;
    if (!hasSameRanks && !isOpenEnded) return false;
    // With a class, "?" is only an annotation.
    if (typed.isOptional && lastWord(type) !== "Nullable") {
        return !VALUE_TYPES.has(lastWord(type)) &&
            partsMatch(how, typed.parts[0].args[0].parts, type.parts);
    }
    return partsMatch(how, typed.parts, type.parts);
}

/**
 * Parsing every name of a large profile would take seconds. So we first require a name to contain
 * one word from each of the sets that this returns.
 * @param {NameType} type
 */
function neededWords({ parts }) {
    const unneeded = /^(\{|([nN]ew|System|Nullable)$)/;
    return parts.filter(({ word, isOperator }) => !isOperator && !unneeded.test(word))
        .flatMap(({ word }) => word.split("*"))
        .map((word) => [word, ...[...KEYWORDS].flatMap(([other, type]) =>
            (type === KEYWORDS.get(word) ? [other] : []))]);
}

/**
 * @param {string} pattern
 * @param {boolean} isDeclared whether a T in a name stands for any type, or for reference types
 * @returns {(name: string) => boolean}
 */
function spellingMatcher(pattern, isDeclared) {
    const parsed = parseName(pattern);
    const matchesLiterally = literalMatcher(pattern);
    if (!parsed) return matchesLiterally;
    const needed = neededWords(parsed.type);
    const { type, parameters } = parsed;
    const mayShare = isDeclared || type.parts.some(({ args }) =>
        args.some((argument) => argument.arrays || !VALUE_TYPES.has(lastWord(argument))));
    const how = { isDeclared, isCall: parameters !== null, mayShare };
    return (name) => {
        if (matchesLiterally(name)) return true;
        if (!needed.every((words) => words.some((word) => name.includes(word)))) return false;
        const ours = /^\[|\(/.test(name) ? null : parseOwnName(name);
        // In Visual Basic, Byte() is an array type and not an empty parameter list.
        const arrays = type.arrays + Number(Boolean(ours?.arrays) && parameters?.length === 0);
        return ours !== null && typesMatch(how, { ...type, arrays }, ours);
    };
}

/**
 * A {lambda} without a number matches every lambda of its method, however deeply nested.
 * @param {string} pattern
 * @param {boolean} isDeclared
 * @returns {(name: string) => boolean}
 */
function nameMatcher(pattern, isDeclared) {
    const matches = spellingMatcher(pattern, isDeclared);
    return (name) => matches(name) || (name.includes("{lambda#") &&
        matches(name.replace(/\{lambda#\d+\}(\.\{lambda#\d+\})*/g, LAMBDA)));
}

/**
 * A search finds any name that contains the text, ignoring case, and any that the same pattern
 * would match on the command line.
 * @param {string} query
 * @param {string[]} names as shown
 * @returns {(name: string) => boolean}
 */
function searchNames(query, names) {
    const typed = printable(query);
    const text = typed.toLowerCase();
    const distinct = [...new Set(names)];
    const find = (/** @type {(name: string) => boolean} */ isMeant) =>
        new Set(distinct.filter((name) => name.toLowerCase().includes(text) || isMeant(name)));
    let found = find(nameMatcher(typed, false));
    // The calls view names methods as declared, where T stands for any type, so try that too.
    if (found.size === 0 && /[<[(]/.test(typed)) found = find(nameMatcher(typed, true));
    return (name) => found.has(name);
}
