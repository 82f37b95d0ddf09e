#include "push/uploads.h"

#include "base/clock.h"
#include "export/pprof.h"
#include "support/command_line.h"
#include "support/memory.h"

static const struct {
    const struct view_type *view;
    const char *name;
} profile_names[] = {
    {&cpu_view, "process_cpu"}, {&wall_view, "wall"},  {&alloc_view, "memory"},
    {&live_view, "memory"},     {&locks_view, "lock"}, {&exceptions_view, "exception"},
};

/* The server refuses more samples, or a burst of 2 MB, and cuts the leaf end off deeper stacks. */
static const struct pprof_limits limits = {
    .samples = 16000, .bytes = 1 << 20, .depth = 1000, .name_size = 1024, .without_comments = true};

static void add_label(struct buffer *series, const char *name, const char *value)
{
    struct buffer label = {0};
    const char *texts[] = {name, value};
    for (unsigned i = 0; i < COUNT_OF(texts); i++) {
        struct buffer text = {0};
        buffer_add_text(&text, texts[i]);
        protobuf_add_part(&label, i + 1, &text);
    }
    protobuf_add_part(series, 1, &label);
}

static void add_labels(struct buffer *series, const struct recording *recording,
                       const struct destination *destination, const char *name)
{
    bool has_host = false;
    char *program = program_name(recording->processes->command);
    add_label(series, "__name__", name);
    /* Otherwise the server may take allocations for running totals. */
    add_label(series, "__delta__", "false");
    add_label(series, "service_name",
              destination->service ? destination->service
              : *program           ? program
                                   : "dotnet");
    for (size_t i = 0; i < arrlenu(destination->labels); i++) {
        const struct label *label = &destination->labels[i];
        has_host |= strcmp(label->name, "host") == 0;
        if (*label->value)
            add_label(series, label->name, label->value);
    }
    if (!has_host && *recording->host)
        add_label(series, "host", recording->host);
    free(program);
}

static void add_pieces(struct buffer **uploads, struct pprof_pieces *pieces,
                       const struct destination *destination, const char *name)
{
    /* The server keeps only one profile for each series and time. */
    for (bool has_more = true; has_more; pieces->unix_time += NS_PER_MS) {
        char *bytes = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&bytes, &size);
        must(out);
        has_more = pprof_write_piece(pieces, out);
        must(fclose(out) == 0);
        struct buffer sample = {0};
        struct buffer series = {0};
        struct buffer request = {0};
        protobuf_add_part(&sample, 1, &(struct buffer){(uint8_t *)bytes, size, size, false});
        add_labels(&series, pieces->view->recording, destination, name);
        protobuf_add_part(&series, 2, &sample);
        protobuf_add_part(&request, 1, &series);
        arrput(*uploads, request);
    }
}

struct buffer *uploads_of(const struct recording *recording, const struct destination *destination,
                          uint64_t unix_time)
{
    struct buffer *uploads = NULL;
    for (size_t i = 0; i < COUNT_OF(profile_names); i++) {
        struct selection selection = {.by_line = true, .lines_if_any = true};
        struct view view;
        struct view counted = {0};
        if (!view_type_is_in(profile_names[i].view, recording))
            continue;
        view_build(&view, profile_names[i].view, recording, &selection);
        selection.by_count = true;
        if (view.unit != UNIT_COUNT)
            view_build(&counted, profile_names[i].view, recording, &selection);
        struct pprof_pieces pieces = {.view = &view,
                                      .counted = counted.name ? &counted : NULL,
                                      .unix_time = unix_time,
                                      .limits = limits};
        if (!view.fault && profile_total(&view.profile))
            add_pieces(&uploads, &pieces, destination, profile_names[i].name);
        view_free(&view);
        view_free(&counted);
    }
    return uploads;
}
