#include "cli/export/pprof.h"

#include "cli/analysis/trace_id.h"
#include "cli/export/exporter.h"
#include "cli/support/memory.h"

#include <zlib.h>

enum {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    TIME = 9,
    DURATION,
    PERIOD_TYPE,
    PERIOD,
    COMMENT
};
enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, FLUSH_SIZE = 64 << 10 };

struct numbering {
    char *key;
    uint64_t value;
};

struct encoder {
    FILE *out;
    z_stream zip;
    struct buffer pending;
    struct numbering *strings;
    struct numbering *functions;
    struct pprof_limits limits;
    const struct profile *profile;
    bool *has_location; /* for each frame, and at the end for the [truncated] marker */
};

void protobuf_add_number(struct buffer *out, unsigned field, uint64_t number)
{
    buffer_add_uleb(out, field << 3 | WIRE_NUMBER);
    buffer_add_uleb(out, number);
}

void protobuf_add_part(struct buffer *out, unsigned field, struct buffer *part)
{
    buffer_add_uleb(out, field << 3 | WIRE_BYTES);
    buffer_add_block(out, buffer_span(part));
    buffer_free(part);
}

static void compress_pending(struct encoder *e, int flush)
{
    uint8_t room[FLUSH_SIZE];
    e->zip.next_in = e->pending.data;
    e->zip.avail_in = (uInt)e->pending.size;
    do {
        e->zip.next_out = room;
        e->zip.avail_out = sizeof(room);
        deflate(&e->zip, flush);
        fwrite(room, 1, sizeof(room) - e->zip.avail_out, e->out);
    } while (e->zip.avail_out == 0);
    buffer_truncate(&e->pending, 0);
}

static void put(struct encoder *e, unsigned field, struct buffer *part)
{
    protobuf_add_part(&e->pending, field, part);
    if (e->pending.size > FLUSH_SIZE)
        compress_pending(e, Z_NO_FLUSH);
}

/* pprof prints names as they are, so control characters are spelled out. */
static uint64_t string_of(struct encoder *e, const char *text)
{
    if (shgeti(e->strings, text) < 0) {
        struct buffer safe = {0};
        uint64_t index = shlenu(e->strings);
        shput(e->strings, text, index);
        text_escape(&safe, text, "");
        size_t size = e->limits.name_size;
        if (size && safe.size > size) {
            while ((safe.data[size] & 0xc0) == 0x80)
                size--;
            buffer_truncate(&safe, size);
        }
        put(e, STRING, &safe);
    }
    return shget(e->strings, text);
}

static void put_type(struct encoder *e, unsigned field, const char *type, enum unit unit)
{
    struct buffer part = {0};
    protobuf_add_number(&part, 1, string_of(e, type));
    protobuf_add_number(&part, 2, string_of(e, unit_name(unit)));
    put(e, field, &part);
}

static uint64_t function_of(struct encoder *e, const struct frame_identity *frame)
{
    uint64_t name = string_of(e, frame->name);
    uint64_t file = string_of(e, frame->file ? frame->file : "");
    char *key = xformat("%u %u", (unsigned)name, (unsigned)file);
    uint64_t id = shget(e->functions, key);
    if (!id) {
        struct buffer part = {0};
        id = shlenu(e->functions) + 1;
        shput(e->functions, key, id);
        /*
         * We give no system name. Otherwise pprof would treat generic arguments as C++ templates,
         * and drop them.
         */
        protobuf_add_number(&part, 1, id);
        protobuf_add_number(&part, 2, name);
        protobuf_add_number(&part, 4, file);
        put(e, FUNCTION, &part);
    }
    free(key);
    return id;
}

/* One mapping that has all its symbols keeps pprof from looking for a binary. */
static void put_mapping(struct encoder *e)
{
    enum { HAS_FUNCTIONS = 7, HAS_LINE_NUMBERS = 9 };
    struct buffer part = {0};
    protobuf_add_number(&part, 1, 1);
    for (unsigned field = HAS_FUNCTIONS; field <= HAS_LINE_NUMBERS; field++)
        protobuf_add_number(&part, field, true);
    put(e, MAPPING, &part);
}

static uint64_t location_of(struct encoder *e, size_t frame)
{
    static const struct frame_identity cut = {.name = "[truncated]"};
    if (!e->has_location[frame]) {
        const struct frame_identity *is =
            frame < arrlenu(e->profile->frames) ? &e->profile->frames[frame].is : &cut;
        struct buffer part = {0};
        struct buffer line = {0};
        protobuf_add_number(&line, 1, function_of(e, is));
        protobuf_add_number(&line, 2, is->line);
        protobuf_add_number(&part, 1, frame + 1);
        protobuf_add_number(&part, 2, 1);
        protobuf_add_part(&part, 4, &line);
        put(e, LOCATION, &part);
        e->has_location[frame] = true;
    }
    return frame + 1;
}

static void add_label(struct encoder *e, struct buffer *sample, const char *key, const char *value)
{
    struct buffer label = {0};
    protobuf_add_number(&label, 1, string_of(e, key));
    protobuf_add_number(&label, 2, string_of(e, value));
    protobuf_add_part(sample, 3, &label);
}

static void add_labels(struct encoder *e, struct buffer *sample, struct request request)
{
    if (request.route)
        add_label(e, sample, PPROF_ROUTE_LABEL, request.route);
    if (trace_ids_are_set(request.ids))
        add_label(e, sample, "trace_id", trace_id_text(request.ids).text);
    if (request.ids.span)
        add_label(e, sample, "span_id", span_id_text(request.ids.span).text);
}

static void put_sample(struct encoder *e, struct pprof_sample values, bool has_count)
{
    uint32_t leaf = values.node;
    const struct profile_node *nodes = e->profile->nodes;
    bool is_cut = e->limits.depth && nodes[leaf].depth > e->limits.depth;
    uint32_t left = is_cut ? e->limits.depth - 1 : nodes[leaf].depth;
    struct buffer sample = {0};
    struct buffer list = {0};
    for (uint32_t node = leaf; left-- > 0; node = nodes[node].parent)
        buffer_add_uleb(&list, location_of(e, nodes[node].frame));
    if (is_cut)
        buffer_add_uleb(&list, location_of(e, arrlenu(e->profile->frames)));
    protobuf_add_part(&sample, 1, &list);
    if (has_count)
        buffer_add_uleb(&list, values.count);
    buffer_add_uleb(&list, values.weight);
    protobuf_add_part(&sample, 2, &list);
    add_labels(e, &sample, profile_request_of(e->profile, values.request));
    put(e, SAMPLE, &sample);
}

static bool is_full(const struct encoder *e, size_t samples)
{
    return (e->limits.samples && samples >= e->limits.samples) ||
           (e->limits.bytes && samples && e->zip.total_in + e->pending.size > e->limits.bytes);
}

/* Returns true if samples are left for another piece. */
static bool put_samples(struct encoder *e, struct pprof_pieces *pieces)
{
    for (size_t count = 0; pieces->next_sample < arrlenu(pieces->samples.all);
         pieces->next_sample++) {
        if (is_full(e, count++))
            return true;
        put_sample(e, pieces->samples.all[pieces->next_sample], pieces->counted);
    }
    return false;
}

static void put_heading(struct encoder *e, const struct view *view, bool has_counts,
                        uint64_t unix_time)
{
    const struct collector_descriptor *descriptor = view->type->descriptor;
    struct collector_pprof_names names = descriptor->pprof;
    if (has_counts || view->unit == UNIT_COUNT)
        put_type(e, SAMPLE_TYPE, names.count ? names.count : view->name, UNIT_COUNT);
    if (view->unit != UNIT_COUNT)
        put_type(e, SAMPLE_TYPE, names.amount ? names.amount : unit_name(view->unit), view->unit);
    bool is_of_memory = descriptor->view.unit == UNIT_BYTES;
    put_type(e, PERIOD_TYPE, is_of_memory ? "space" : "cpu",
             is_of_memory ? UNIT_BYTES : UNIT_NANOSECONDS);
    const struct recorded_process *first = view->processes ? view->processes->process : NULL;
    if (first && (view->type == &cpu_view || view->type == &wall_view))
        protobuf_add_number(&e->pending, PERIOD,
                            (view->type == &cpu_view ? first->cpu : first->wall).period);
    protobuf_add_number(&e->pending, TIME, unix_time);
    protobuf_add_number(&e->pending, DURATION, view->length);
    for (size_t i = 0; !e->limits.without_comments && i <= arrlenu(view->notes); i++) {
        uint64_t comment = string_of(e, i ? view->notes[i - 1] : view->recording->command);
        protobuf_add_number(&e->pending, COMMENT, comment);
    }
}

bool pprof_write_piece(struct pprof_pieces *pieces, FILE *out)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    if (!pieces->next_sample)
        pprof_samples_build(&pieces->samples, pieces->view, pieces->counted, pieces->relabelling);
    struct encoder e = {.out = out, .limits = pieces->limits, .profile = &pieces->samples.stacks};
    e.has_location = xcalloc(arrlenu(e.profile->frames) + 1, sizeof(*e.has_location));
    must(deflateInit2(&e.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                      Z_DEFAULT_STRATEGY) == Z_OK);
    sh_new_arena(e.strings);
    sh_new_arena(e.functions);
    string_of(&e, "");
    put_heading(&e, pieces->view, pieces->counted, pieces->unix_time);
    put_mapping(&e);
    bool has_more = put_samples(&e, pieces);
    compress_pending(&e, Z_FINISH);
    deflateEnd(&e.zip);
    buffer_free(&e.pending);
    shfree(e.strings);
    shfree(e.functions);
    free(e.has_location);
    if (!has_more)
        pprof_samples_free(&pieces->samples);
    return has_more;
}

static void write_pprof(FILE *out, const struct view *view, const struct export_options *options)
{
    pprof_write_piece(&(struct pprof_pieces){.view = view,
                                             .counted = options->counted,
                                             .unix_time = view->recording->start_unix_time},
                      out);
}

const struct exporter pprof_exporter = {"pprof",
                                        {".pprof", ".pb.gz", ".pprof.gz"},
                                        .is_binary = true,
                                        .needs = NEEDS_LINES | NEEDS_COUNTS | NEEDS_IDS,
                                        .write = write_pprof};
