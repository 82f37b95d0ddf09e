/* Writes a view's own tables as text, whatever their columns are. */
#include "cli/export/short_names.h"
#include "cli/export/text_page.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

#include <inttypes.h>

/*
 * We pad columns to this width at most. A longer text then shifts only its own row, instead of
 * widening every row.
 */
enum { MAX_PADDED_WIDTH = 56 };

enum { LONGEST_CALL = 120 };

static void add_fields(const struct cell *cell, struct buffer *out)
{
    const char *name = cell->text;
    for (uint64_t i = 0; i < cell->number; i++) {
        const char *value = strchr(name, 0) + 1;
        if (*value)
            buffer_add_format(out, "%s%s=", out->size ? "  " : "", name);
        text_escape(out, value, "");
        name = strchr(value, 0) + 1;
    }
}

static void add_text(const char *text, struct buffer *out)
{
    char *shortened = short_names_in(text);
    text_escape(out, shortened, "");
    free(shortened);
}

static void add_change(enum column_type type, uint64_t change, struct buffer *out)
{
    bool is_loss = (int64_t)change < 0;
    uint64_t size = is_loss ? -change : change;
    buffer_add_format(out, "%s%s",
                      is_loss ? "-"
                      : size  ? "+"
                              : "",
                      (type == COLUMN_COUNT_CHANGE   ? format_count(size)
                       : type == COLUMN_BYTES_CHANGE ? format_bytes(size)
                                                     : format_duration(size))
                          .text);
}

static void add_ratio(uint64_t ratio, struct buffer *out)
{
    int decimals = ratio % RATIO_UNIT == 0 || ratio / RATIO_UNIT >= 10 ? 0
                   : ratio >= RATIO_UNIT                               ? 1
                                                                       : 2;
    buffer_add_format(out, "%.*f", decimals, (double)ratio / RATIO_UNIT);
}

/* `whole` is the row's first figure. */
static void format_cell(const struct column *column, const struct cell *cell, uint64_t whole,
                        struct buffer *out)
{
    enum column_type type = column->type;
    buffer_truncate(out, 0);
    if ((type == COLUMN_SHARE && (!cell->number || cell->number == NOT_KNOWN)) ||
        (type == COLUMN_RARE_COUNT && !cell->number))
        return;
    if (cell->is_lower_bound && cell_is_known(type, cell))
        buffer_add_text(out, LOWER_BOUND_MARK);
    if (type == COLUMN_TEXT)
        add_text(cell->text, out);
    else if (type == COLUMN_FIELDS)
        add_fields(cell, out);
    else if (!cell_is_known(type, cell))
        buffer_add_text(out, "-");
    else if (column_is_signed(type))
        add_change(type, cell->number, out);
    else if (type == COLUMN_TIMESTAMP)
        buffer_add_format(out, "%.6f", (double)cell->number / (double)NS_PER_S);
    else if (type == COLUMN_SHARE)
        buffer_add_text(out, format_whole_share(cell->number, whole).text);
    else if (type == COLUMN_RATIO)
        add_ratio(cell->number, out);
    else if (type == COLUMN_NUMBER)
        buffer_add_format(out, "%" PRIu64, cell->number);
    else
        buffer_add_text(out, (type == COLUMN_DURATION ? format_duration(cell->number)
                              : type == COLUMN_BYTES  ? format_bytes(cell->number)
                                                      : format_count(cell->number))
                                 .text);
    /* A statement can fill a screen. The other formats have all of it. */
    if (strcmp(column->key, "what") == 0 || strcmp(column->key, "call") == 0)
        text_shorten(out, 0, LONGEST_CALL);
}

static bool is_words(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_FIELDS;
}

/* A table without a text column lists states over time, and adding those up would mean nothing. */
static bool has_sum(const struct table *table, size_t column)
{
    bool has_names = false;
    for (size_t i = 0; i < table->width; i++)
        has_names |= is_words(table->type->columns[i].type);
    return has_names && table_column_adds_up(table, column);
}

/* Formats the sum of a column from row `first` on. The text is empty if the column has no sum. */
static void format_rest(const struct table *table, size_t column, size_t first, struct buffer *out)
{
    buffer_truncate(out, 0);
    if (first < arrlenu(table->rows) && has_sum(table, column)) {
        struct cell sum = table_sum(table, column, first);
        format_cell(&table->type->columns[column], &sum, 0, out);
    }
}

/*
 * Returns the columns' widths. A width is zero if the column is not shown, or is empty in these
 * rows.
 */
static size_t *measure(const struct table *table, size_t rows)
{
    size_t *widths = xcalloc(table->width, sizeof(*widths));
    struct buffer text = {0};
    for (size_t i = 0; i < table->width; i++) {
        const struct column *column = &table->type->columns[i];
        if (!column->heading || column->type == COLUMN_STEPS)
            continue;
        for (size_t row = 0; row <= rows; row++) {
            if (row < rows)
                format_cell(column, &table->rows[row][i], table->rows[row]->number, &text);
            else
                format_rest(table, i, rows, &text);
            size_t width = text_width(buffer_text(&text));
            widths[i] = width > widths[i] ? width : widths[i];
        }
        if (widths[i] > MAX_PADDED_WIDTH)
            widths[i] = MAX_PADDED_WIDTH;
        if (widths[i] && widths[i] < strlen(column->heading))
            widths[i] = strlen(column->heading);
    }
    buffer_free(&text);
    return widths;
}

/* Writes the headings instead if `row` is NULL. */
static void write_row(const struct page *page, const struct table *table, const size_t *widths,
                      const struct cell *row)
{
    struct buffer line = {0};
    struct buffer text = {0};
    for (size_t i = 0; i < table->width; i++) {
        const struct column *column = &table->type->columns[i];
        if (!widths[i])
            continue;
        if (row)
            format_cell(column, &row[i], row->number, &text);
        const char *content = row ? buffer_text(&text) : column->heading;
        int padding = text_width(content) < widths[i] ? (int)(widths[i] - text_width(content)) : 0;
        bool left = is_words(column->type);
        buffer_add_format(&line, "  %*s%s%*s", left ? 0 : padding, "", content, left ? padding : 0,
                          "");
    }
    while (line.size && line.data[line.size - 1] == ' ')
        buffer_truncate(&line, line.size - 1);
    page_print(page, row ? STYLE_PLAIN : STYLE_DIM, "%s", buffer_text(&line));
    fputc('\n', page->out);
    buffer_free(&line);
    buffer_free(&text);
}

/*
 * Writes one row that sums up the rows that are cut off. It relies on the figures coming before the
 * names in every table.
 */
static void write_rest(const struct page *page, const struct table *table, const size_t *widths,
                       size_t first)
{
    struct buffer line = {0};
    struct buffer text = {0};
    bool has_figure = false;
    for (size_t i = 0; i < table->width && !is_words(table->type->columns[i].type); i++) {
        if (!widths[i])
            continue;
        format_rest(table, i, first, &text);
        has_figure |= text.size > 0;
        buffer_add_format(&line, "  %*s", (int)widths[i], buffer_text(&text));
    }
    page_print(page, STYLE_DIM, "%s  and %s more", has_figure ? buffer_text(&line) : "",
               format_count(arrlenu(table->rows) - first).text);
    fputc('\n', page->out);
    buffer_free(&line);
    buffer_free(&text);
}

static void write_steps(const struct page *page, const struct cell *cell)
{
    const char *step = cell->text;
    for (uint64_t i = 0; i < cell->number; i++, step = strchr(step, 0) + 1) {
        page_print(page, STYLE_DIM, "      %s", i ? "-> " : "");
        page_name(page, STYLE_DIM, step);
        fputc('\n', page->out);
    }
}

void text_write_table(const struct page *page, const struct table *table)
{
    size_t count = arrlenu(table->rows);
    bool whole = table->type->use == TABLE_LOG && !page->options->rows_given;
    size_t rows = whole || count < page->options->rows ? count : page->options->rows;
    size_t *widths = measure(table, rows);
    fputc('\n', page->out);
    page_print(page, STYLE_BOLD, "%s", table->type->title);
    fputc('\n', page->out);
    write_row(page, table, widths, NULL);
    for (size_t row = 0; row < rows; row++) {
        write_row(page, table, widths, table->rows[row]);
        if (table->type->columns[table->width - 1].type == COLUMN_STEPS)
            write_steps(page, &table->rows[row][table->width - 1]);
    }
    if (rows < count)
        write_rest(page, table, widths, rows);
    free(widths);
}

void text_write_view_tables(const struct page *page)
{
    for (size_t i = 0; i < arrlenu(page->view->tables); i++) {
        const struct table *table = page->view->tables[i];
        enum table_use use = table->type->use;
        if (arrlenu(table->rows) && use != TABLE_FACTS &&
            (use == TABLE_HEADLINE || !page->options->brief))
            text_write_table(page, table);
    }
}
