#include "cli/export/counter_table.h"

#include "cli/support/memory.h"
#include "cli/support/text.h"

#include <inttypes.h>

enum { MAX_PADDED_WIDTH = 80 };

void counter_table_put(struct counter_table *table, struct counter_reading reading, uint64_t time)
{
    /* The rows are sorted by this key. */
    char *key = xformat("%010u\1%s\1%s\1%s\1%" PRIu64, reading.pid, reading.texts[TEXT_PROVIDER],
                        reading.texts[TEXT_NAME], reading.texts[TEXT_TAGS], reading.instrument);
    if (!table->rows)
        sh_new_strdup(table->rows);
    ptrdiff_t place = shgeti(table->rows, key);
    if (place < 0) {
        shputs(table->rows, ((struct counter_row){key, reading, time}));
    } else {
        counter_reading_free(&table->rows[place].reading);
        table->rows[place].reading = reading;
        table->rows[place].time = time;
    }
    free(key);
}

void counter_table_forget_before(struct counter_table *table, uint64_t time)
{
    for (size_t i = shlenu(table->rows); i-- > 0;) {
        if (table->rows[i].time >= time)
            continue;
        char *key = xstrdup(table->rows[i].key);
        counter_reading_free(&table->rows[i].reading);
        (void)shdel(table->rows, key);
        free(key);
    }
}

static struct short_text format_figure(const struct counter_reading *reading,
                                       enum counter_figure figure)
{
    double number = reading->figures[figure];
    double size = number < 0 ? -number : number;
    struct short_text out = {"-"};
    if (!reading_has(reading, figure))
        return out;
    if (size >= 1000 && size < 1e18)
        snprintf(out.text, sizeof(out.text), "%s%.30s", number < 0 ? "-" : "",
                 format_count((uint64_t)(size + 0.5)).text);
    else
        snprintf(out.text, sizeof(out.text), "%.4g", number);
    return out;
}

static void add_details(const struct counter_reading *reading, struct buffer *out)
{
    if (reading->kind == COUNTER_HISTOGRAM) {
        if (reading_has(reading, FIGURE_P50))
            buffer_add_format(out, "median; 95%% %s, 99%% %s, of ",
                              format_figure(reading, FIGURE_P95).text,
                              format_figure(reading, FIGURE_P99).text);
        buffer_add_format(out, "%s values", format_figure(reading, FIGURE_COUNT).text);
    } else if (reading->kind == COUNTER_RISING && reading_has(reading, FIGURE_VALUE)) {
        buffer_add_format(out, "total %s", format_figure(reading, FIGURE_VALUE).text);
    } else if (reading->figures[FIGURE_COUNT] > 1) {
        buffer_add_format(
            out, "mean of %s, from %s to %s", format_figure(reading, FIGURE_COUNT).text,
            format_figure(reading, FIGURE_MIN).text, format_figure(reading, FIGURE_MAX).text);
    }
    if (*reading->texts[TEXT_DESCRIPTION]) {
        buffer_add_text(out, out->size ? "; " : "");
        text_escape(out, reading->texts[TEXT_DESCRIPTION], "");
    }
}

static void set_label(const struct counter_reading *reading, struct buffer *label)
{
    buffer_truncate(label, 0);
    text_escape(label, reading->texts[TEXT_NAME], "");
    if (*reading->texts[TEXT_TAGS]) {
        buffer_add_text(label, " {");
        text_escape(label, reading->texts[TEXT_TAGS], "");
        buffer_add_byte(label, '}');
    }
}

static void add_padded(const struct buffer *text, size_t width, struct buffer *out)
{
    size_t own = text_width(buffer_text(text));
    buffer_add_format(out, "%s%*s", buffer_text(text), own < width ? (int)(width - own) : 0, "");
}

static void add_row(const struct counter_reading *reading, size_t width, bool colour,
                    struct buffer *out)
{
    enum { UNIT_WIDTH = 6 };
    static const enum counter_figure main_figures[] = {FIGURE_VALUE, FIGURE_RATE, FIGURE_VALUE,
                                                       FIGURE_P50};
    struct buffer text = {0};
    set_label(reading, &text);
    buffer_add_text(out, "  ");
    add_padded(&text, width, out);
    buffer_add_format(out, " %14s ", format_figure(reading, main_figures[reading->kind]).text);
    buffer_truncate(&text, 0);
    text_escape(&text, reading->texts[TEXT_UNIT], "");
    buffer_add_text(&text, reading->kind == COUNTER_RISING ? "/s" : "");
    add_padded(&text, UNIT_WIDTH, out);
    buffer_truncate(&text, 0);
    add_details(reading, &text);
    if (text.size)
        buffer_add_format(out, colour ? "  \033[2m%s\033[0m" : "  %s", buffer_text(&text));
    while (!out->failed && out->data[out->size - 1] == ' ')
        buffer_truncate(out, out->size - 1);
    buffer_add_byte(out, '\n');
    buffer_free(&text);
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp(((const struct counter_row *)a)->key, ((const struct counter_row *)b)->key);
}

void counter_table_write(const struct counter_table *table, bool colour, struct buffer *out)
{
    struct counter_row *rows = NULL;
    struct buffer label = {0};
    size_t width = 0;
    for (size_t i = 0; i < shlenu(table->rows); i++) {
        arrput(rows, table->rows[i]);
        set_label(&rows[i].reading, &label);
        size_t own = text_width(buffer_text(&label));
        width = own > width && own <= MAX_PADDED_WIDTH ? own : width;
    }
    ARRAY_SORT(rows, compare_rows);
    for (size_t i = 0; i < arrlenu(rows); i++) {
        const struct counter_reading *reading = &rows[i].reading;
        const char *provider = reading->texts[TEXT_PROVIDER];
        if (!i || reading->pid != rows[i - 1].reading.pid ||
            strcmp(provider, rows[i - 1].reading.texts[TEXT_PROVIDER]) != 0) {
            buffer_add_text(out, colour ? "\033[1m" : "");
            text_escape(out, provider, "");
            buffer_add_format(out, "%s in process %u\n", colour ? "\033[0m" : "", reading->pid);
        }
        add_row(reading, width, colour, out);
    }
    arrfree(rows);
    buffer_free(&label);
}

void counter_table_free(struct counter_table *table)
{
    for (size_t i = 0; i < shlenu(table->rows); i++)
        counter_reading_free(&table->rows[i].reading);
    shfree(table->rows);
}
