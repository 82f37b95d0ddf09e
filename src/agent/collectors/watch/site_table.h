/* One client's sites. Each method or line that it watches gets one when its module loads. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_TABLE_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_SITE_TABLE_H

#include "agent/collectors/watch/site.h"
#include "agent/probes/method_filter.h"
#include "agent/probes/rejit.h"

enum { MAX_SITES = 1000 };

struct site_table {
    struct site *_Atomic each[MAX_SITES];
    _Atomic uint32_t count;
    atomic_bool found_file; /* a loaded module was built from the source file that was named */
    struct method_filter filter;
    struct refusals refusals;
    struct prober prober;

    /* The rest is private. */
    atomic_bool wants_shared_step;
    struct idmap by_method;
    struct idmap latencies_by_name;
    struct buffer notes;
};

/* All of these are for the agent's thread. This one returns NULL, or why no probe is in. */
const char *site_table_start(struct watcher *watcher, struct client *client);
void site_table_write_notes(struct site_table *table, struct client *client);
void site_table_free(struct site_table *table);

#endif
