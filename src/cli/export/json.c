/* The members are a contract: see docs/report.md. */
#include "cli/export/exporter.h"
#include "cli/export/json_requests.h"
#include "cli/export/json_stream.h"
#include "cli/support/memory.h"

#include <inttypes.h>

static json_t *summary(const struct view *view)
{
    const struct recording *recording = view->recording;
    json_t *lost = view->may_have_lost && !view->lost_samples
                       ? json_null()
                       : json_integer((json_int_t)view->lost_samples);
    return json_pack("{ss ss ss sI sI sb sI so sI sI sb so}", "view", view->name, "unit",
                     unit_name(view->unit), "command", recording->command, "duration_ns",
                     (json_int_t)(recording->end_time - recording->start_time), "total",
                     (json_int_t)profile_total(&view->profile), "lower_bound", view->is_lower_bound,
                     "samples", (json_int_t)view->samples, "lost_samples", lost,
                     "truncated_samples", (json_int_t)view->truncated_samples, "unknown_samples",
                     (json_int_t)view->unknown_samples, "complete", view->complete, "notes",
                     json_texts(view->notes));
}

static json_t *json_size(uint64_t bytes)
{
    return json_number_if_known(bytes ? bytes : NOT_KNOWN);
}

/* Of a long recording's sizes we write an even selection, which ends with the last. */
static json_t *memory_sizes(const struct view *view, const struct recorded_process *process)
{
    enum { MOST_SIZES = 1000 };
    const struct recorded_memory_size *sizes = process->events.memory_sizes;
    json_t *array = json_array();
    size_t step = arrlenu(sizes) / MOST_SIZES + 1;
    for (size_t i = (arrlenu(sizes) + step - 1) % step; i < arrlenu(sizes); i += step)
        json_array_append_new(
            array,
            json_pack("{sI so so so}", "time_ns",
                      (json_int_t)recording_elapsed(view->recording, sizes[i].time), "resident",
                      json_size(sizes[i].resident), "gc_committed",
                      json_size(sizes[i].gc_committed), "malloc", json_size(sizes[i].malloc_held)));
    return array;
}

static json_t *process_object(const struct view *view, struct view_process row)
{
    const struct recorded_process *process = row.process;
    return json_pack("{sI ss ss sI so so so}", "pid", (json_int_t)process->pid, "command",
                     process->command, "runtime", process->runtime_version, "weight",
                     (json_int_t)row.weight, "cpu_ns",
                     json_number_if_known(process->is_from_trace ? NOT_KNOWN : process->last.cpu),
                     "startup_cpu_ns",
                     json_number_if_known(process->is_from_trace ? NOT_KNOWN : process->first.cpu),
                     "memory", memory_sizes(view, process));
}

static json_t *thread_object(struct view_thread row)
{
    return json_pack("{sI sI ss sI so}", "pid", (json_int_t)row.process->pid, "tid",
                     (json_int_t)row.thread->tid, "name", row.thread->name, "weight",
                     (json_int_t)row.weight, "running", json_number_if_known(row.running));
}

static json_t *frame_object(const struct profile_frame *frame)
{
    json_t *object = json_frame(frame);
    json_object_set_new(object, "self", json_integer((json_int_t)frame->self));
    json_object_set_new(object, "total", json_integer((json_int_t)frame->total));
    return object;
}

static void write_stacks(FILE *out, const struct profile *profile)
{
    const char *separator = "";
    struct idmap routes = json_routes_by_node(profile);
    for (uint32_t i = 1; i < arrlenu(profile->nodes); i++) {
        if (!profile->nodes[i].self)
            continue;
        fprintf(out, "%s\n{\"weight\":%" PRIu64 ",\"frames\":", separator, profile->nodes[i].self);
        json_put_stack(out, profile, i);
        if (idmap_get(&routes, i)) {
            fputs(",\"routes\":", out);
            json_put(out, idmap_get_pointer(&routes, i));
        }
        fputc('}', out);
        separator = ",";
    }
    idmap_free(&routes);
}

static void write_table(FILE *out, const struct table *table)
{
    fprintf(out, "\n\"%s\":[", table->type->key);
    for (size_t row = 0; row < arrlenu(table->rows); row++) {
        json_t *object = json_object();
        json_t *bounds = json_array();
        for (size_t i = 0; i < table->width; i++) {
            const struct column *column = &table->type->columns[i];
            json_object_set_new(object, column->key, json_cell(column->type, &table->rows[row][i]));
            if (table->rows[row][i].is_lower_bound)
                json_array_append_new(bounds, json_string(column->key));
        }
        if (json_array_size(bounds))
            json_object_set(object, "lower_bounds", bounds);
        json_decref(bounds);
        json_put_element(out, row, object);
    }
    fputc(']', out);
}

static void write_json(FILE *out, const struct view *view, const struct export_options *options)
{
    json_put_open(out, summary(view));
    fputs(",\n\"findings\":", out);
    json_put(out, json_findings(&options->findings));
    fputc(',', out);
    if (view->routes)
        write_table(out, view->routes);
    else
        fputs("\n\"routes\":null", out);
    fputs(",\n\"traces\":", out);
    json_put(out, json_traces(view));
    fputs(",\n\"processes\":[", out);
    for (size_t i = 0; i < arrlenu(view->processes); i++)
        json_put_element(out, i, process_object(view, view->processes[i]));
    fputs("],\n\"threads\":[", out);
    for (size_t i = 0; i < arrlenu(view->threads); i++)
        json_put_element(out, i, thread_object(view->threads[i]));
    fputs("],\n\"frames\":[", out);
    for (size_t i = 0; i < arrlenu(view->profile.frames); i++)
        json_put_element(out, i, frame_object(&view->profile.frames[i]));
    fputs("],\n\"stacks\":[", out);
    write_stacks(out, &view->profile);
    fputs("],\n\"tables\":{", out);
    for (size_t i = 0; i < arrlenu(view->tables); i++) {
        fputs(i ? "," : "", out);
        write_table(out, view->tables[i]);
    }
    fputs("}}\n", out);
}

const struct exporter json_exporter = {"json",
                                       {".json"},
                                       .shows_notes = true,
                                       .needs = NEEDS_FINDINGS | NEEDS_IDS,
                                       .write = write_json};
