#include "agent/requests/request_reading.h"

#include "agent/async/request_key.h"
#include "agent/core/heap_gate.h"
#include "agent/requests/found_roots.h"
#include "agent/requests/heap_search.h"
#include "agent/requests/request_fields.h"
#include "agent/requests/task_links.h"
#include "shared/platform/os_thread.h"

/* For objects that a handle keeps alive. */
static struct heap_reader direct;

/* Most collections take less than this waits. */
static bool enter_gate(uint64_t *gate_state)
{
    enum { ATTEMPTS = 50, PAUSE_US = 200 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!task_links_are_current(heap_gate.state))
            task_links_refresh(false);
        if (heap_gate_enter(gate_state)) {
            heap_reader_renew(&direct, *gate_state);
            return true;
        }
        os_thread_sleep_us(PAUSE_US);
    }
    return false;
}

static void note_labels(struct heap_reader *reader, ObjectID request, struct request_notes *notes)
{
    if (notes->route && trace_ids_are_set(notes->ids))
        return;
    uint32_t route = request_route(reader, request, false);
    struct trace_ids ids = request_ids(reader, request);
    /* The connection may have gone on to its next request meanwhile. */
    if (request_key_of(reader, request) != notes->key || !request_is_open(reader, request))
        return;
    notes->route = notes->route ? notes->route : route;
    notes->ids = ids;
}

static void note_anchor(const struct open_request *request, struct request_notes *notes)
{
    ObjectID anchor = open_request_object(&direct, request, request->anchor);
    notes->route = notes->route ? notes->route : request->route;
    if (anchor && !(request->flags & OPEN_IS_ACTIVITY))
        note_labels(&direct, anchor, notes);
    else if (anchor && !trace_ids_are_set(notes->ids))
        activity_read_ids(&direct, anchor, anchor, &notes->ids);
}

static enum reading read_in_gate(const struct open_request *request, struct request_notes *notes,
                                 const struct await_walk **walk)
{
    struct heap_reader *reader = &direct;
    note_anchor(request, notes);
    ObjectID root = open_request_object(reader, request, request->root);
    if (!request->root && !(request->flags & OPEN_IS_PROBED)) {
        reader = heap_search_enter();
        root = reader ? found_root_of(reader, request) : 0;
    }
    if (root) {
        *walk = await_walk_from(reader, root, task_links_are_current(heap_gate.state));
        note_labels(reader, (*walk)->request, notes);
    }
    heap_search_leave();
    return !open_requests_find(request->key) ? READ_NOTHING : root ? READ_WALK : READ_NO_ROOT;
}

enum reading request_read(const struct open_request *request, struct request_notes *notes,
                          const struct await_walk **walk)
{
    enum reading reading = READ_NOTHING;
    uint64_t gate_state;
    for (bool again = true; again && enter_gate(&gate_state);) {
        reading = read_in_gate(request, notes, walk);
        heap_gate_leave();
        again = reading == READ_WALK && await_walk_learn_roles();
    }
    return reading;
}

void request_read_labels(const struct open_request *request, struct request_notes *notes)
{
    const struct await_walk *walk;
    request_read(request, notes, &walk);
}

enum reading found_task_read(ObjectID task, const struct await_walk **walk)
{
    uint64_t gate_state;
    if (!enter_gate(&gate_state))
        return READ_NOTHING;
    struct heap_reader *reader = heap_search_enter();
    enum reading reading = !reader                                ? READ_NOTHING
                           : heap_search_is_pending(reader, task) ? READ_WALK
                                                                  : READ_NO_ROOT;
    if (reading == READ_WALK)
        *walk = await_walk_from(reader, task, task_links_are_current(gate_state));
    heap_search_leave();
    heap_gate_leave();
    return reading;
}

void request_adopt(ObjectID request, uint64_t key)
{
    uint64_t gate_state;
    if (!request || open_requests_find(key) || !enter_gate(&gate_state))
        return;
    struct heap_reader *reader = heap_search_enter();
    if (reader)
        found_roots_adopt(reader, request, key);
    heap_search_leave();
    heap_gate_leave();
}
