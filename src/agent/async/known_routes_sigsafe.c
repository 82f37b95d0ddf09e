#include "agent/async/known_routes.h"

#include "shared/base/cursor.h"
#include "shared/base/idmap.h"
#include "shared/base/inlining.h"

enum { POSITION_MASK = 2 * MAX_KNOWN_ROUTES - 1, MAX_PROBES = 32 };

struct known_routes *known_routes;

RARE_PATH uint32_t known_routes_position(const struct route_text *text, bool may_add)
{
    uint64_t hash = hash_bytes(0, text->units, text->length * sizeof(*text->units)) | 1;
    for (uint64_t probe = 0; probe < MAX_PROBES; probe++) {
        uint32_t index = (hash / 2 + probe) % MAX_KNOWN_ROUTES;
        struct known_route *route = &known_routes->routes[index];
        uint64_t found = route->hash;
        if (!found && !may_add)
            break;
        if (!found && atomic_compare_exchange_strong(&route->hash, &found, hash)) {
            route->text = *text;
            route->is_written = true;
            return index + 1;
        }
        if (found == hash)
            return index + 1;
    }
    return 0;
}

const struct route_text *known_routes_at(uint32_t position)
{
    const struct known_route *route = position ? &known_routes->routes[position - 1] : NULL;
    return route && route->is_written ? &route->text : NULL;
}

static _Atomic uint64_t *recent_entry(uint64_t hash)
{
    return &known_routes->recent[hash % COUNT_OF(known_routes->recent)];
}

void known_routes_prefetch(uint64_t span)
{
    __builtin_prefetch((void *)recent_entry(hash_u64(span)), 1);
}

void known_routes_add(uint64_t span, uint32_t position)
{
    uint64_t hash = hash_u64(span);
    atomic_store_explicit(recent_entry(hash), (hash & ~(uint64_t)POSITION_MASK) | position,
                          memory_order_relaxed);
}

static bool is_entry_of(uint64_t entry, uint64_t hash)
{
    return (entry ^ hash) <= POSITION_MASK && (entry & POSITION_MASK);
}

const struct route_text *known_routes_find(uint64_t span)
{
    uint64_t hash = hash_u64(span);
    _Atomic uint64_t *in_use = &known_routes->in_use[hash % COUNT_OF(known_routes->in_use)];
    uint64_t entry = *in_use;
    if (!is_entry_of(entry, hash)) {
        entry = *recent_entry(hash);
        if (!is_entry_of(entry, hash))
            return NULL;
        *in_use = entry;
    }
    return known_routes_at(entry & POSITION_MASK);
}
