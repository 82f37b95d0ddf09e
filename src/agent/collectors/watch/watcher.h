/*
 * The state of one client's `watch`.
 *
 * Probed IL can still be running long after its client has left. Watchers are therefore static, so
 * that a probe can always read `generation`. Anything that a watcher points to may be used only
 * inside IN_SESSION, after the probe has found its own generation there.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_WATCHER_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_WATCHER_H

#include "agent/collectors/watch/condition_eval.h"
#include "agent/collectors/watch/hits.h"
#include "agent/collectors/watch/operations.h"
#include "agent/collectors/watch/site_table.h"

struct watcher {
    struct hits hits;
    _Atomic uint32_t generation; /* equals `id` while its probes are active, and is else zero */
    uint32_t id; /* is never used again, and gives the client's index modulo MAX_CLIENTS */
    struct buffer setting; /* the request points into it */
    struct watch_request request;
    struct condition condition;
    struct condition_fault fault;
    struct site_table sites;
    struct operations operations;

    /* The rest is for the agent's thread. */
    bool has_nothing_to_probe;
    bool has_finished;
    bool has_reported;
    uint32_t sites_reported;
    size_t refusals_reported;
    uint64_t interval_start;
};

extern struct watcher watchers[MAX_CLIENTS]; /* by the client's index */

#endif
