/*
 * The tables that a view shows beside its stacks. A table describes its own columns, so every
 * exporter can write any table.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_TABLE_H
#define CORSCOPE_CLI_ANALYSIS_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum column_type {
    COLUMN_COUNT,
    COLUMN_RARE_COUNT, /* text leaves a zero blank, and so the column out if it has only zeros */
    COLUMN_RATIO,      /* in units of 1 / RATIO_UNIT */
    COLUMN_SHARE,      /* a duration, shown as a share of the row's first column; blank if zero */
    COLUMN_NUMBER,     /* an id or an ordinal */
    COLUMN_DURATION,
    COLUMN_TIMESTAMP, /* nanoseconds since the recording's start */
    COLUMN_BYTES,
    COLUMN_COUNT_CHANGE, /* these three are signed */
    COLUMN_BYTES_CHANGE,
    COLUMN_DURATION_CHANGE,
    COLUMN_TEXT,
    COLUMN_FIELDS, /* the text is `number` pairs of a name and a value, each ending in a NUL */
    COLUMN_STEPS,  /* the text is `number` texts, each ending in a NUL. It is the last column. */
};

enum { RATIO_UNIT = 100 };

struct column {
    const char *key;     /* its key in JSON, which scripts rely on */
    const char *heading; /* NULL to leave it out of text */
    enum column_type type;
};

/*
 * The values for a figure that could not be measured. Signed columns use the second, because the
 * first would read as -1 there.
 */
#define NOT_KNOWN UINT64_MAX
#define CHANGE_NOT_KNOWN (UINT64_C(1) << 63)

struct cell {
    uint64_t number;
    char *text;
    bool is_lower_bound; /* the true figure is this or more */
};

enum table_use {
    TABLE_HEADLINE, /* also shown in the summary of `record` */
    TABLE_DETAIL,
    TABLE_LOG,   /* shown in full unless the user gives --top */
    TABLE_FACTS, /* not shown as text, because the view's facts say the same */
};

struct table_type {
    const char *key;
    const char *title;
    enum table_use use;
    const struct column *columns; /* ends with a column that has no key */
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

/*
 * Adds a row, and copies `texts` into its text columns in order. The returned pointer stays valid
 * when more rows are added.
 */
struct cell *table_add(struct table *table, const char *const *texts);

/* Returns the row that has these texts, and adds it first if there is none. */
struct cell *table_find(struct table *table, const char *const *texts);

bool table_has(struct table *table, const char *const *texts);

/* This does not update the index. */
void cell_set_text(struct cell *cell, const char *text);

/* If the table has no such row or column, the cell is NOT_KNOWN and its text is empty. */
const struct cell *table_cell(const struct table *table, size_t row, const char *key);

#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

/* This does not update the index, so table_find() must not be called afterwards. */
void table_drop_last(struct table *table);

/* Unknown figures come last, and rows with equal figures are ordered by their texts. */
void table_sort(struct table *table, size_t column, bool largest_first);

/*
 * Whether the sum of a column means anything. It does not for a maximum or an inclusive time, for
 * example.
 */
bool table_column_adds_up(const struct table *table, size_t column);

/* Sums the rows from `first` on. The sum is a lower bound if some of them are not known. */
struct cell table_sum(const struct table *table, size_t column, size_t first);

/*
 * Copies each row that changed into `grown` or `shrunk`, by the sign of the first of the `deciding`
 * columns that is not zero. It then sorts both tables by the first of those columns.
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
