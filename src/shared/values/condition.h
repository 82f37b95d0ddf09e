/*
 * Parses and evaluates conditions in a small subset of C#, such as `quantity > 5 &&
 * order.Lines[0].City == "Lyon"`.
 */
#ifndef CORSCOPE_SHARED_VALUES_CONDITION_H
#define CORSCOPE_SHARED_VALUES_CONDITION_H

#include "shared/base/buffer.h"

enum { MAX_CONDITION_SIZE = 1000, MAX_CONDITION_NODES = 32, MAX_PATH_STEPS = 8 };

enum scalar_kind {
    SCALAR_NULL,
    SCALAR_BOOL,
    SCALAR_NUMBER,
    SCALAR_FLOAT, /* a comparison rounds the other number to this precision */
    SCALAR_DOUBLE,
    SCALAR_TEXT,
    SCALAR_ENUM, /* both a number and a text */
    SCALAR_OBJECT,
    /* No value: */
    SCALAR_LATER,   /* not available yet; it may be at the next evaluation */
    SCALAR_ABSENT,  /* every comparison with it is false */
    SCALAR_UNNAMED, /* the path's first name is no variable, so it may be an enum constant */
    SCALAR_FAULT,   /* the lookup failed, and wrote the reason to `fault` */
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
        const struct scalar *key; /* the value in the brackets */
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

/*
 * A parsed condition. It points into its text and into itself, so neither may move. A condition of
 * all zeros is always true.
 */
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

/* Also returns false if the two cannot be compared. */
bool scalars_are_equal(const struct scalar *left, const struct scalar *right);

/* Returns NULL on success. Otherwise returns what it expected, and sets *place to the offset. */
const char *condition_parse(struct condition *condition, struct span text, size_t *place);

/* Whether the operand may be an enum constant: it looks like `Status.Paid`, in an == or a !=. */
bool condition_may_be_constant(const struct condition *condition, const struct condition_node *node,
                               size_t operand);

enum truth { TRUTH_NO, TRUTH_YES, TRUTH_LATER };

/*
 * The comparisons that already have a result, as one bit for each node. A later evaluation reuses
 * those results, even if the values have changed.
 */
struct condition_memory {
    uint32_t settled;
    uint32_t holding;
};

/* Storage in which look_up() may keep a scalar's text. */
struct scalar_storage {
    uint16_t units[64];
    struct buffer more; /* starts empty; the owner frees it */
};

/* The caller's way to get the value of an operand that is not a literal. */
struct operand_resolver {
    void (*look_up)(struct operand_resolver *resolver, size_t operand, struct scalar *value,
                    struct scalar_storage *room);
    struct buffer fault; /* the first error; it makes its comparison false. Free it. */
};

enum truth condition_evaluate(const struct condition *condition, struct condition_memory *memory,
                              struct operand_resolver *resolver);

#endif
