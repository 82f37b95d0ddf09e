/*
 * The routes of recent requests, by the span id of each request's activity. Work that nothing
 * awaits has that activity, but no chain of callers that leads to its request. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_KNOWN_ROUTES_H
#define CORSCOPE_AGENT_ASYNC_KNOWN_ROUTES_H

#include "agent/core/clr.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { MAX_ROUTE_UNITS = 204 };

struct route_text {
    uint32_t length;
    WCHAR units[MAX_ROUTE_UNITS];
};

enum { MAX_KNOWN_ROUTES = 4096, MAX_KNOWN_REQUESTS = 16384 };

/* A request's entry has most of its span's hash, and then its route's position from 1. */
struct known_routes {
    _Atomic uint64_t recent[MAX_KNOWN_REQUESTS];
    /* Work can outlive its request for long, so an entry that has been asked for moves here. */
    _Atomic uint64_t in_use[MAX_KNOWN_REQUESTS / 4];
    struct known_route {
        _Atomic uint64_t hash;
        atomic_bool is_written;
        struct route_text text;
    } routes[MAX_KNOWN_ROUTES];
};

extern struct known_routes *known_routes;

/* Returns the route's position from 1, or zero if it is not there and cannot or may not be added.
 */
uint32_t known_routes_position(const struct route_text *text, bool may_add);

/* Returns NULL for position zero, and for a route that another thread is still adding. */
const struct route_text *known_routes_at(uint32_t position);

/* The table is large, so this lets a later known_routes_add() find its place in the cache. */
void known_routes_prefetch(uint64_t span);

/* A newer request may take the place of an older one. */
void known_routes_add(uint64_t span, uint32_t position);

/* Returns NULL if the request is not known. */
const struct route_text *known_routes_find(uint64_t span);

#endif
