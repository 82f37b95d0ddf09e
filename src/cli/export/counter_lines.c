#include "cli/export/counter_lines.h"

#include "cli/support/literal.h"
#include "cli/support/text.h"

static const char *const kinds[] = {"gauge", "counter", "up-down", "histogram"};
static const char *const texts[COUNTER_TEXTS] = {"provider", "name", "tags", "unit", "description"};
static const char *const figures[FIGURES] = {"value", "increase", "rate", "count", "min",
                                             "max",   "sum",      "p50",  "p95",   "p99"};

void counter_add_csv_heading(struct buffer *out)
{
    buffer_add_text(out, "time,pid,kind");
    for (size_t i = 0; i < COUNTER_TEXTS; i++)
        buffer_add_format(out, ",%s", texts[i]);
    for (size_t i = 0; i < FIGURES; i++)
        buffer_add_format(out, ",%s", figures[i]);
    buffer_add_byte(out, '\n');
}

/*
 * A spreadsheet would run a text that begins like a formula, so we put an apostrophe before such a
 * text.
 */
static void add_csv_text(const char *text, struct buffer *out)
{
    struct buffer safe = {0};
    buffer_add(&safe, "'", *text && strchr("=+-@", *text));
    text_escape(&safe, text, "");
    bool quoted = strpbrk(buffer_text(&safe), ",\"");
    buffer_add(out, ",\"", 1 + quoted);
    for (size_t i = 0; i < safe.size; i++) {
        buffer_add(out, "\"", safe.data[i] == '"');
        buffer_add_byte(out, safe.data[i]);
    }
    buffer_add(out, "\"", quoted);
    buffer_free(&safe);
}

void counter_add_csv(const struct counter_reading *reading, uint64_t unix_time, struct buffer *out)
{
    literal_add_time(unix_time, TIME_ISO, out);
    buffer_add_format(out, ",%u,%s", reading->pid, kinds[reading->kind]);
    for (size_t i = 0; i < COUNTER_TEXTS; i++)
        add_csv_text(reading->texts[i], out);
    for (enum counter_figure figure = 0; figure < FIGURES; figure++) {
        buffer_add_byte(out, ',');
        if (reading_has(reading, figure))
            literal_add_real(reading->figures[figure], true, false, out);
    }
    buffer_add_byte(out, '\n');
}

void counter_add_json(const struct counter_reading *reading, uint64_t unix_time, struct buffer *out)
{
    buffer_add_text(out, "{\"time\":");
    literal_add_time(unix_time, TIME_ISO, out);
    buffer_add_format(out, ",\"pid\":%u,\"kind\":\"%s\"", reading->pid, kinds[reading->kind]);
    for (size_t i = 0; i < COUNTER_TEXTS; i++) {
        buffer_add_format(out, ",\"%s\":", texts[i]);
        literal_add_quoted(span_of_string(reading->texts[i]), out);
    }
    for (enum counter_figure figure = 0; figure < FIGURES; figure++) {
        if (!reading_has(reading, figure))
            continue;
        buffer_add_format(out, ",\"%s\":", figures[figure]);
        literal_add_real(reading->figures[figure], true, true, out);
    }
    buffer_add_text(out, "}\n");
}
