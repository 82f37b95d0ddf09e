/* Conditions in a small part of C#: `quantity > 5 && order.Lines[0].City == "Lyon"`. */
#ifndef CORSCOPE_SHARED_VALUES_CONDITION_H
#define CORSCOPE_SHARED_VALUES_CONDITION_H

#include "shared/base/buffer.h"

enum { MAX_CONDITION_SIZE = 1000, MAX_CONDITION_NODES = 32, MAX_PATH_STEPS = 8 };

enum scalar_kind {
    SCALAR_NULL,
    SCALAR_BOOL,
    SCALAR_NUMBER,
    SCALAR_FLOAT, /* a number beside which another is rounded to the same precision */
    SCALAR_DOUBLE,
    SCALAR_TEXT,
    SCALAR_ENUM, /* both a number and a text */
    SCALAR_OBJECT,
    /* No value: */
    SCALAR_LATER,   /* it may have one when asked again */
    SCALAR_ABSENT,  /* every comparison with it is false */
    SCALAR_UNNAMED, /* the path starts with no variable, so it may be an enum's constant */
    SCALAR_FAULT,   /* the looker has said why */
};

struct scalar {
    enum scalar_kind kind;
    long double number;
    const uint16_t *units;
    size_t length;
};

struct operand {
    struct span text;
    struct scalar literal;
    size_t step_count; /* zero for a literal */
    struct path_step {
        struct span name;         /* empty for an index */
        uint32_t index;           /* UINT32_MAX if the key is no index */
        const struct scalar *key; /* what is in the brackets */
    } steps[MAX_PATH_STEPS];
};

enum operation {
    OP_OR,
    OP_AND,
    OP_NOT,
    /* From here on, `left` and `right` are operands and not nodes. */
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_LESS,
    OP_GREATER,
    OP_CONTAINS,
    OP_STARTS_WITH,
    OP_ENDS_WITH,
};

/* It points into its text and into itself, so neither may move. All zeros is always true. */
struct condition {
    size_t node_count; /* the last is the root */
    struct condition_node {
        enum operation operation;
        uint8_t left;
        uint8_t right;
    } nodes[MAX_CONDITION_NODES];
    size_t operand_count;
    struct operand operands[2 * MAX_CONDITION_NODES];
    size_t key_count;
    struct scalar keys[2 * MAX_CONDITION_NODES];
    uint16_t units[MAX_CONDITION_SIZE + 1];
};

/* False too if they cannot be compared. */
bool scalars_are_equal(const struct scalar *left, const struct scalar *right);

/* Returns NULL, or what was expected; *place is then where. */
const char *condition_parse(struct condition *condition, struct span text, size_t *place);

/* Whether this operand of a comparison is written like `Status.Paid`, and compared for equality. */
bool condition_may_be_constant(const struct condition *condition, const struct condition_node *node,
                               size_t operand);

enum truth { TRUTH_NO, TRUTH_YES, TRUTH_LATER };

/* The comparisons that have been settled, by node. They keep their truth when values change. */
struct condition_memory {
    uint32_t settled;
    uint32_t holding;
};

/* A looker may keep a scalar's text here. */
struct scalar_room {
    uint16_t units[64];
    struct buffer more; /* empty at first; free it */
};

struct looker {
    void (*look_up)(struct looker *looker, size_t operand, struct scalar *value,
                    struct scalar_room *room);
    struct buffer fault; /* the first; a comparison that has one is false. Free it. */
};

enum truth condition_evaluate(const struct condition *condition, struct condition_memory *memory,
                              struct looker *looker);

#endif
