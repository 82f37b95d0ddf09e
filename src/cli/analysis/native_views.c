/* The views of native memory: what was allocated, and what of that has not been freed. */
#include "cli/analysis/allocations.h"
#include "cli/analysis/memory_growth.h"
#include "cli/analysis/survivors.h"
#include "cli/support/memory.h"

/*
 * The library whose code asked for the memory. The C and C++ libraries do that only for their
 * callers, as strdup and `new` do. NativeMemory and Marshal leave no native frame.
 */
static const char *library_of(const struct event_reader *reader,
                              const struct recorded_aggregate *aggregate)
{
    static const char *const helpers[] = {"libc.so", "libc-2.", "libstdc++.so", "libc++", NULL};
    const struct recorded_process *process = reader->process;
    const char *name = "[managed code]";
    for (uint32_t node = aggregate->node; node; node = process->nodes[node - 1].parent) {
        const struct recorded_code *code = &process->code[process->nodes[node - 1].code - 1];
        if (code->kind != CODE_LIBRARY)
            return node == aggregate->node && code->kind <= CODE_TRUNCATED ? "[unknown]" : name;
        name = strrchr(code->name, '/') ? strrchr(code->name, '/') + 1 : code->name;
        if (!span_starts_with_any(span_of_string(name), helpers))
            break;
    }
    return name;
}

/*
 * Native memory is mostly allocated by a package's wrapper, and the user wants to know who called
 * that. Packages seldom come with source lines, so we prefer a method that has them.
 */
static const char *site_of(const struct event_reader *reader, uint32_t node)
{
    const struct recorded_process *process = reader->process;
    const struct stack_links *links = &reader->mapper.links;
    const char *application = NULL;
    const char *managed = NULL;
    for (uint32_t id = stack_links_leaf(links, node); id && id != NODE_CALLER_UNKNOWN;
         id = stack_links_caller(links, id)) {
        const struct profile_frame *frame =
            &reader->view->profile.frames[reader->mapper.frames[id]];
        if (frame_is_applications(frame) && process->code[process->nodes[id - 1].code - 1].lines)
            return frame->label;
        application = !application && frame_is_applications(frame) ? frame->label : application;
        managed = !managed && frame->is.kind == FRAME_MANAGED ? frame->label : managed;
    }
    return application ? application : managed ? managed : "[no managed caller]";
}

static void describe_sampling(struct view *view)
{
    view_add_fact(view, "Estimated",
                  xformat("from %s random sample%s, one for each %s or so",
                          format_count(view->samples).text, plural(view->samples),
                          format_bytes(NATIVE_SAMPLE_BYTES).text));
}

enum { BLOCKS = OBJECTS, SAMPLES };
#define FIGURES                                                           \
    {"bytes", "Bytes", COLUMN_BYTES}, {"blocks", "Blocks", COLUMN_COUNT}, \
    {                                                                     \
        "samples", NULL, COLUMN_COUNT                                     \
    }
#define LIBRARY                           \
    {                                     \
        "library", "Library", COLUMN_TEXT \
    }
#define SITE                                  \
    LIBRARY,                                  \
    {                                         \
        "method", "Allocated in", COLUMN_TEXT \
    }

static const struct column totals_columns[] = {FIGURES, {0}};
static const struct column site_columns[] = {FIGURES, SITE, {0}};
static const struct column library_columns[] = {FIGURES, LIBRARY, {0}};

enum { TOTALS, SITES, LIBRARIES, TABLES };
static const struct table_type alloc_tables[TABLES] = {
    {"totals", NULL, TABLE_FACTS, totals_columns},
    {"sites", "Most native memory allocated, by library and method", TABLE_HEADLINE, site_columns},
    {"libraries", "By library", TABLE_DETAIL, library_columns},
};

static void read_allocations(struct event_reader *reader, void *context)
{
    struct table **tables = context;
    double left_over = 0.5;
    for (size_t i = 0; i < arrlenu(reader->events->aggregates); i++) {
        const struct recorded_aggregate *aggregate = &reader->events->aggregates[i];
        struct event event = event_of_aggregate(reader, aggregate);
        if (aggregate->kind != AGGREGATE_NATIVE_ALLOCATION || !event_reader_selects(reader, event))
            continue;
        uint64_t blocks = allocations_estimate_count(aggregate, &left_over);
        const char *library = library_of(reader, aggregate);
        struct cell *rows[] = {
            tables[TOTALS]->rows[0], table_find(tables[LIBRARIES], TEXTS(library)),
            table_find(tables[SITES], TEXTS(library, site_of(reader, aggregate->node)))};
        for (size_t n = 0; n < COUNT_OF(rows); n++) {
            rows[n][BYTES].number += aggregate->amount;
            rows[n][BLOCKS].number += blocks;
            rows[n][SAMPLES].number += aggregate->count;
        }
        const struct leaf leaves[] = {{FRAME_NATIVE, event.names[0]}, {0}};
        event_reader_weigh_as(reader, event, leaves, aggregate->count,
                              reader->view->unit == UNIT_COUNT ? blocks : aggregate->amount);
    }
}

static void fill_allocations(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, alloc_tables, TABLES);
    const struct cell *totals = table_add(tables[TOTALS], NULL);
    event_reader_each(view, selection, read_allocations, tables);
    table_sort(tables[SITES], BYTES, true);
    table_sort(tables[LIBRARIES], BYTES, true);
    view_add_fact(view, "Allocated",
                  xformat("%s of native memory in %s blocks",
                          format_bytes(totals[BYTES].number).text,
                          format_count(totals[BLOCKS].number).text));
    describe_sampling(view);
}

const struct view_code native_alloc_view_code = {.fill = fill_allocations,
                                                 .by_route = "Native bytes allocated"};

#define ALIVE                            \
    {"bytes", "Alive", COLUMN_BYTES},    \
    {                                    \
        "blocks", "Blocks", COLUMN_COUNT \
    }

static const struct column live_totals_columns[] = {ALIVE, {0}};
static const struct column live_site_columns[] = {
    ALIVE,
    {"age_ns", "Mean age", COLUMN_DURATION},
    {"growth_bytes", "Grew in 2nd half", COLUMN_BYTES_CHANGE},
    SITE,
    {0},
};
static const struct column growth_columns[] = {ALIVE, {"time_ns", "At", COLUMN_DURATION}, {0}};

enum { OVER_TIME = SITES + 1 };
static const struct table_type live_tables[TABLES] = {
    {"totals", NULL, TABLE_FACTS, live_totals_columns},
    {"sites", "Native memory not yet freed, by library and method", TABLE_HEADLINE,
     live_site_columns},
    {"growth", "Over time", TABLE_DETAIL, growth_columns},
};

static void read_survivors(struct event_reader *reader, void *survivors)
{
    static const struct survivor_kind blocks = {AGGREGATE_NATIVE_SURVIVAL,
                                                AGGREGATE_EARLIER_NATIVE_SURVIVAL,
                                                AGGREGATE_NATIVE_DEATH,
                                                FRAME_NATIVE,
                                                library_of,
                                                site_of};
    survivors_read(survivors, reader, &blocks);
}

static void fill_live(struct view *view, const struct selection *selection)
{
    struct table **tables = view_add_tables(view, live_tables, TABLES);
    struct survivors survivors;
    survivors_start(&survivors, view, selection, table_add(tables[TOTALS], NULL), tables[SITES],
                    tables[OVER_TIME]);
    event_reader_each(view, selection, read_survivors, &survivors);
    survivors_finish_table(&survivors, tables[SITES]);
    survivors_describe(&survivors, view, "native blocks");
    describe_sampling(view);
    memory_growth_describe(view, &selection->times);
    survivors_free(&survivors);
}

const struct view_code native_live_view_code = {
    .fill = fill_live, .by_route = "Native bytes alive", .has_no_ids = true};
