#include "agent/requests/hosting_events.h"

#include "agent/async/running_objects.h"
#include "agent/core/heap_gate.h"
#include "agent/core/process.h"
#include "agent/core/session_state.h"
#include "agent/events/event_pipe.h"
#include "agent/events/own_walk.h"
#include "agent/requests/lifetimes.h"
#include "agent/requests/request_queue.h"
#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

/* What ASP.NET Core's two events and our two walks add to a request. */
#define REQUEST_COST_NS (6 * NS_PER_US)

static atomic_bool is_listening;
static atomic_uint requests_seen;
static struct process_clocks last_review;

struct delivery {
    uint32_t id;
    bool is_done;
};

static ObjectHandleID handle_to(ObjectID object)
{
    ObjectHandleID handle;
    return object && SUCCEEDED(CLR(CreateHandle, object, COR_PRF_HANDLE_TYPE_STRONG, &handle))
               ? handle
               : NULL;
}

/* The frame has no task before its first await, as on HTTP/2 and for a new connection. */
static ObjectID task_of_frame(struct own_walk *walk)
{
    const struct resumption *frame = &walk->resumptions.all[0];
    return async_role_is_machine(frame->role) ? running_machine_of(&walk->reader, frame).box : 0;
}

static void deliver(struct own_walk *walk, void *context)
{
    struct delivery *delivery = context;
    ObjectID request = own_walk_served_request(walk);
    delivery->is_done = true;
    if (request && delivery->id == EVENT_REQUEST_START)
        request_begin(&walk->reader, request,
                      (struct open_request){.root = handle_to(task_of_frame(walk)),
                                            .anchor = handle_to(request)});
    else if (request)
        request_end(&walk->reader, request);
}

/*
 * The thread could not return to managed code during a collection anyway, and the collector does
 * not wait for a thread that is raising an event. So waiting here delays nothing.
 */
void hosting_events_take(uint32_t id)
{
    enum { PAUSE_US = 100 };
    struct delivery delivery = {.id = id};
    if (id != EVENT_REQUEST_START && id != EVENT_REQUEST_STOP)
        return;
    if (id == EVENT_REQUEST_STOP)
        requests_seen++;
    while (is_listening && requests_are_on) {
        uint64_t state = heap_gate.state;
        own_walk_visit(FRAMES_TO_SERVER, deliver, &delivery);
        if (delivery.is_done ||
            (heap_gate.state == state && heap_gate_phase_of(state) != GATE_CLOSED))
            return;
        while (heap_gate_phase_of(heap_gate.state) == GATE_CLOSED && is_listening)
            os_thread_sleep_us(PAUSE_US);
    }
}

bool hosting_events_start(bool running)
{
    last_review = process_read_clocks();
    requests_seen = 0;
    is_listening = event_pipe_open_hosting(HOSTING_FOR_REQUESTS, running);
    return is_listening;
}

void hosting_events_stop(void)
{
    is_listening = false;
    if (!session_is_exiting())
        event_pipe_close_hosting(HOSTING_FOR_REQUESTS);
}

bool hosting_events_cost_too_much(void)
{
    enum { PART_OF_ALL_TIME = 100, PART_OF_CPU = 50 };
    if (now_ns() < last_review.time + NS_PER_S / 4)
        return false;
    struct process_clocks before = last_review;
    last_review = process_read_clocks();
    uint64_t cost = atomic_exchange(&requests_seen, 0) * REQUEST_COST_NS;
    return cost > (last_review.time - before.time) / PART_OF_ALL_TIME &&
           cost > (last_review.cpu - before.cpu) / PART_OF_CPU;
}
