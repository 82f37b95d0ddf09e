#include "shared/values/condition.h"

#include "shared/base/utf8.h"

enum { UNORDERED = 2 };

bool condition_may_be_constant(const struct condition *condition, const struct condition_node *node,
                               size_t operand)
{
    return (node->operation == OP_EQUAL || node->operation == OP_UNEQUAL) &&
           condition->operands[operand].step_count > 1;
}

static bool is_number(const struct scalar *value)
{
    return (value->kind >= SCALAR_NUMBER && value->kind <= SCALAR_DOUBLE) ||
           value->kind == SCALAR_ENUM;
}

static bool is_text(const struct scalar *value)
{
    return value->kind == SCALAR_TEXT || value->kind == SCALAR_ENUM;
}

static int order_of_numbers(const struct scalar *left, const struct scalar *right)
{
    long double a = left->number;
    long double b = right->number;
    if (left->kind == SCALAR_DOUBLE || right->kind == SCALAR_DOUBLE)
        a = (double)a, b = (double)b;
    else if (left->kind == SCALAR_FLOAT || right->kind == SCALAR_FLOAT)
        a = (float)a, b = (float)b;
    return a < b ? -1 : a > b ? 1 : a == b ? 0 : UNORDERED;
}

static int order_of_texts(const struct scalar *left, const struct scalar *right)
{
    for (size_t i = 0; i < left->length && i < right->length; i++) {
        if (left->units[i] != right->units[i])
            return left->units[i] < right->units[i] ? -1 : 1;
    }
    return (left->length > right->length) - (left->length < right->length);
}

static bool has_part(enum operation operation, const struct scalar *whole,
                     const struct scalar *part)
{
    if (part->length == 0 || part->length > whole->length)
        return part->length == 0;
    size_t last = operation == OP_STARTS_WITH ? 0 : whole->length - part->length;
    for (size_t i = operation == OP_ENDS_WITH ? last : 0; i <= last; i++) {
        if (whole->units[i] == part->units[0] &&
            memcmp(whole->units + i, part->units, part->length * sizeof(uint16_t)) == 0)
            return true;
    }
    return false;
}

static bool order_suits(enum operation operation, int order)
{
    switch (operation) {
    case OP_EQUAL:
        return order == 0;
    case OP_UNEQUAL:
        return order != 0;
    case OP_AT_MOST:
        return order <= 0;
    case OP_AT_LEAST:
        return order == 0 || order == 1;
    case OP_LESS:
        return order < 0;
    default:
        return order == 1;
    }
}

/* Returns false if the operation does not apply to these two kinds of value. */
static bool compare(enum operation operation, const struct scalar *left, const struct scalar *right,
                    bool *holds)
{
    bool equality = operation == OP_EQUAL || operation == OP_UNEQUAL;
    if (left->kind == SCALAR_NULL || right->kind == SCALAR_NULL)
        *holds = equality && order_suits(operation, left->kind != right->kind);
    else if (operation < OP_CONTAINS &&
             ((is_number(left) && is_number(right)) ||
              (equality && left->kind == SCALAR_BOOL && right->kind == SCALAR_BOOL)))
        *holds = order_suits(operation, order_of_numbers(left, right));
    else if (is_text(left) && is_text(right))
        *holds = operation < OP_CONTAINS ? order_suits(operation, order_of_texts(left, right))
                                         : has_part(operation, left, right);
    else
        return false;
    return true;
}

bool scalars_are_equal(const struct scalar *left, const struct scalar *right)
{
    bool holds = false;
    return compare(OP_EQUAL, left, right, &holds) && holds;
}

static void take_as_constant(const struct operand *operand, struct scalar *value,
                             struct scalar_storage *room)
{
    *value = (struct scalar){.kind = SCALAR_TEXT, .units = room->units};
    struct cursor c = cursor_over(operand->steps[operand->step_count - 1].name);
    while (cursor_more(&c) && value->length + 2 <= COUNT_OF(room->units))
        value->length += utf16_of(utf8_take(&c), room->units + value->length);
}

static void explain(const struct operand *const operands[2], const struct scalar values[2],
                    struct buffer *fault)
{
    const struct span left = operands[0]->text;
    const struct span right = operands[1]->text;
    const struct span unnamed = operands[values[0].kind != SCALAR_UNNAMED]->steps->name;
    if (fault->size)
        return;
    if (values[0].kind == SCALAR_UNNAMED || values[1].kind == SCALAR_UNNAMED)
        buffer_add_format(fault, "no variable is named `%.*s`", (int)unnamed.size,
                          (const char *)unnamed.data);
    else
        buffer_add_format(fault, "`%.*s` and `%.*s` cannot be compared like that", (int)left.size,
                          (const char *)left.data, (int)right.size, (const char *)right.data);
}

static enum truth evaluate_comparison(const struct condition *condition,
                                      const struct condition_node *node,
                                      struct operand_resolver *resolver,
                                      struct scalar_storage rooms[2])
{
    const size_t indexes[] = {node->left, node->right};
    const struct operand *const operands[] = {&condition->operands[node->left],
                                              &condition->operands[node->right]};
    struct scalar values[2];
    for (size_t i = 0; i < 2; i++) {
        if (operands[i]->step_count)
            resolver->look_up(resolver, indexes[i], &values[i], &rooms[i]);
        else
            values[i] = operands[i]->literal;
    }
    for (size_t i = 0; i < 2; i++) {
        bool beside_enum = values[!i].kind == SCALAR_ENUM || values[!i].kind == SCALAR_NULL;
        if (values[i].kind == SCALAR_LATER)
            return TRUTH_LATER;
        if (values[i].kind == SCALAR_ABSENT || values[i].kind == SCALAR_FAULT)
            return TRUTH_NO;
        if (values[i].kind == SCALAR_UNNAMED && beside_enum && operands[!i]->step_count &&
            condition_may_be_constant(condition, node, indexes[i]))
            take_as_constant(operands[i], &values[i], &rooms[i]);
    }
    bool holds = false;
    if (values[0].kind == SCALAR_UNNAMED || values[1].kind == SCALAR_UNNAMED ||
        !compare(node->operation, &values[0], &values[1], &holds))
        explain(operands, values, &resolver->fault);
    return holds ? TRUTH_YES : TRUTH_NO;
}

static enum truth evaluate(const struct condition *condition, size_t index,
                           struct condition_memory *memory, struct operand_resolver *resolver)
{
    const struct condition_node *node = &condition->nodes[index];
    if (node->operation > OP_NOT) {
        if (memory->settled >> index & 1)
            return memory->holding >> index & 1 ? TRUTH_YES : TRUTH_NO;
        struct scalar_storage rooms[2];
        rooms[0].more = rooms[1].more = (struct buffer){0};
        enum truth truth = evaluate_comparison(condition, node, resolver, rooms);
        for (size_t i = 0; i < 2; i++) {
            if (rooms[i].more.data)
                buffer_free(&rooms[i].more);
        }
        memory->settled |= (uint32_t)(truth != TRUTH_LATER) << index;
        memory->holding |= (uint32_t)(truth == TRUTH_YES) << index;
        return truth;
    }
    enum truth left = evaluate(condition, node->left, memory, resolver);
    if (node->operation == OP_NOT)
        return left == TRUTH_LATER ? left : left == TRUTH_NO ? TRUTH_YES : TRUTH_NO;
    enum truth deciding = node->operation == OP_OR ? TRUTH_YES : TRUTH_NO;
    if (left == deciding)
        return left;
    enum truth right = evaluate(condition, node->right, memory, resolver);
    return right == deciding || left != TRUTH_LATER ? right : TRUTH_LATER;
}

enum truth condition_evaluate(const struct condition *condition, struct condition_memory *memory,
                              struct operand_resolver *resolver)
{
    return condition->node_count ? evaluate(condition, condition->node_count - 1, memory, resolver)
                                 : TRUTH_YES;
}
