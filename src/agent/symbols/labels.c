#include "agent/symbols/labels.h"

#include "agent/core/channel.h"
#include "agent/symbols/definitions.h"
#include "shared/base/idmap.h"

/* Most sets with a trace id are used for a moment only, so we need not remember many. */
enum { MAX_REMEMBERED = 4096 };

static struct idmap routes;
static struct idmap sets;
static uint32_t last_set;

void labels_forget(void)
{
    idmap_free(&routes);
    idmap_free(&sets);
}

static void remember(struct idmap *map, uint64_t key, uint32_t id)
{
    if (map->count >= MAX_REMEMBERED)
        idmap_free(map);
    idmap_put(map, key, id);
}

uint32_t labels_intern(uint32_t route, struct trace_ids ids)
{
    if (!route && !trace_ids_are_set(ids))
        return 0;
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

static uint32_t intern_route(const WCHAR *units, size_t length)
{
    uint64_t key = hash_bytes(0, units, length * sizeof(*units)) | 1;
    uint32_t id = (uint32_t)idmap_get(&routes, key);
    if (!id) {
        struct buffer text = {0};
        buffer_add_utf16(&text, units, length);
        id = definitions_write_name(0, buffer_span(&text));
        buffer_free(&text);
        remember(&routes, key, id);
    }
    return id;
}

uint32_t labels_intern_request(const struct request_labels *labels)
{
    uint32_t route = labels->route_length ? intern_route(labels->route, labels->route_length) : 0;
    return labels_intern(route, labels->ids);
}

void labels_clear(void)
{
    labels_forget();
    last_set = 0;
}
