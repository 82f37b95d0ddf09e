#include "analysis/table.h"

#include "support/memory.h"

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
    size_t column = 0;
    while (strcmp(table->type->columns[column].key, key) != 0)
        column++;
    return &table->rows[row][column];
}

struct cell *table_find(struct table *table, const char *const *texts)
{
    /* The texts are valid UTF-8, so none has this byte. */
    struct buffer key = {0};
    for (size_t column = 0, next = 0; column < table->width; column++) {
        if (is_text(table, column))
            buffer_add_text(&key, texts[next++]);
        buffer_add_byte(&key, 0xff);
    }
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
    int order = by->sign * COMPARE(left[by->column].number + bias, right[by->column].number + bias);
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
            row[column].number = change[column].number;
            row[column].text = is_text(changes, column) ? xstrdup(change[column].text) : NULL;
        }
        struct table *table = size > 0 ? grown : shrunk;
        arrput(table->rows, row);
    }
    table_sort(grown, *deciding, true);
    table_sort(shrunk, *deciding, false);
}
