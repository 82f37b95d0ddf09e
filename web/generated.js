// Names compiler-generated code as reports do, following src/shared/naming/spelling.c.
/* exported LAMBDA, fsharpStem, isGenerated, spellGenerated */

const LAMBDA = "{lambda}";
const CLOSURE = "{closure}";
const FSHARP_STEPS = new Set(["MoveNext", "SetStateMachine", "get_ResumptionPoint", "get_Data",
    "set_Data", "GenerateNext", "Close", "get_CheckClose", "get_LastGenerated",
    "GetFreshEnumerator"]);

/** @param {string} word */
function fsharpStem(word) {
    return /^(.+)@\d+(?:-\d+)?[TD]?$/s.exec(word)?.[1] ?? "";
}

/** @param {string} word */
function basicMachineStem(word) {
    return /^VB\$StateMachine_[^_]*_(.+)$/s.exec(word)?.[1] ?? "";
}

/**
 * C#'s names are <OWNER>KIND__SUFFIX.
 * @param {string} word
 */
function csharpGenerated(word) {
    let depth = 0;
    for (let i = 0; word[0] === "<" && i < word.length; i++) {
        depth += Number(word[i] === "<") - Number(word[i] === ">");
        if (depth > 0) continue;
        const rest = word.slice(i + 1);
        const suffix = rest.includes("_") ? rest.slice(rest.indexOf("_") + 2) : "";
        return { owner: word.slice(1, i), kind: rest.charAt(0), suffix };
    }
    return null;
}

/** @param {string} word */
function isGeneratedType(word) {
    return ["c", "d", "F"].includes(csharpGenerated(word)?.kind ?? "") ||
        word.startsWith("_Closure$__") || basicMachineStem(word) !== "";
}

/** @param {string} word */
function isGenerated(word) {
    return /^(<|_Lambda\$__|main@$)/.test(word) || isGeneratedType(word) || fsharpStem(word) !== "";
}

/** @param {string} stem */
function isWrittenBinding(stem) {
    return !/^(clo)?$|^<|^Pipe #|\$/.test(stem);
}

/**
 * @param {string} name
 * @param {boolean} isFromType where dots are written as hyphens
 */
function spellMethod(name, isFromType) {
    const stem = fsharpStem(name);
    if (name.startsWith("_Lambda$__") || (stem && !isWrittenBinding(stem))) return [LAMBDA];
    let written = stem || (name === "main@" ? "main" : name);
    const inner = [];
    for (let made; (made = csharpGenerated(written))?.owner; written = made.owner) {
        if (made.kind === "g") inner.unshift(made.suffix.split("|")[0]);
        else if (made.kind === "b") inner.unshift(LAMBDA);
    }
    return [isFromType ? written.replaceAll("-", ".") : written, ...inner];
}

/**
 * @param {string[]} words nested types, and perhaps a method of the last
 */
function spellGenerated(words) {
    const method = isGeneratedType(words[words.length - 1]) ? "" : words[words.length - 1];
    const spelled = [];
    let [isHidden, machineOf, binding] = [false, "", ""];
    for (const word of method ? words.slice(0, -1) : words) {
        const made = csharpGenerated(word);
        if (!fsharpStem(word) && (made?.kind === "F" || !isGeneratedType(word))) {
            spelled.push(made?.kind === "F" ? made.suffix : word);
            continue;
        }
        isHidden = true;
        if (fsharpStem(word)) binding = fsharpStem(word);
        else machineOf = made ? made.owner : basicMachineStem(word);
    }
    const isWritten = isWrittenBinding(binding);
    if (isWritten) spelled.push(...spellMethod(binding, true));
    if (binding && method) {
        const isStep = FSHARP_STEPS.has(method);
        if (method === "Invoke" || (isStep && !isWritten)) spelled.push(LAMBDA);
        else if (!isStep) spelled.push(CLOSURE, method);
    } else if (machineOf && !isWritten) {
        spelled.push(...spellMethod(machineOf, true));
    } else if (!isWritten) {
        if (isHidden && !/^(<|_Lambda\$__)/.test(method)) spelled.push(CLOSURE);
        if (method) spelled.push(...spellMethod(method, false));
    }
    return spelled.join(".");
}
