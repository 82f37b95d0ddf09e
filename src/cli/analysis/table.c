#include "cli/analysis/table.h"

#include "cli/support/memory.h"

struct table *table_new(const struct table_type *type)
{
    struct table *table = xcalloc(1, sizeof(*table));
    table->type = type;
    while (type->columns[table->width].key)
        table->width++;
    sh_new_arena(table->index);
    return table;
}

void table_drop_last(struct table *table)
{
    struct cell *row = arrpop(table->rows);
    for (size_t column = 0; column < table->width; column++)
        free(row[column].text);
    free(row);
}

void table_free(struct table *table)
{
    while (arrlenu(table->rows))
        table_drop_last(table);
    arrfree(table->rows);
    shfree(table->index);
    free(table);
}

static bool is_text(const struct table *table, size_t column)
{
    return table->type->columns[column].type == COLUMN_TEXT;
}

struct cell *table_add(struct table *table, const char *const *texts)
{
    struct cell *row = xcalloc(table->width, sizeof(*row));
    for (size_t column = 0; column < table->width; column++) {
        if (is_text(table, column))
            row[column].text = xstrdup(*texts++);
    }
    arrput(table->rows, row);
    return row;
}

const struct cell *table_cell(const struct table *table, size_t row, const char *key)
{
    static const struct cell unknown = {.number = NOT_KNOWN, .text = ""};
    for (size_t column = 0; row < arrlenu(table->rows) && column < table->width; column++) {
        if (strcmp(table->type->columns[column].key, key) == 0)
            return &table->rows[row][column];
    }
    return &unknown;
}

static struct buffer key_of(const struct table *table, const char *const *texts)
{
    /* The texts are valid UTF-8, so none has this byte. */
    struct buffer key = {0};
    for (size_t column = 0, next = 0; column < table->width; column++) {
        if (is_text(table, column))
            buffer_add_text(&key, texts[next++]);
        buffer_add_byte(&key, 0xff);
    }
    return key;
}

bool table_has(struct table *table, const char *const *texts)
{
    struct buffer key = key_of(table, texts);
    bool has = shget(table->index, buffer_text(&key));
    buffer_free(&key);
    return has;
}

void cell_set_text(struct cell *cell, const char *text)
{
    free(cell->text);
    cell->text = xstrdup(text);
}

struct cell *table_find(struct table *table, const char *const *texts)
{
    struct buffer key = key_of(table, texts);
    struct cell *row = shget(table->index, buffer_text(&key));
    if (!row) {
        row = table_add(table, texts);
        shput(table->index, buffer_text(&key), row);
    }
    buffer_free(&key);
    return row;
}

struct order {
    const struct table *table;
    size_t column;
    int sign;
};

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct order *by = context;
    const struct cell *left = *(struct cell *const *)a;
    const struct cell *right = *(struct cell *const *)b;
    enum column_type type = by->table->type->columns[by->column].type;
    uint64_t bias = column_is_signed(type) ? UINT64_C(1) << 63 : 0;
    int order =
        COMPARE(cell_is_known(type, &right[by->column]), cell_is_known(type, &left[by->column]));
    if (!order)
        order = by->sign * COMPARE(left[by->column].number + bias, right[by->column].number + bias);
    for (size_t column = 0; !order && column < by->table->width; column++) {
        if (is_text(by->table, column))
            order = strcmp(left[column].text, right[column].text);
    }
    return order;
}

void table_sort(struct table *table, size_t column, bool largest_first)
{
    struct order order = {table, column, largest_first ? -1 : 1};
    if (arrlenu(table->rows) > 1)
        qsort_r(table->rows, arrlenu(table->rows), sizeof(struct cell *), compare_rows, &order);
}

bool table_column_adds_up(const struct table *table, size_t column)
{
    /* A key means the same in every table that has it. */
    /* clang-format off */
    static const char *const keys[] = {
        "bytes", "large_bytes", "wasted_bytes", "bytes_before", "bytes_after", "bytes_change",
        "objects", "objects_change", "promoted_objects", "copies",
        "calls", "logged", "count", "never_stopped", "never_started",
        "time_ns", "self_ns", "pause_ns", "compile_ns", "load_ns",
        "collections", "suspensions", "waits", "compilations", "ready_to_run_methods", "places",
        "thrown", "rethrown", "caught", "runs", "self_change", "self_before", "self_after",
        "weight_change", "weight_before", "weight_after"};
    /* clang-format on */
    const struct column *described = &table->type->columns[column];
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(keys[i], described->key) == 0)
            return described->type != COLUMN_TIMESTAMP;
    }
    return false;
}

struct cell table_sum(const struct table *table, size_t column, size_t first)
{
    enum column_type type = table->type->columns[column].type;
    struct cell sum = {0};
    size_t unknown = 0;
    for (size_t row = first; row < arrlenu(table->rows); row++) {
        const struct cell *cell = &table->rows[row][column];
        bool is_known = cell_is_known(type, cell);
        unknown += !is_known;
        sum.number += is_known ? cell->number : 0;
        sum.is_lower_bound |= cell->is_lower_bound || !is_known;
    }
    if (unknown && column_is_signed(type))
        return (struct cell){.number = CHANGE_NOT_KNOWN};
    return unknown && first + unknown == arrlenu(table->rows) ? (struct cell){.number = NOT_KNOWN}
                                                              : sum;
}

void table_split_changes(const struct table *changes, const size_t *deciding, size_t count,
                         struct table *grown, struct table *shrunk)
{
    for (size_t i = 0; i < arrlenu(changes->rows); i++) {
        const struct cell *change = changes->rows[i];
        int64_t size = 0;
        for (size_t n = 0; n < count && !size; n++)
            size = (int64_t)change[deciding[n]].number;
        if (!size)
            continue;
        struct cell *row = xcalloc(changes->width, sizeof(*row));
        for (size_t column = 0; column < changes->width; column++) {
            row[column] = change[column];
            row[column].text = is_text(changes, column) ? xstrdup(change[column].text) : NULL;
        }
        struct table *table = size > 0 ? grown : shrunk;
        arrput(table->rows, row);
    }
    table_sort(grown, *deciding, true);
    table_sort(shrunk, *deciding, false);
}
