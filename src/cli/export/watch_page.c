#include "cli/export/watch_page.h"

#include "cli/export/values.h"
#include "cli/support/literal.h"
#include "cli/support/memory.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/base/path.h"
#include "shared/format/record_decoder.h"
#include "shared/format/watch_protocol.h"

#include <inttypes.h>
#include <math.h>

struct shown_variable {
    enum variable_part part;
    struct span name;
    struct buffer value;
};

struct hit {
    uint64_t time;
    uint64_t duration;
    uint32_t tid;
    const char *thread;
    uint32_t node;
    uint32_t flags;
    struct span method;
    char *file;
    uint32_t line;
    struct shown_variable *variables;
};

static void add_time(const struct watch_page *page, uint64_t time, struct buffer *out)
{
    uint64_t unix_time = page->recording->start_unix_time + (time - page->recording->start_time);
    literal_add_time(unix_time, page->json ? TIME_ISO : TIME_OF_DAY_MS, out);
}

static void add_plain(struct span text, struct buffer *out)
{
    char *valid = text_from_bytes(text);
    text_escape(out, valid, "");
    free(valid);
}

static struct shown_variable *find(const struct hit *hit, enum variable_part part,
                                   const struct span *name)
{
    for (size_t i = 0; i < arrlenu(hit->variables); i++) {
        if (hit->variables[i].part == part && (!name || span_equal(hit->variables[i].name, *name)))
            return &hit->variables[i];
    }
    return NULL;
}

/*
 * When a closure captures an argument, only the closure's copy is kept up to date. So a later
 * variable of the same name replaces the argument's value.
 */
static void read_variable(const struct watch_page *page, struct hit *hit, struct cursor *c)
{
    uint64_t part = cursor_uleb(c);
    if (part > PART_EXCEPTION)
        cursor_fail(c);
    struct shown_variable variable = {.part = c->failed ? PART_ARGUMENT : (enum variable_part)part};
    variable.name = cursor_block(c);
    (page->json ? value_add_json : value_add_text)(c, &variable.value);
    bool may_be_argument = variable.part == PART_OUT || variable.part == PART_LOCAL;
    struct shown_variable *known =
        may_be_argument ? find(hit, PART_ARGUMENT, &variable.name) : NULL;
    known = known ? known : find(hit, variable.part, &variable.name);
    if (known) {
        buffer_free(&known->value);
        known->value = variable.value;
    } else {
        arrput(hit->variables, variable);
    }
}

static bool read_hit(const struct watch_page *page, const struct recorded_process *process,
                     struct cursor body, struct hit *hit)
{
    struct hit_record record;
    *hit = (struct hit){0};
    if (!record_read_fields((struct record){RECORD_HIT, body}, &record) ||
        record.thread > arrlenu(process->threads) || record.node > arrlenu(process->nodes))
        return false;
    *hit = (struct hit){
        .time = record.time,
        .duration = record.duration,
        .tid = record.tid,
        .thread = record.thread ? process->threads[record.thread - 1].name : "",
        .node = record.node,
        .flags = record.flags,
        .method = record.method,
        .file = text_from_bytes(record.file),
        .line = record.line,
    };
    struct cursor variables = cursor_over(record.variables);
    while (cursor_more(&variables))
        read_variable(page, hit, &variables);
    return !variables.failed;
}

static void add_json_frame(const char *name, const char *file, uint32_t line, struct buffer *out)
{
    buffer_add_text(out, "{\"name\":");
    literal_add_quoted(span_of_string(name), out);
    if (file) {
        buffer_add_text(out, ",\"file\":");
        literal_add_quoted(span_of_string(file), out);
        buffer_add_format(out, ",\"line\":%u", line);
    }
    buffer_add_text(out, "}");
}

static void update_links(struct watch_page *page, const struct recorded_process *process)
{
    if (page->links.nodes == process->nodes && page->linked_nodes == arrlenu(process->nodes))
        return;
    stack_links_free(&page->links);
    stack_links_init(&page->links, process, page->is_physical);
    page->linked_nodes = arrlenu(process->nodes);
}

static bool is_stub(const struct recorded_process *process, uint32_t id)
{
    const struct recorded_code *code = &process->code[process->nodes[id - 1].code - 1];
    return code->kind == CODE_STUB || recorded_code_is_il_stub(code);
}

/* Adds the managed frames that called the watched method. */
static void add_callers(const struct watch_page *page, const struct recorded_process *process,
                        uint32_t leaf, struct buffer *out)
{
    static const struct recorded_code no_caller = {.kind = CODE_CALLER_UNKNOWN};
    size_t start = out->size;
    /* The agent cannot tell a probe's stub from a method if an earlier session compiled it. */
    if (is_stub(process, leaf) && process->nodes[leaf - 1].parent)
        leaf = process->nodes[leaf - 1].parent;
    uint32_t shown = stack_links_leaf(&page->links, leaf);
    uint32_t first = shown == leaf ? stack_links_caller(&page->links, leaf) : shown;
    for (uint32_t id = first ? first : leaf; id; id = stack_links_caller(&page->links, id)) {
        const struct recorded_node *node =
            id == NODE_CALLER_UNKNOWN ? NULL : &process->nodes[id - 1];
        const struct recorded_code *code = node ? &process->code[node->code - 1] : &no_caller;
        const struct recorded_line *line = node ? code_line_at(code, node->offset) : NULL;
        const char *file = line ? process->documents[line->document - 1] : NULL;
        const char *name = code->kind == CODE_UNKNOWN          ? "[unknown]"
                           : code->kind == CODE_TRUNCATED      ? "[truncated]"
                           : code->kind == CODE_CALLER_UNKNOWN ? CALLER_UNKNOWN
                                                               : code->name;
        if (code->kind == CODE_LIBRARY || (node && is_stub(process, id)))
            continue;
        buffer_add_text(out, !page->json ? "    at " : out->size > start ? "," : "");
        if (page->json) {
            add_json_frame(name, file, line ? line->number : 0, out);
            continue;
        }
        text_escape(out, name, "");
        if (line) {
            buffer_add_text(out, "  ");
            text_escape(out, path_base(file), "");
            buffer_add_format(out, ":%u", line->number);
        }
        buffer_add_text(out, "\n");
    }
}

static void add_text_hit(const struct watch_page *page, const struct hit *hit, struct buffer *out)
{
    add_time(page, hit->time, out);
    buffer_add_text(out, page->colour ? "  \033[1m" : "  ");
    add_plain(hit->method, out);
    buffer_add_text(out, page->colour ? "\033[0m  " : "  ");
    text_escape(out, hit->line ? path_base(hit->file) : format_duration(hit->duration).text, "");
    if (hit->line)
        buffer_add_format(out, ":%u", hit->line);
    buffer_add_text(out, "  on ");
    text_escape(out, hit->thread, "");
    buffer_add_format(out, " (%u)\n", hit->tid);

    for (enum variable_part part = PART_THIS; part <= PART_EXCEPTION; part++) {
        for (size_t i = 0; i < arrlenu(hit->variables); i++) {
            const struct shown_variable *shown = &hit->variables[i];
            if (shown->part != part)
                continue;
            buffer_add_text(out, part == PART_EXCEPTION ? "  threw "
                                 : part == PART_RETURN  ? "  return"
                                                        : "  ");
            add_plain(shown->name, out);
            buffer_add_format(out, "%s%s\n",
                              part == PART_EXCEPTION ? ": "
                              : part == PART_AFTER   ? ", afterwards = "
                                                     : " = ",
                              buffer_text(&shown->value));
        }
    }
    if (hit->flags & (HIT_READ_LATE | HIT_NOT_READ))
        buffer_add_format(out, "  (calls came too fast to read each at its start, so %s)\n",
                          hit->flags & HIT_NOT_READ ? "the arguments are missing"
                                                    : "objects are shown as they were at the end");
}

static void add_json_part(const struct hit *hit, const char *key, enum variable_part part,
                          struct buffer *out)
{
    buffer_add_format(out, ",\"%s\":{", key);
    size_t start = out->size;
    for (size_t i = 0; i < arrlenu(hit->variables); i++) {
        const struct shown_variable *shown = &hit->variables[i];
        if (shown->part != part)
            continue;
        buffer_add_text(out, out->size > start ? "," : "");
        literal_add_quoted(shown->name, out);
        buffer_add_format(out, ":%s", buffer_text(&shown->value));
    }
    buffer_add_text(out, "}");
}

static void add_json_heading(const struct watch_page *page, const struct recorded_process *process,
                             struct span method, uint64_t time, struct buffer *out)
{
    buffer_add_text(out, "{\"method\":");
    literal_add_quoted(method, out);
    buffer_add_format(out, ",\"pid\":%u,\"time\":", process->pid);
    add_time(page, time, out);
}

static void add_json_hit(const struct hit *hit, struct buffer *out)
{
    buffer_add_format(out, ",\"thread\":%u,\"thread_name\":", hit->tid);
    literal_add_quoted(span_of_string(hit->thread), out);
    if (hit->line) {
        buffer_add_text(out, ",\"duration_ns\":null,\"file\":");
        literal_add_quoted(span_of_string(hit->file), out);
        buffer_add_format(out, ",\"line\":%u", hit->line);
    } else {
        buffer_add_format(out, ",\"duration_ns\":%" PRIu64, hit->duration);
    }
    const struct shown_variable *this = find(hit, PART_THIS, NULL);
    if (this)
        buffer_add_format(out, ",\"this\":%s", buffer_text(&this->value));
    add_json_part(hit, "args", PART_ARGUMENT, out);
    if (find(hit, PART_AFTER, NULL))
        add_json_part(hit, "args_after", PART_AFTER, out);
    if (hit->line || find(hit, PART_LOCAL, NULL))
        add_json_part(hit, "locals", PART_LOCAL, out);

    const struct shown_variable *exception = find(hit, PART_EXCEPTION, NULL);
    const struct shown_variable *result = find(hit, PART_RETURN, NULL);
    if (exception) {
        buffer_add_text(out, ",\"exception\":{\"type\":");
        literal_add_quoted(exception->name, out);
        buffer_add_format(out, ",\"message\":%s}", buffer_text(&exception->value));
    } else {
        buffer_add_format(out, ",\"return\":%s", result ? buffer_text(&result->value) : "null");
    }
    buffer_add_text(out, hit->flags & HIT_CUT ? ",\"cut\":true" : "");
    buffer_add_text(out, hit->flags & HIT_READ_LATE  ? ",\"args_read\":\"at the end\""
                         : hit->flags & HIT_NOT_READ ? ",\"args_read\":\"never\""
                                                     : "");
}

static void put(const struct watch_page *page, struct buffer *text)
{
    fputs(buffer_text(text), page->out);
    buffer_free(text);
}

uint64_t watch_page_hit(struct watch_page *page, const struct recorded_process *process,
                        struct cursor body)
{
    struct hit hit;
    struct buffer out = {0};
    bool is_valid = read_hit(page, process, body, &hit);
    if (is_valid && page->json) {
        add_json_heading(page, process, hit.method, hit.time, &out);
        add_json_hit(&hit, &out);
    } else if (is_valid) {
        add_text_hit(page, &hit, &out);
    }
    if (is_valid && hit.node) {
        buffer_add_text(&out, page->json ? ",\"stack\":[" : "");
        update_links(page, process);
        add_callers(page, process, hit.node, &out);
        buffer_add_text(&out, page->json ? "]" : "");
    }
    buffer_add_text(&out, is_valid && page->json ? "}\n" : "");
    put(page, &out);
    for (size_t i = 0; i < arrlenu(hit.variables); i++)
        buffer_free(&hit.variables[i].value);
    arrfree(hit.variables);
    free(hit.file);
    return is_valid;
}

enum { CALLS, ERRORS, FIRST_DURATION, FIGURES = FIRST_DURATION + 4 };

struct row {
    uint64_t time;
    uint64_t interval;
    struct span method;
    uint64_t figures[FIGURES];
    bool is_lower_bound;
};

static void add_count(const struct row *row, int width, uint64_t count, struct buffer *out)
{
    char *text = xformat("%s%s", row->is_lower_bound ? ">=" : "", format_count(count).text);
    buffer_add_format(out, " %*s", width, text);
    free(text);
}

static void print_row(struct watch_page *page, const struct recorded_process *process,
                      const struct row *row)
{
    static const char *const keys[FIGURES] = {"calls",  "errors", "p50_ns",
                                              "p90_ns", "p99_ns", "max_ns"};
    double rate = (double)row->figures[CALLS] * (double)NS_PER_S /
                  (double)(row->interval ? row->interval : 1);
    bool timed = row->figures[CALLS] && !page->of_line;
    struct buffer out = {0};
    if (page->json) {
        add_json_heading(page, process, row->method, row->time, &out);
        buffer_add_format(&out, ",\"interval_ns\":%" PRIu64 ",\"per_second\":%.1f", row->interval,
                          rate);
        for (size_t i = 0; i < FIGURES; i++)
            buffer_add_format(
                &out, i < FIRST_DURATION || timed ? ",\"%s\":%" PRIu64 : ",\"%s\":null%.0" PRIu64,
                keys[i], i < FIRST_DURATION || timed ? row->figures[i] : 0);
        if (row->is_lower_bound)
            buffer_add_text(&out, ",\"lower_bounds\":[\"calls\",\"per_second\",\"errors\"]");
        buffer_add_text(&out, "}\n");
    } else {
        if (!page->has_heading)
            buffer_add_format(&out, "%-12s %11s %11s %7s %8s %8s %8s %8s  Method\n", "Time",
                              "Calls", "Calls/s", "Errors", "p50", "p90", "p99", "Max");
        page->has_heading = true;
        add_time(page, row->time, &out);
        add_count(row, 11, row->figures[CALLS], &out);
        add_count(row, 11, (uint64_t)fmin(rate + 0.5, 1e18), &out);
        add_count(row, 7, row->figures[ERRORS], &out);
        for (size_t i = FIRST_DURATION; i < FIGURES; i++)
            buffer_add_format(&out, " %8s", timed ? format_duration(row->figures[i]).text : "-");
        buffer_add_text(&out, "  ");
        add_plain(row->method, &out);
        buffer_add_text(&out, "\n");
    }
    put(page, &out);
}

/* Returns the method's index in `lower_bounds`, or the length of that list if it is not there. */
static size_t find_lower_bound(const struct watch_page *page, struct span method)
{
    size_t index = 0;
    while (index < arrlenu(page->lower_bounds) && !span_is(method, page->lower_bounds[index]))
        index++;
    return index;
}

uint64_t watch_page_latencies(struct watch_page *page, const struct recorded_process *process,
                              struct cursor body)
{
    struct record_decoder decoder = {0};
    struct latencies_record head;
    if (!record_decode_head(&decoder, (struct record){RECORD_LATENCIES, body}, &head))
        return 0;
    size_t bounds = arrlenu(page->lower_bounds);
    struct row row = {.time = head.time,
                      .interval = head.interval,
                      .method = span_of_string(page->target),
                      .is_lower_bound = bounds};
    if (!cursor_more(&decoder.body)) {
        print_row(page, process, &row);
        return 0;
    }
    struct row empty = row;
    bool *has_row = xcalloc(bounds + 1, sizeof(*has_row));
    uint64_t calls = 0;
    for (struct latency_entry entry; record_decode_entry(&decoder, &entry);) {
        const uint64_t figures[FIGURES] = {entry.calls,          entry.errors,
                                           entry.percentiles[0], entry.percentiles[1],
                                           entry.percentiles[2], entry.longest};
        memcpy(row.figures, figures, sizeof(figures));
        row.method = entry.method;
        size_t bound = find_lower_bound(page, row.method);
        row.is_lower_bound = bound < bounds;
        has_row[bound] = true;
        print_row(page, process, &row);
        calls += row.figures[CALLS];
    }
    /*
     * A method whose calls we may have missed gets a row even without calls, since a missing row
     * would mean that there were none.
     */
    for (size_t i = 0; i < bounds; i++) {
        empty.method = span_of_string(page->lower_bounds[i]);
        if (!has_row[i] && find_lower_bound(page, empty.method) == i)
            print_row(page, process, &empty);
    }
    free(has_row);
    return calls;
}
