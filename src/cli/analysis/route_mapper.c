#include "cli/analysis/route_mapper.h"

#include "cli/support/memory.h"
#include "shared/base/pattern.h"

/* One trace can have several requests in a process, so a request is a trace and a span. */
static uint64_t request_key(struct trace_ids ids)
{
    const uint64_t words[] = {ids.trace_high, ids.trace_low,
                              ids.request_span ? ids.request_span : ids.span};
    return words[2] ? hash_bytes(0, words, sizeof(words)) | 1 : 0;
}

/* Work that nothing awaits knows only its request's ids. Other samples may know that one's route.
 */
static void find_routes(struct route_mapper *mapper)
{
    const struct recorded_labels *sets = mapper->process->label_sets;
    struct idmap wanted = {0};
    struct idmap found = {0};
    for (size_t i = 0; i < arrlenu(sets); i++) {
        if (!sets[i].route && request_key(sets[i].ids))
            must(idmap_put(&wanted, request_key(sets[i].ids), true));
    }
    for (size_t i = 0; wanted.count && i < arrlenu(sets); i++) {
        if (sets[i].route && idmap_get(&wanted, request_key(sets[i].ids)))
            must(idmap_put(&found, request_key(sets[i].ids), sets[i].route));
    }
    for (size_t i = 0; i < arrlenu(sets); i++)
        mapper->names[i + 1] =
            sets[i].route ? sets[i].route : (uint32_t)idmap_get(&found, request_key(sets[i].ids));
    idmap_free(&wanted);
    idmap_free(&found);
}

static bool has_route(const struct selection *selection, const char *route)
{
    for (size_t i = 0; i < arrlenu(selection->routes); i++) {
        if (wildcard_matches(selection->routes[i], route))
            return true;
    }
    return !selection->routes;
}

static bool has_trace(const struct selection *selection, struct trace_ids ids)
{
    for (size_t i = 0; i < arrlenu(selection->traces); i++) {
        if (selection->traces[i].trace_high == ids.trace_high &&
            selection->traces[i].trace_low == ids.trace_low)
            return true;
    }
    return !selection->traces;
}

void route_mapper_init(struct route_mapper *mapper, const struct recorded_process *process,
                       const struct selection *selection)
{
    size_t count = arrlenu(process->label_sets);
    *mapper = (struct route_mapper){process, selection, xcalloc(count + 1, sizeof(*mapper->names)),
                                    xcalloc(count + 1, sizeof(*mapper->selected))};
    find_routes(mapper);
    for (uint32_t id = 0; id <= count; id++)
        mapper->selected[id] =
            has_trace(selection, id ? process->label_sets[id - 1].ids : (struct trace_ids){0}) &&
            has_route(selection, route_mapper_name(mapper, id));
}

void route_mapper_free(struct route_mapper *mapper)
{
    free(mapper->names);
    free(mapper->selected);
}

const char *route_mapper_name(const struct route_mapper *mapper, uint32_t labels)
{
    uint32_t name = mapper->names[labels];
    return name ? events_name(&mapper->process->events, name) : NO_REQUEST;
}

uint32_t route_mapper_root(const struct route_mapper *mapper, struct profile *profile,
                           uint32_t root, uint32_t labels)
{
    if (!mapper->selection->by_route)
        return root;
    if (root != PROFILE_ROOT) {
        struct profile_node node = profile->nodes[root];
        return profile_child(profile, route_mapper_root(mapper, profile, node.parent, labels),
                             node.frame);
    }
    struct frame_identity route = {
        .kind = FRAME_GROUP, .name = route_mapper_name(mapper, labels), .module = ""};
    return profile_child(profile, PROFILE_ROOT, profile_frame(profile, route));
}
