#include "agent/symbols/labels.h"

#include "agent/core/channel.h"
#include "agent/symbols/definitions.h"
#include "shared/base/idmap.h"

/* Most sets with a trace id are used for a moment only, so we need not remember many. */
enum { MAX_REMEMBERED = 4096, MAX_PENDING = 1024 };

static struct idmap routes;
static struct idmap sets;
static uint32_t last_set;

/* Each request whose route we may yet learn has a name of its own, whose text we can replace. */
static struct pending_route {
    uint64_t span;
    uint32_t name;
    bool is_not_routed; /* what its name says meanwhile, rather than that the route is unknown */
} pending[MAX_PENDING];
static size_t pending_count;

void labels_forget(void)
{
    idmap_free(&routes);
    idmap_free(&sets);
    pending_count = 0;
}

static void remember(struct idmap *map, uint64_t key, uint32_t id)
{
    if (map->count >= MAX_REMEMBERED)
        idmap_free(map);
    idmap_put(map, key, id);
}

static uint32_t write_route(uint32_t name, const struct route_text *route)
{
    struct buffer text = {0};
    buffer_add_utf16(&text, route->units, route->length);
    name = definitions_write_name(name, route->length ? buffer_span(&text)
                                                      : span_of_string(ROUTE_UNKNOWN));
    buffer_free(&text);
    return name;
}

static uint32_t intern_route(const struct route_text *route)
{
    uint64_t key = hash_bytes(0, route->units, route->length * sizeof(*route->units)) | 1;
    uint32_t id = (uint32_t)idmap_get(&routes, key);
    if (!id) {
        id = write_route(0, route);
        remember(&routes, key, id);
    }
    return id;
}

/* `meanwhile` is the route until we know better. */
static uint32_t intern_pending(struct trace_ids ids, const struct route_text *meanwhile)
{
    uint64_t span = trace_ids_request_span(ids);
    const struct route_text *known = span ? known_routes_find(span) : meanwhile;
    if (known)
        return intern_route(known);
    bool is_not_routed = meanwhile->length;
    for (size_t i = pending_count; i > 0; i--) {
        if (pending[i - 1].span == span && pending[i - 1].is_not_routed == is_not_routed)
            return pending[i - 1].name;
    }
    if (pending_count == MAX_PENDING) {
        pending_count = MAX_PENDING / 2;
        memcpy(pending, pending + pending_count, pending_count * sizeof(*pending));
    }
    pending[pending_count] = (struct pending_route){span, write_route(0, meanwhile), is_not_routed};
    return pending[pending_count++].name;
}

void labels_update_routes(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < pending_count; i++) {
        const struct route_text *known = known_routes_find(pending[i].span);
        if (known)
            write_route(pending[i].name, known);
        else
            pending[kept++] = pending[i];
    }
    pending_count = kept;
}

uint32_t labels_intern(uint32_t route, struct trace_ids ids)
{
    if (!route && !trace_ids_are_set(ids))
        return 0;
    if (!route)
        route = intern_pending(ids, &(struct route_text){0});
    uint64_t key = hash_bytes(hash_u64(route), &ids, sizeof(ids)) | 1;
    uint32_t id = (uint32_t)idmap_get(&sets, key);
    if (!id) {
        id = ++last_set;
        remember(&sets, key, id);
        record_write_fields(&channel_definitions, RECORD_LABEL_SET,
                            &(struct recorded_labels){id, route, ids});
    }
    return id;
}

uint32_t labels_intern_request(const struct request_labels *labels)
{
    uint32_t route = labels->lacks_endpoint ? intern_pending(labels->ids, &labels->route)
                     : labels->route.length ? intern_route(&labels->route)
                                            : 0;
    return labels_intern(route, labels->ids);
}

uint32_t labels_intern_route(const struct request_labels *labels)
{
    bool has_any = labels->route.length || trace_ids_are_set(labels->ids);
    return has_any ? labels_intern(intern_route(&labels->route), (struct trace_ids){0}) : 0;
}

void labels_clear(void)
{
    labels_forget();
    last_set = 0;
}
