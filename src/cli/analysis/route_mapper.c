#include "cli/analysis/route_mapper.h"

#include "cli/analysis/trace_id.h"
#include "cli/support/memory.h"

/* One trace can have several requests in a process, so a request is a trace and a span. */
static uint64_t request_key(struct trace_ids ids)
{
    const uint64_t words[] = {ids.trace_high, ids.trace_low, trace_ids_request_span(ids)};
    return words[2] ? hash_bytes(0, words, sizeof(words)) | 1 : 0;
}

static bool is_final_route(const struct recorded_process *process, uint32_t name)
{
    const char *route = events_name(&process->events, name);
    return name && is_real_route(route) && strcmp(route, NOT_ROUTED) != 0;
}

/*
 * Work that ran before routing, or that nothing awaits, may know only its request's ids. Another
 * sample of that request may know the route.
 */
static void find_routes(struct route_mapper *mapper)
{
    const struct recorded_process *process = mapper->process;
    const struct recorded_labels *sets = process->label_sets;
    struct idmap wanted = {0};
    struct idmap found = {0};
    for (size_t i = 0; i < arrlenu(sets); i++) {
        mapper->names[i + 1] = sets[i].route;
        if (!is_final_route(process, sets[i].route) && request_key(sets[i].ids))
            must(idmap_put(&wanted, request_key(sets[i].ids), true));
    }
    for (size_t i = 0; wanted.count && i < arrlenu(sets); i++) {
        if (idmap_get(&wanted, request_key(sets[i].ids)) && is_final_route(process, sets[i].route))
            must(idmap_put(&found, request_key(sets[i].ids), sets[i].route));
    }
    for (size_t i = 0; found.count && i < arrlenu(sets); i++) {
        uint32_t route = (uint32_t)idmap_get(&found, request_key(sets[i].ids));
        if (route && !is_final_route(process, sets[i].route))
            mapper->names[i + 1] = route;
    }
    idmap_free(&wanted);
    idmap_free(&found);
}

static struct trace_ids ids_of(const struct route_mapper *mapper, uint32_t labels)
{
    return labels ? mapper->process->label_sets[labels - 1].ids : (struct trace_ids){0};
}

static bool has_trace(const struct selection *selection, struct trace_ids ids)
{
    for (size_t i = 0; i < arrlenu(selection->traces); i++) {
        if (is_same_trace(selection->traces[i], ids))
            return true;
    }
    return !selection->traces;
}

static void apply_selection(struct route_mapper *mapper)
{
    enum { NOT_TRIED, FAILS, PASSES };
    const struct selection *selection = mapper->selection;
    if (selection_filters_requests(selection) && !process_has_labels(mapper->process))
        return;
    uint8_t *by_name = xcalloc(arrlenu(mapper->process->events.names) + 1, sizeof(*by_name));
    for (uint32_t id = 0; id <= arrlenu(mapper->process->label_sets); id++) {
        uint8_t *verdict = &by_name[mapper->names[id]];
        if (*verdict == NOT_TRIED)
            *verdict = !selection->route_patterns ||
                               selection_lists_route(selection, route_mapper_name(mapper, id))
                           ? PASSES
                           : FAILS;
        mapper->selected[id] = *verdict == PASSES && has_trace(selection, ids_of(mapper, id));
    }
    free(by_name);
}

void route_mapper_init(struct route_mapper *mapper, const struct recorded_process *process,
                       const struct selection *selection)
{
    size_t count = arrlenu(process->label_sets) + 1;
    *mapper = (struct route_mapper){.process = process,
                                    .selection = selection,
                                    .names = xcalloc(count, sizeof(*mapper->names)),
                                    .selected = xcalloc(count, sizeof(*mapper->selected)),
                                    .requests = xcalloc(count, sizeof(*mapper->requests))};
    find_routes(mapper);
    apply_selection(mapper);
}

void route_mapper_free(struct route_mapper *mapper)
{
    free(mapper->names);
    free(mapper->selected);
    free(mapper->requests);
    idmap_free(&mapper->roots);
}

const char *route_mapper_name(const struct route_mapper *mapper, uint32_t labels)
{
    if (mapper->names[labels])
        return events_name(&mapper->process->events, mapper->names[labels]);
    return process_has_labels(mapper->process) ? NO_REQUEST : ROUTE_UNKNOWN;
}

struct request route_mapper_describe(const struct route_mapper *mapper, uint32_t labels)
{
    return (struct request){mapper->names[labels] ? route_mapper_name(mapper, labels) : NULL,
                            ids_of(mapper, labels)};
}

uint32_t route_mapper_request(struct route_mapper *mapper, struct view *view, uint32_t labels)
{
    if (!view->has_labels)
        return 0;
    if (!mapper->requests[labels]) {
        struct request request = route_mapper_describe(mapper, labels);
        if (!process_has_labels(mapper->process))
            request.route = ROUTE_UNKNOWN;
        if (!mapper->selection->with_ids)
            request.ids = (struct trace_ids){0};
        mapper->requests[labels] = profile_request(&view->profile, request) + 1;
    }
    return mapper->requests[labels] - 1;
}

static uint32_t add_root(struct route_mapper *mapper, struct view *view, uint32_t root,
                         uint32_t labels)
{
    struct profile *profile = &view->profile;
    if (root != PROFILE_ROOT) {
        struct profile_node node = profile->nodes[root];
        return profile_child(profile, add_root(mapper, view, node.parent, labels), node.frame);
    }
    struct frame_identity route = {
        .kind = FRAME_ROUTE, .name = route_mapper_name(mapper, labels), .module = ""};
    return profile_child(profile, PROFILE_ROOT, profile_frame(profile, route));
}

uint32_t route_mapper_root(struct route_mapper *mapper, struct view *view, uint32_t root,
                           uint32_t labels)
{
    if (!view->is_by_route)
        return root;
    uint64_t key = idmap_pair(root + 1, mapper->names[labels]);
    uint32_t node = (uint32_t)idmap_get(&mapper->roots, key);
    if (!node)
        must(idmap_put(&mapper->roots, key, node = add_root(mapper, view, root, labels)));
    return node;
}
