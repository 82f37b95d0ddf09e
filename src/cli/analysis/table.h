/* What a view has to say beside its stacks. Every exporter shows any table, knowing none of them.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_TABLE_H
#define CORSCOPE_CLI_ANALYSIS_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum column_type {
    COLUMN_COUNT,
    COLUMN_NUMBER, /* an id or an ordinal */
    COLUMN_DURATION,
    COLUMN_TIMESTAMP, /* since the recording's start */
    COLUMN_BYTES,
    COLUMN_COUNT_CHANGE, /* these three are signed */
    COLUMN_BYTES_CHANGE,
    COLUMN_DURATION_CHANGE,
    COLUMN_TEXT,
    COLUMN_FIELDS, /* the text is `number` pairs of a name and a value, each ending in a NUL */
    COLUMN_STEPS,  /* the text is `number` texts, each ending in a NUL. It is the last column. */
};

struct column {
    const char *key;     /* in JSON; a contract */
    const char *heading; /* NULL to leave it out of text */
    enum column_type type;
};

/* What could not be measured. In a signed column the first would be -1, so those have the second.
 */
#define NOT_KNOWN UINT64_MAX
#define CHANGE_NOT_KNOWN (UINT64_C(1) << 63)

struct cell {
    uint64_t number;
    char *text;
    bool is_lower_bound; /* the true figure is this or more */
};

enum table_use {
    TABLE_HEADLINE, /* in the summary of `record` too */
    TABLE_DETAIL,
    TABLE_LOG,   /* not cut unless the user asks */
    TABLE_FACTS, /* for scripts: the view's facts give people the same */
};

struct table_type {
    const char *key;
    const char *title;
    enum table_use use;
    const struct column *columns; /* up to one without a key */
};

struct table {
    const struct table_type *type;
    size_t width;
    struct cell **rows;
    struct table_index {
        char *key;
        struct cell *value;
    } * index;
};

struct table *table_new(const struct table_type *type);
void table_free(struct table *table);

/* `texts` fill the text columns in order, and are copied. The row stays where it is. */
struct cell *table_add(struct table *table, const char *const *texts);

/* The row that has these texts, which is added if there is none. */
struct cell *table_find(struct table *table, const char *const *texts);

/* If the table has no such row or column, the cell is NOT_KNOWN and its text is empty. */
const struct cell *table_cell(const struct table *table, size_t row, const char *key);

#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

/* No row may be found afterwards. */
void table_drop_last(struct table *table);

/* What is not known comes last, and ties go by the texts. */
void table_sort(struct table *table, size_t column, bool largest_first);

/* Whether the column's rows are parts of one whole, as a longest or an inclusive time is not. */
bool table_column_adds_up(const struct table *table, size_t column);

/* Of the rows from `first` on. It is a lower bound if only some are known. */
struct cell table_sum(const struct table *table, size_t column, size_t first);

/*
 * Copies the rows that changed into one table or the other, by the first of the `deciding` columns
 * that is not zero, and sorts both by the very first. Only the last column is text.
 */
void table_split_changes(const struct table *changes, const size_t *deciding, size_t count,
                         struct table *grown, struct table *shrunk);

static inline bool column_is_signed(enum column_type type)
{
    return type >= COLUMN_COUNT_CHANGE && type <= COLUMN_DURATION_CHANGE;
}

static inline bool cell_is_known(enum column_type type, const struct cell *cell)
{
    return cell->number != (column_is_signed(type) ? CHANGE_NOT_KNOWN : NOT_KNOWN);
}

static inline void cell_raise_to(struct cell *cell, uint64_t number)
{
    cell->number = number > cell->number ? number : cell->number;
}

#endif
