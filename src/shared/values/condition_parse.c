#include "shared/values/condition.h"

#include "shared/base/utf8.h"

#define TOO_LONG "a shorter condition"

struct parser {
    struct condition *condition;
    struct cursor c;
    size_t unit_count;
    unsigned depth;
    const char *expected;
    size_t left_at_failure;
};

static uint8_t fail(struct parser *p, const char *expected)
{
    if (!p->expected) {
        p->expected = expected;
        p->left_at_failure = p->c.left;
    }
    cursor_fail(&p->c);
    return 0;
}

static uint8_t peek(const struct parser *p, size_t ahead)
{
    return ahead < p->c.left ? p->c.at[ahead] : 0;
}

static void skip_space(struct parser *p)
{
    while (peek(p, 0) && strchr(" \t\r\n", peek(p, 0)))
        cursor_skip(&p->c, 1);
}

static bool take(struct parser *p, const char *text)
{
    skip_space(p);
    bool found = span_starts_with((struct span){p->c.at, p->c.left}, text);
    cursor_skip(&p->c, found ? strlen(text) : 0);
    return found;
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static int hex_digit(uint8_t byte)
{
    uint8_t small = byte | 0x20;
    return is_digit(byte) ? byte - '0' : small >= 'a' && small <= 'f' ? small - 'a' + 10 : -1;
}

static bool is_letter(uint8_t byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' || byte == '$' ||
           byte >= 0x80;
}

static struct span take_name(struct parser *p)
{
    take(p, "@");
    size_t size = 0;
    while (is_letter(peek(p, size)) || (size && is_digit(peek(p, size))))
        size++;
    if (!size)
        fail(p, "a name or a value");
    return cursor_bytes(&p->c, size);
}

/* Accumulates digits into *number. Returns the base raised to the number of digits. */
static long double take_digits(struct parser *p, int base, long double *number)
{
    long double weight = 1;
    for (int digit; ((digit = hex_digit(peek(p, 0))) >= 0 && digit < base) || peek(p, 0) == '_';
         cursor_skip(&p->c, 1)) {
        *number = digit < 0 ? *number : *number * base + digit;
        weight *= digit < 0 ? 1 : base;
    }
    if (weight == 1)
        fail(p, "a digit");
    return weight;
}

/*
 * We avoid strtold(), which would follow the application's locale. We divide only once, as
 * decimal_value() does, so that a literal equals the same decimal exactly.
 */
static long double take_number(struct parser *p)
{
    long double sign = take(p, "-") ? -1 : 1;
    long double number = 0;
    long double divisor = 1;
    bool hexadecimal = take(p, "0x") || take(p, "0X");
    take_digits(p, hexadecimal ? 16 : 10, &number);
    if (!hexadecimal && peek(p, 0) == '.' && take(p, "."))
        divisor = take_digits(p, 10, &number);
    if ((peek(p, 0) | 0x20) == 'e') {
        cursor_skip(&p->c, 1);
        long double *scaled = take(p, "-") ? &divisor : &number;
        long double exponent = 0;
        take(p, "+");
        take_digits(p, 10, &exponent);
        for (int i = 0; i < exponent && i < 400; i++)
            *scaled *= 10;
    }
    while (peek(p, 0) && strchr("dflmuDFLMU", peek(p, 0)))
        cursor_skip(&p->c, 1);
    return sign * number / divisor;
}

static uint32_t take_escape(struct parser *p)
{
    static const char letters[] = "0abfnrtv\\'\"";
    static const char meanings[] = "\0\a\b\f\n\r\t\v\\'\"";
    const char *found = peek(p, 0) ? strchr(letters, peek(p, 0)) : NULL;
    uint32_t point = found ? (uint8_t)meanings[found - letters] : 0;
    if (!found && peek(p, 0) != 'u')
        fail(p, "one of C#'s escapes");
    cursor_skip(&p->c, 1);
    for (int i = 0; !found && i < 4; i++, cursor_skip(&p->c, 1))
        point = point << 4 | (hex_digit(peek(p, 0)) < 0 ? fail(p, "four hexadecimal digits")
                                                        : (uint32_t)hex_digit(peek(p, 0)));
    return point;
}

/* No character needs more UTF-16 units than it has UTF-8 bytes, so `units` cannot overflow. */
static struct scalar take_quoted(struct parser *p)
{
    uint8_t quote = cursor_u8(&p->c);
    uint16_t *units = p->condition->units + p->unit_count;
    size_t length = 0;
    while (cursor_more(&p->c) && peek(p, 0) != quote) {
        uint32_t point = utf8_take(&p->c);
        length += utf16_of(point == '\\' ? take_escape(p) : point, units + length);
    }
    if (!cursor_more(&p->c))
        fail(p, "a closing quote");
    cursor_skip(&p->c, 1);
    p->unit_count += length;
    if (quote == '\'' && length == 1)
        return (struct scalar){.kind = SCALAR_NUMBER, .number = units[0]};
    return (struct scalar){.kind = SCALAR_TEXT, .units = units, .length = length};
}

static void take_key(struct parser *p, struct path_step *step)
{
    struct condition *condition = p->condition;
    if (condition->key_count == COUNT_OF(condition->keys)) {
        fail(p, TOO_LONG);
        return;
    }
    skip_space(p);
    struct scalar *key = &condition->keys[condition->key_count++];
    *key = peek(p, 0) == '"' || peek(p, 0) == '\''
               ? take_quoted(p)
               : (struct scalar){.kind = SCALAR_NUMBER, .number = take_number(p)};
    bool is_index = key->kind == SCALAR_NUMBER && key->number >= 0 && key->number < UINT32_MAX &&
                    key->number == (uint32_t)key->number;
    step->key = key;
    step->index = is_index ? (uint32_t)key->number : UINT32_MAX;
    if (!take(p, "]"))
        fail(p, "`]`");
}

static void take_path(struct parser *p, struct operand *operand)
{
    for (struct path_step step = {.name = take_name(p)};; step = (struct path_step){0}) {
        if (operand->step_count && (take(p, ".") || take(p, "?."))) {
            step.name = take_name(p);
        } else if (operand->step_count && take(p, "[")) {
            take_key(p, &step);
        } else if (operand->step_count) {
            return;
        }
        if (operand->step_count == MAX_PATH_STEPS) {
            fail(p, "a shorter path");
            return;
        }
        operand->steps[operand->step_count++] = step;
    }
}

static uint8_t add_operand(struct parser *p, struct operand operand)
{
    struct condition *condition = p->condition;
    if (condition->operand_count == COUNT_OF(condition->operands))
        return fail(p, TOO_LONG);
    condition->operands[condition->operand_count] = operand;
    return (uint8_t)condition->operand_count++;
}

static uint8_t take_operand(struct parser *p)
{
    skip_space(p);
    struct operand operand = {.text = {p->c.at, p->c.left}};
    if (is_digit(peek(p, 0)) || peek(p, 0) == '-')
        operand.literal = (struct scalar){.kind = SCALAR_NUMBER, .number = take_number(p)};
    else if (peek(p, 0) == '"' || peek(p, 0) == '\'')
        operand.literal = take_quoted(p);
    else
        take_path(p, &operand);
    operand.text.size -= p->c.left;
    while (operand.text.size && operand.text.data[operand.text.size - 1] == ' ')
        operand.text.size--;

    bool is_true = span_is(operand.text, "true");
    if (is_true || span_is(operand.text, "false"))
        operand = (struct operand){.text = operand.text,
                                   .literal = {.kind = SCALAR_BOOL, .number = is_true}};
    else if (span_is(operand.text, "null"))
        operand.step_count = 0;
    return add_operand(p, operand);
}

static uint8_t add_node(struct parser *p, enum operation operation, uint8_t left, uint8_t right)
{
    struct condition *condition = p->condition;
    if (condition->node_count == MAX_CONDITION_NODES)
        return fail(p, TOO_LONG);
    condition->nodes[condition->node_count] = (struct condition_node){operation, left, right};
    return (uint8_t)condition->node_count++;
}

static uint8_t take_method(struct parser *p, uint8_t left)
{
    static const char *const names[] = {"Contains", "StartsWith", "EndsWith"};
    struct operand *path = &p->condition->operands[left];
    for (size_t i = 0; path->step_count > 1 && i < COUNT_OF(names); i++) {
        struct span name = path->steps[path->step_count - 1].name;
        if (span_is(name, names[i])) {
            path->step_count--;
            path->text.size = (size_t)(name.data - path->text.data) - 1;
            uint8_t right = take_operand(p);
            return take(p, ")") ? add_node(p, (enum operation)(OP_CONTAINS + i), left, right)
                                : fail(p, "`)`");
        }
    }
    return fail(p, "no call other than a string's Contains, StartsWith or EndsWith");
}

static uint8_t take_comparison(struct parser *p)
{
    static const char *const signs[] = {"==", "!=", "<=", ">=", "<", ">"};
    uint8_t left = take_operand(p);
    if (take(p, "("))
        return take_method(p, left);
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (take(p, signs[i]))
            return add_node(p, (enum operation)(OP_EQUAL + i), left, take_operand(p));
    }
    if (peek(p, 0) == '=')
        return fail(p, "`==`");
    struct operand truth = {.text = span_of_string("true"),
                            .literal = {.kind = SCALAR_BOOL, .number = 1}};
    return add_node(p, OP_EQUAL, left, add_operand(p, truth));
}

static uint8_t take_joined(struct parser *p, enum operation operation);

static uint8_t take_unary(struct parser *p)
{
    uint8_t node;
    if (++p->depth > MAX_CONDITION_NODES) {
        node = fail(p, TOO_LONG);
    } else if (take(p, "!")) {
        node = add_node(p, OP_NOT, take_unary(p), 0);
    } else if (take(p, "(")) {
        node = take_joined(p, OP_OR);
        node = take(p, ")") ? node : fail(p, "`)`");
    } else {
        node = take_comparison(p);
    }
    p->depth--;
    return node;
}

static uint8_t take_joined(struct parser *p, enum operation operation)
{
    uint8_t node = operation == OP_OR ? take_joined(p, OP_AND) : take_unary(p);
    while (take(p, operation == OP_OR ? "||" : "&&"))
        node = add_node(p, operation, node,
                        operation == OP_OR ? take_joined(p, OP_AND) : take_unary(p));
    return node;
}

const char *condition_parse(struct condition *condition, struct span text, size_t *place)
{
    *condition = (struct condition){0};
    struct parser p = {.condition = condition, .c = cursor_over(text)};
    if (text.size > MAX_CONDITION_SIZE)
        fail(&p, TOO_LONG);
    take_joined(&p, OP_OR);
    if (cursor_more(&p.c))
        fail(&p, "a comparison, `&&`, `||` or the end");
    *place = text.size - p.left_at_failure;
    return p.expected;
}
