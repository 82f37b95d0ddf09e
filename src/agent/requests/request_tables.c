#include "agent/requests/request_tables.h"

#include "agent/requests/await_walk.h"
#include "agent/requests/found_roots.h"
#include "agent/requests/gc_pauses.h"
#include "agent/requests/heap_search.h"
#include "agent/requests/keeping.h"
#include "agent/requests/lifetimes.h"
#include "agent/requests/outgoing_calls.h"
#include "agent/requests/request_fields.h"
#include "agent/requests/request_log.h"
#include "agent/requests/request_output.h"
#include "agent/requests/request_rounds.h"
#include "agent/requests/task_links.h"

static bool has_all;

bool request_tables_start(void)
{
    gc_pauses_reset();
    lifetimes_reset();
    request_fields_reset();
    request_log_reset();
    has_all = open_requests_start() && request_queue_start() && outgoing_calls_start() &&
              task_links_start() && heap_search_start() && await_walk_start() && keeping_start();
    return has_all;
}

static void destroy_handle(const void *entry)
{
    const struct task_linked *linked = entry;
    if (linked->event == EVENT_LINKED)
        CLR(DestroyHandle, linked->task);
}

void request_tables_free(void)
{
    has_all = false;
    request_queue_drain(destroy_handle);
    request_queue_stop();
    open_requests_stop();
    outgoing_calls_stop();
    task_links_stop();
    heap_search_stop();
    await_walk_stop();
    keeping_stop();
    found_roots_stop();
    request_notes_clear();
    request_output_clear();
    request_rounds_clear();
}

void request_tables_hold(struct definition_table *definitions)
{
    if (!has_all)
        return;
    request_notes_hold(definitions);
    request_output_hold(definitions);
    outgoing_calls_hold(definitions);
}
