/* A value of the target's as bytes: a tag, and then what the tag's comment says. */
#ifndef CORSCOPE_SHARED_VALUES_ENCODING_H
#define CORSCOPE_SHARED_VALUES_ENCODING_H

/* Counts and lengths are ULEB128. A block is bytes after their length. */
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
    VALUE_STRING,   /* its whole length, and a block with the first of its UTF-16 units */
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

/* The field that has the entries of a collection which has other fields to show. */
#define ENTRIES_FIELD "$items"

/* What a variable is to its method. */
enum variable_part {
    PART_THIS,
    PART_ARGUMENT,
    PART_OUT,   /* stands in for the argument of that name */
    PART_AFTER, /* a `ref` argument at the end */
    PART_LOCAL,
    PART_RETURN,
    PART_EXCEPTION, /* its name is its type, and its value its message */
};

#endif
