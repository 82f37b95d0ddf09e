#include "cli/analysis/event_reader.h"

#include "cli/support/memory.h"

static void prepare_threads(struct event_reader *reader)
{
    const struct recorded_process *process = reader->process;
    const struct selection *selection = reader->selection;
    reader->threads = xcalloc(arrlenu(process->threads) + 1, sizeof(*reader->threads));
    reader->threads[0] = (struct reader_thread){
        .selected = !selection->threads, .label = xstrdup(""), .row.process = process};
    for (size_t i = 0; i < arrlenu(process->threads); i++) {
        const struct recorded_thread *thread = &process->threads[i];
        reader->threads[i + 1] = (struct reader_thread){
            .selected = selection_has_thread(selection, thread),
            .root = view_thread_root(reader->view, selection, thread),
            .label = xformat("%s (%u)", thread->name, thread->tid),
            .row = {.process = process, .thread = thread},
        };
    }
}

static void collect_threads(struct event_reader *reader)
{
    for (size_t id = 0; id <= arrlenu(reader->process->threads); id++) {
        if (id && reader->threads[id].row.weight)
            arrput(reader->view->threads, reader->threads[id].row);
        free(reader->threads[id].label);
    }
    free(reader->threads);
}

void event_reader_each(struct view *view, const struct selection *selection,
                       void (*read)(struct event_reader *reader, void *context), void *context)
{
    for (size_t i = 0; i < arrlenu(view->processes); i++) {
        const struct recorded_process *process = view->processes[i].process;
        if (!view_type_is_in_process(view->type, process))
            continue;
        struct event_reader reader = {
            .view = view,
            .selection = selection,
            .process = process,
            .events = &process->events,
            .row = &view->processes[i],
        };
        stack_mapper_init(&reader.mapper, process, selection, &view->profile);
        route_mapper_init(&reader.routes, process, selection);
        prepare_threads(&reader);
        read(&reader, context);
        collect_threads(&reader);
        stack_mapper_free(&reader.mapper);
        route_mapper_free(&reader.routes);
        view->lost_samples += view_is_from_trace(view, process) ? 0 : process->events.lost;
    }
}

struct event event_of_aggregate(const struct event_reader *reader,
                                const struct recorded_aggregate *aggregate)
{
    return (struct event){aggregate->time,
                          aggregate->thread,
                          aggregate->node,
                          {events_name(reader->events, aggregate->subject)},
                          aggregate->labels};
}

bool event_reader_selects(const struct event_reader *reader, struct event event)
{
    unsigned traits = reader->mapper.traits[event.node];
    for (size_t i = 0; i < COUNT_OF(event.names) && event.names[i]; i++)
        traits |= traits_of_name(reader->selection, event.names[i]);
    return reader->threads[event.thread].selected && reader->routes.selected[event.labels] &&
           time_filter_has(&reader->selection->times, event_reader_elapsed(reader, event.time)) &&
           traits_pass(reader->selection, traits);
}

void event_reader_weigh(struct event_reader *reader, struct event event, const struct leaf *leaves,
                        uint64_t count, uint64_t duration)
{
    event_reader_weigh_as(reader, event, leaves, count,
                          reader->view->unit == UNIT_COUNT ? count : duration);
}

void event_reader_weigh_as(struct event_reader *reader, struct event event,
                           const struct leaf *leaves, uint64_t count, uint64_t weight)
{
    struct view *view = reader->view;
    struct profile *profile = &view->profile;
    struct reader_thread *thread = &reader->threads[event.thread];
    uint32_t root = route_mapper_root(&reader->routes, view, thread->root, event.labels);
    uint32_t node = stack_mapper_place(&reader->mapper, root, event.node);
    for (; leaves && leaves->name; leaves++) {
        struct frame_identity frame = {.kind = leaves->kind, .name = leaves->name, .module = ""};
        node = profile_child(profile, node, profile_frame(profile, frame));
    }
    if (node == PROFILE_ROOT)
        return;
    view_weigh(view, &thread->row, node, route_mapper_request(&reader->routes, view, event.labels),
               event_reader_elapsed(reader, event.time), weight);
    thread->row.weight += weight;
    thread->row.running += weight;
    reader->row->weight += weight;
    view_count(view, reader->mapper.traits[event.node], count);
}

static const struct profile_frame *frame_at(const struct event_reader *reader, uint32_t node)
{
    return &reader->view->profile.frames[reader->mapper.frames[node]];
}

const char *event_reader_frame(const struct event_reader *reader, uint32_t node)
{
    return node ? frame_at(reader, node)->label : "";
}

const char *event_reader_site(const struct event_reader *reader, uint32_t node)
{
    const struct stack_links *links = &reader->mapper.links;
    uint32_t leaf = stack_links_leaf(links, node);
    for (uint32_t id = leaf; id && id != NODE_CALLER_UNKNOWN; id = stack_links_caller(links, id)) {
        const struct profile_frame *frame = frame_at(reader, id);
        if (frame_is_applications(frame))
            return frame->label;
    }
    /* If only plumbing ran under a broken chain, the marker is all that the stack shows. */
    bool is_marker = leaf == NODE_CALLER_UNKNOWN ||
                     strcmp(event_reader_frame(reader, leaf), CALLER_UNKNOWN) == 0;
    return event_reader_frame(reader, is_marker ? node : leaf);
}
