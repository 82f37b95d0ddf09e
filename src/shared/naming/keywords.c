#include "shared/naming/keywords.h"

/* web/name_pattern.js has the same tables. */
static const struct keyword {
    const char *type;
    bool is_value;
    const char *words[4]; /* C#'s, which may be empty; then those of Visual Basic, F# and IL */
} keywords[] = {
    {"Boolean", true, {"bool"}},
    {"Byte", true, {"byte", "uint8"}},
    {"SByte", true, {"sbyte", "int8"}},
    {"Char", true, {"char"}},
    {"Int16", true, {"short", "Short", "int16"}},
    {"UInt16", true, {"ushort", "UShort", "uint16"}},
    {"Int32", true, {"int", "Integer", "int32"}},
    {"UInt32", true, {"uint", "UInteger", "uint32"}},
    {"Int64", true, {"long", "Long", "int64"}},
    {"UInt64", true, {"ulong", "ULong", "uint64"}},
    {"IntPtr", true, {"nint", "nativeint"}},
    {"UIntPtr", true, {"nuint", "unativeint"}},
    {"Single", true, {"float", "single", "float32"}},
    {"Double", true, {"double", "float64"}},
    {"Decimal", true, {"decimal"}},
    {"String", false, {"string"}},
    {"Object", false, {"object", "obj", "dynamic"}},
    {"Void", false, {"void"}},
    {"DateTime", true, {"", "Date"}},
    {"List", false, {"", "ResizeArray"}},
    {"IEnumerable", false, {"", "seq"}},
    {"FSharpList", false, {"", "list"}},
    {"FSharpOption", false, {"", "option"}},
};

const char *keyword_of_type(struct span full_name)
{
    struct span name = span_from(full_name, strlen("System."));
    for (size_t i = 0; span_starts_with(full_name, "System.") && i < COUNT_OF(keywords); i++) {
        if (span_is(name, keywords[i].type) && *keywords[i].words[0])
            return keywords[i].words[0];
    }
    return NULL;
}

static const struct keyword *find(struct span word)
{
    for (const struct keyword *k = keywords; word.size && k < keywords + COUNT_OF(keywords); k++) {
        bool found = span_is(word, k->type);
        for (size_t i = 0; !found && k->words[i]; i++)
            found = span_is(word, k->words[i]);
        if (found)
            return k;
    }
    return NULL;
}

struct span keyword_expand(struct span word)
{
    const struct keyword *found = find(word);
    return found ? span_of_string(found->type) : word;
}

bool keyword_is_value_type(struct span word)
{
    const struct keyword *found = find(word);
    return found && found->is_value;
}

bool operator_names(struct span symbol, struct span method)
{
    static const char *const operators[][2] = {
        {"+", "Addition"},
        {"+", "UnaryPlus"},
        {"-", "Subtraction"},
        {"-", "UnaryNegation"},
        {"*", "Multiply"},
        {"/", "Division"},
        {"%", "Modulus"},
        {"==", "Equality"},
        {"=", "Equality"},
        {"!=", "Inequality"},
        {"<>", "Inequality"},
        {"<", "LessThan"},
        {">", "GreaterThan"},
        {"<=", "LessThanOrEqual"},
        {">=", "GreaterThanOrEqual"},
        {"&", "BitwiseAnd"},
        {"|", "BitwiseOr"},
        {"^", "ExclusiveOr"},
        {"!", "LogicalNot"},
        {"~", "OnesComplement"},
        {"++", "Increment"},
        {"--", "Decrement"},
        {"<<", "LeftShift"},
        {">>", "RightShift"},
        {">>>", "UnsignedRightShift"},
        {"implicit", "Implicit"},
        {"explicit", "Explicit"},
    };
    for (size_t i = 0; span_starts_with(method, "op_") && i < COUNT_OF(operators); i++) {
        if (span_is(symbol, operators[i][0]) && span_is(span_from(method, 3), operators[i][1]))
            return true;
    }
    return false;
}
