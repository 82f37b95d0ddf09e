/* The page in web/, with a recording's views in it. web/data.js describes that data. */
#include "cli/analysis/view_routes.h"
#include "cli/export/exporter.h"
#include "cli/export/json_stream.h"
#include "cli/support/memory.h"

#include <inttypes.h>

enum { MOST_ROWS = 2000 };

/* Made at build time by cmake/embed_page.cmake. */
extern const char report_page_before_data[];
extern const char report_page_after_data[];

static json_t *heading(const struct view *view)
{
    json_t *facts = json_array();
    for (size_t i = 0; i < arrlenu(view->facts); i++)
        json_array_append_new(facts, json_pack("[ss]", view->facts[i].label, view->facts[i].text));
    return json_pack("{ss ss ss so so sb sb}", "name", view->name, "title",
                     view->type->descriptor->view.title, "unit", unit_name(view->unit), "facts",
                     facts, "notes", json_texts(view->notes), "isComparison", view->is_comparison,
                     "isLowerBound", view->is_lower_bound);
}

static json_t *fraction_of(const struct cell *part, const struct cell *whole)
{
    return part->number == NOT_KNOWN || !whole->number
               ? json_null()
               : json_real((double)part->number / (double)whole->number);
}

static void write_table(FILE *out, const struct table *table)
{
    static const char *const types[] = {[COLUMN_COUNT] = "count",
                                        [COLUMN_RARE_COUNT] = "count",
                                        [COLUMN_RATIO] = "number",
                                        [COLUMN_SHARE] = "fraction",
                                        [COLUMN_NUMBER] = "number",
                                        [COLUMN_DURATION] = "nanoseconds",
                                        [COLUMN_TIMESTAMP] = "moment",
                                        [COLUMN_BYTES] = "bytes",
                                        [COLUMN_COUNT_CHANGE] = "+count",
                                        [COLUMN_BYTES_CHANGE] = "+bytes",
                                        [COLUMN_DURATION_CHANGE] = "+nanoseconds",
                                        [COLUMN_TEXT] = "text",
                                        [COLUMN_FIELDS] = "fields",
                                        [COLUMN_STEPS] = "steps"};
    const struct column *columns = table->type->columns;
    json_t *described = json_array();
    for (size_t i = 0; i < table->width; i++)
        json_array_append_new(described,
                              json_pack("{ss ss? ss}", "key", columns[i].key, "heading",
                                        columns[i].heading, "type", types[columns[i].type]));
    json_put_open(out,
                  json_pack("{ss ss? so sI}", "key", table->type->key, "title", table->type->title,
                            "columns", described, "count", (json_int_t)arrlenu(table->rows)));
    fputs(",\"rows\":[", out);
    for (size_t row = 0; row < arrlenu(table->rows) && row < MOST_ROWS; row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < table->width; i++) {
            const struct cell *cell = &table->rows[row][i];
            json_t *value = columns[i].type == COLUMN_SHARE ? fraction_of(cell, table->rows[row])
                                                            : json_cell(columns[i].type, cell);
            bool is_bound = cell->is_lower_bound && json_is_integer(value);
            json_array_append_new(cells, is_bound ? json_pack("{so}", "atLeast", value) : value);
        }
        json_put_element(out, row, cells);
    }
    fputs("]}", out);
}

static void write_view(FILE *out, const struct view *view)
{
    const struct profile *profile = &view->profile;
    json_put_open(out, heading(view));
    fputs(",\n\"frames\":[", out);
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        json_put_element(out, i, json_frame(&profile->frames[i]));
    fputs("],\n\"nodes\":[", out);
    for (size_t i = 1; i < arrlenu(profile->nodes); i++) {
        const struct profile_node *node = &profile->nodes[i];
        fprintf(out, "%s%" PRId64 ",%u,%" PRIu64, i > 1 ? "," : "", (int64_t)node->parent - 1,
                node->frame, node->self);
    }
    fputs(view->slice || view->is_comparison ? "],\n\"moments\":[" : "", out);
    for (size_t i = 0; i < arrlenu(profile->timeline); i++) {
        const struct timed_weight *entry = &profile->timeline[i];
        fprintf(out, "%s%u,%" PRIu64 ",%" PRIu64, i ? "," : "", entry->node - 1,
                view->slice ? entry->time / view->slice : entry->time, entry->weight);
    }
    fputs("],\n\"tables\":[", out);
    bool has_routes = view_has_requests(view);
    if (has_routes)
        write_table(out, view->routes);
    for (size_t i = 0; i < arrlenu(view->tables); i++) {
        fputs(i || has_routes ? "," : "", out);
        write_table(out, view->tables[i]);
    }
    fputs("]}", out);
}

/*
 * The page gets only the first rows of a table, so the timeline needs its own list of all
 * collections.
 */
static json_t *every_collection(const struct view *gc)
{
    const struct table *table = view_table(gc, "collections");
    json_t *list = json_array();
    for (size_t row = 0; row < arrlenu(table->rows); row++) {
        uint64_t size =
            arrlenu(gc->processes) == 1 ? table_cell(table, row, "heap_bytes")->number : NOT_KNOWN;
        json_array_append_new(
            list, json_pack("[IIo]", (json_int_t)table_cell(table, row, "time_ns")->number,
                            (json_int_t)table_cell(table, row, "pause_ns")->number,
                            json_number_if_known(size)));
    }
    return list;
}

static json_t *timeline_lanes(void)
{
    struct descriptor_list descriptors = descriptors_in_order(LANE_ORDER);
    json_t *lanes = json_array();
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        struct collector_lane lane = descriptors.all[i]->lane;
        if (lane.label)
            json_array_append_new(lanes, json_pack("{ss ss ss ss}", "view",
                                                   descriptors.all[i]->name, "label", lane.label,
                                                   "colour", lane.colour ? lane.colour : "group",
                                                   "busy", lane.busy ? lane.busy : "threads"));
    }
    return lanes;
}

static void write_html(FILE *out, const struct view *view, const struct export_options *options)
{
    const struct recording *recording = view->recording;
    const struct view *views = options->all_views ? options->all_views : view;
    size_t count = options->all_views ? arrlenu(options->all_views) : 1;
    uint64_t slice = 0;
    json_t *collections = NULL;
    for (const struct view *one = views; one < views + count; one++) {
        slice = one->slice ? one->slice : slice;
        collections = one->slice && one->type == &gc_view ? every_collection(one) : collections;
    }
    fputs(report_page_before_data, out);
    json_put_open(out,
                  json_pack("{ss ss sI sI sb sb sb so* so* so}", "title", recording->command,
                            "view", view->name, "duration",
                            (json_int_t)recording_elapsed(recording, recording->end_time), "slice",
                            (json_int_t)slice, "lines", options->asked && options->asked->by_line,
                            "threads", options->asked && options->asked->by_thread, "routes",
                            options->asked && options->asked->by_route, "findings",
                            options->findings.rules_ran ? json_findings(&options->findings) : NULL,
                            "collections", collections, "lanes", timeline_lanes()));
    fputs(",\n\"views\":[", out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "", out);
        write_view(out, &views[i]);
    }
    fputs("]}", out);
    fputs(report_page_after_data, out);
}

const struct exporter html_exporter = {"html",
                                       {".html", ".htm"},
                                       .shows_notes = true,
                                       .needs = NEEDS_FINDINGS | NEEDS_LINES | NEEDS_EVERYTHING,
                                       .write = write_html};
