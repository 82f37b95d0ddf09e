/*
 * Runs whole files through `report`. The input's hash picks the view, the format and the options.
 */
#include "targets.h"

#include "cli/analysis/heap/awaits.h"
#include "cli/commands/reporting.h"
#include "cli/eventpipe/counter_readings.h"
#include "cli/eventpipe/payload_text.h"
#include "cli/eventpipe/trace_merger.h"
#include "cli/recording/gcdump.h"
#include "shared/rotation/splitter.h"

#include <sys/mman.h>
#include <unistd.h>

static uint64_t pick(uint64_t *dice, uint64_t count)
{
    *dice = hash_u64(*dice + 1);
    return *dice % count;
}

static struct report_request pick_request(uint64_t *dice)
{
    static const struct exporter *const exporters[] = {
        &text_exporter,  &folded_exporter,     &json_exporter,    &html_exporter,
        &pprof_exporter, &speedscope_exporter, &perfetto_exporter};
    struct report_request request = report_defaults();
    request.exporter = exporters[pick(dice, COUNT_OF(exporters))];
    request.every_view = request.exporter == &text_exporter;
    request.text.tree = request.every_view && pick(dice, 2);
    request.selection.by_line = pick(dice, 2);
    request.selection.by_thread = pick(dice, 2);
    request.selection.by_count = pick(dice, 2);
    request.range.last = pick(dice, 4) ? 0 : 1 + pick(dice, 1000000000);
    return request;
}

static const struct view_type *pick_view(uint64_t *dice, const struct recording *recording)
{
    const struct view_type *picked = NULL;
    uint64_t count = 0;
    for (const struct view_type *const *type = view_types; *type; type++) {
        if ((!recording || view_type_is_in(*type, recording)) && pick(dice, ++count) == 0)
            picked = *type;
    }
    return picked;
}

static void report(struct span input, const struct recording *recording)
{
    uint64_t dice = hash_bytes(0, input.data, input.size);
    struct report_request request = pick_request(&dice);
    request.view = pick_view(&dice, recording);
    request.selection.why = request.view == &heap_view && pick(&dice, 2) ? "*" : NULL;
    int files[2];
    char paths[2][32];
    size_t count = pick(&dice, 4) ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        files[i] = memfd_create("input", 0);
        require(write(files[i], input.data, input.size) == (ssize_t)input.size);
        snprintf(paths[i], sizeof(paths[i]), "/proc/self/fd/%d", files[i]);
        arrput(request.inputs, paths[i]);
    }
    char *text = NULL;
    size_t size = 0;
    request.stream = open_memstream(&text, &size);
    enum status status = report_write(&request);
    fclose(request.stream);
    if (status == STATUS_OK &&
        (request.exporter == &json_exporter || request.exporter == &speedscope_exporter ||
         request.exporter == &perfetto_exporter))
        require_json((struct span){(const uint8_t *)text, size});
    free(text);
    for (size_t i = 0; i < count; i++)
        close(files[i]);
    arrfree(request.inputs);
}

static void split(struct span file)
{
    struct definition_table definitions = {0};
    struct splitter splitter;
    splitter_init(&splitter, &definitions, 1);
    struct buffer out = {0};
    struct cursor chunks = cursor_at(file, RECORDING_HEADER_SIZE);
    for (struct chunk chunk; chunk_read(&chunks, &chunk) == CHUNK_WHOLE;) {
        if (chunk.stream != STREAM_RECORDING)
            splitter_pass(&splitter, chunk.records, &out);
    }
    splitter_free(&splitter);
    definition_table_free(&definitions);
    buffer_free(&out);
}

void search_awaits(const struct recorded_snapshot *snapshot)
{
    struct heap_graph graph;
    struct awaits awaits = {0};
    if (!heap_graph_load(&graph, snapshot))
        awaits_find(&awaits, &graph);
    awaits_free(&awaits);
    heap_graph_free(&graph);
}

void fuzz_recording(struct span input)
{
    struct recording recording;
    if (!recording_parse(&recording, input)) {
        report(input, recording.traces ? NULL : &recording);
        split(input);
        if (recording.processes && recording.processes->snapshot.types)
            search_awaits(&recording.processes->snapshot);
    }
    recording_free(&recording);
}

void fuzz_gcdump(struct span input)
{
    struct recording recording;
    if (!gcdump_import(&recording, input)) {
        /* The importer numbers the objects itself, so none of them can be missing. */
        struct heap_graph graph;
        require(!heap_graph_load(&graph, &recording.processes->snapshot));
        heap_graph_free(&graph);
        report(input, &recording);
    }
    recording_free(&recording);
}

static void print_event(void *context, const struct trace_event *event)
{
    struct counter_reader *reader = context;
    struct counter_reading reading;
    struct buffer text = {0};
    if (counter_read(reader, event, &reading))
        counter_reading_free(&reading);
    payload_decode(&reader->payload, event);
    payload_add_text(&reader->payload, &text);
    for (size_t i = 0; i < text.size; i++)
        require(text.data[i] >= ' ');
    buffer_truncate(&text, 0);
    payload_add_json(&reader->payload, &text);
    require_json(buffer_span(&text));
    buffer_free(&text);
}

void fuzz_nettrace(struct span input)
{
    struct counter_choice choice = {0};
    struct counter_reader reader = {.choice = &choice};
    struct trace_merger merger = {.take = print_event, .context = &reader};
    require(!counter_choice_parse(&choice, "System.Runtime"));
    struct trace_merger_stream *stream = trace_merger_open(&merger, 0);
    trace_merger_add(stream, span_slice(input, 0, input.size / 2));
    trace_merger_add(stream, span_from(input, input.size / 2));
    trace_merger_close(stream);
    trace_merger_free(&merger);
    payload_free(&reader.payload);
    counter_choice_free(&choice);
    report(input, NULL);
}
