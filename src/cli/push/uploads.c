#include "cli/push/uploads.h"

#include "cli/analysis/view_types.h"
#include "cli/export/pprof.h"
#include "cli/support/command_line.h"
#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

/*
 * The server refuses a profile with more samples and a burst of 2 MB, and it cuts the leaf end off
 * deeper stacks.
 */
static const struct pprof_limits limits = {
    .samples = 16000, .bytes = 1 << 20, .depth = 1000, .name_size = 1024, .without_comments = true};

/* Each value of the label is a series on the server, and an application can make up any number. */
enum { MOST_ROUTES = 200 };
#define OTHER_ROUTES "[other routes]"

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
    /*
     * The server keeps only one profile for each series and time, so each piece is stamped a
     * millisecond later.
     */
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

/*
 * The server files a profile under a single time, whatever its length, and refuses a time that is
 * an hour old. So we stamp a long profile near its end, which leaves most of that hour for retries.
 */
uint64_t upload_time(uint64_t start, uint64_t end)
{
    const uint64_t minute = 60 * NS_PER_S;
    return end > start + minute ? end - minute : start;
}

static void say_once(struct upload_history *history, const struct view *view, const char *note)
{
    enum { MOST_NOTES = 50 };
    char *without_numbers = text_without_figures(note);
    bool is_new = arrlenu(history->said) < MOST_NOTES;
    for (size_t i = 0; is_new && i < arrlenu(history->said); i++)
        is_new = strcmp(history->said[i], without_numbers) != 0;
    if (is_new) {
        say("pushing the %s view: %s", view->name, note);
        arrput(history->said, without_numbers);
    } else {
        free(without_numbers);
    }
}

static void say_notes(struct upload_history *history, const struct view *view)
{
    /*
     * An idle part of a series has a note that it has no samples. We skip that, because it is not
     * true of the series as a whole.
     */
    bool is_idle = !profile_total(&view->profile) && !view->lost_samples;
    for (size_t i = 0; !is_idle && i < arrlenu(view->notes); i++)
        say_once(history, view, view->notes[i]);
    if (view->fault)
        say_once(history, view, view->fault);
    else if (view->type == &live_view && !profile_total(&view->profile))
        say_once(history, view,
                 "no inuse_space is sent until a garbage collection has found a sampled object "
                 "alive, and none has. --live=collect ends a recording with a full collection.");
}

struct labelling {
    struct upload_history *history;
    const struct view *view;
    bool has_routes;
};

/* The user's own labels come first, and an empty one of that name turns ours off. */
static bool has_room_for_route(const struct destination *destination)
{
    size_t count = 0;
    for (size_t i = 0; i < arrlenu(destination->labels); i++) {
        const struct label *label = &destination->labels[i];
        if (strcmp(label->name, PPROF_ROUTE_LABEL) == 0)
            return false;
        count += *label->value && strcmp(label->name, "host") != 0;
    }
    return count < MOST_LABELS;
}

static const char *admit_route(struct labelling *labelling, const char *route)
{
    struct upload_history *history = labelling->history;
    for (size_t i = 0; i < arrlenu(history->routes); i++) {
        if (strcmp(history->routes[i], route) == 0)
            return route;
    }
    if (arrlenu(history->routes) < MOST_ROUTES) {
        arrput(history->routes, xstrdup(route));
        return route;
    }
    say_once(history, labelling->view,
             "there are too many routes for a label, so further ones are sent as " OTHER_ROUTES
             ".");
    return OTHER_ROUTES;
}

/*
 * The server makes a series for each value of any sample label but span_id, so we send no trace id.
 * Grafana looks a request's profile up by its outermost span in the process.
 */
static struct request label_for_server(struct request request, void *context)
{
    struct labelling *labelling = context;
    return (struct request){
        request.route && labelling->has_routes ? admit_route(labelling, request.route) : NULL,
        {.span = trace_ids_request_span(request.ids)}};
}

char *pushed_view_names(void)
{
    struct descriptor_list descriptors = descriptors_in_order(PUSH_ORDER);
    size_t left = 0;
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++)
        left += descriptors.all[i]->pyroscope != NULL;
    struct buffer names = {0};
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        if (!descriptors.all[i]->pyroscope)
            continue;
        left--;
        const char *separator = names.size == 0 ? "" : left ? ", " : " and ";
        buffer_add_format(&names, "%s%s", separator, descriptors.all[i]->name);
    }
    return buffer_take(&names);
}

struct buffer *uploads_of(const struct recording *recording, const struct destination *destination,
                          uint64_t unix_time, struct upload_history *history)
{
    struct buffer *uploads = NULL;
    /*
     * Processes that start together have the same labels, so they need different times or the
     * server would keep only one.
     */
    if (unix_time < history->next_time && history->next_time - unix_time < NS_PER_S)
        unix_time = history->next_time;
    history->next_time = unix_time;
    struct descriptor_list descriptors = descriptors_in_order(PUSH_ORDER);
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        const char *profile_name = descriptors.all[i]->pyroscope;
        const struct view_type *type = view_type_named(descriptors.all[i]->name);
        struct selection selection = {.by_line = true, .lines_if_any = true, .with_ids = true};
        struct view view;
        struct view counted = {0};
        if (!profile_name || !view_type_is_in(type, recording))
            continue;
        view_build(&view, type, recording, &selection);
        selection.by_count = true;
        if (view.unit != UNIT_COUNT)
            view_build(&counted, type, recording, &selection);
        struct labelling labelling = {history, &view, has_room_for_route(destination)};
        struct pprof_pieces pieces = {.view = &view,
                                      .counted = counted.name ? &counted : NULL,
                                      .unix_time = unix_time,
                                      .limits = limits,
                                      .relabelling = {label_for_server, &labelling}};
        if (!view.fault && profile_total(&view.profile))
            add_pieces(&uploads, &pieces, destination, profile_name);
        if (pieces.unix_time > history->next_time)
            history->next_time = pieces.unix_time;
        say_notes(history, &view);
        view_free(&view);
        view_free(&counted);
    }
    return uploads;
}
