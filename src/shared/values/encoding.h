/* The byte format of a captured value: a tag, followed by what the tag's comment describes. */
#ifndef CORSCOPE_SHARED_VALUES_ENCODING_H
#define CORSCOPE_SHARED_VALUES_ENCODING_H

/* Counts and lengths are ULEB128. A block is a length followed by that many bytes. */
enum value_tag {
    VALUE_END,
    VALUE_NULL,
    VALUE_FALSE,
    VALUE_TRUE,
    VALUE_SIGNED,   /* SLEB128 */
    VALUE_UNSIGNED, /* ULEB128 */
    VALUE_FLOAT,    /* 4 bytes */
    VALUE_DOUBLE,   /* 8 bytes */
    VALUE_CHAR,     /* ULEB128 */
    VALUE_STRING,   /* its full length, and a block with its leading UTF-16 units */
    VALUE_DECIMAL,  /* a block of digits */
    VALUE_SYMBOL,   /* a block of text that needs no quotes: an enum's name, a date, an address */
    VALUE_UNKNOWN,  /* a block that says why */
    /* These end with VALUE_END, and the count of members that were left out. */
    VALUE_OBJECT, /* a block with its type; then for each field VALUE_FIELD, a name and a value */
    VALUE_LIST,   /* values */
    VALUE_MAP,    /* keys and values in turn */
    VALUE_FIELD,
    VALUE_END_OF_MANY, /* as VALUE_END, but there may be more members than its count says */
};

/* If a collection also has fields to show, its entries appear as a field with this name. */
#define ENTRIES_FIELD "$items"

/* A variable's role in its method. */
enum variable_part {
    PART_THIS,
    PART_ARGUMENT,
    PART_OUT,   /* an `out` argument's value, which replaces the argument of that name */
    PART_AFTER, /* a `ref` argument's value when the method returns */
    PART_LOCAL,
    PART_RETURN,
    PART_EXCEPTION, /* its name is its type, and its value its message */
};

#endif
