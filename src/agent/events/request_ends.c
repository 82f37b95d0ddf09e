#include "agent/events/request_ends.h"

#include "agent/events/event_pipe.h"
#include "agent/events/own_walk.h"

atomic_bool request_ends_are_on;
atomic_uint request_ends_seen;

/* Reading a request's labels makes its route known. */
static void note_route(struct own_walk *walk, void *unused)
{
    (void)unused;
    request_labels_read(&walk->reader, own_walk_served_request(walk), (struct async_locals){0},
                        &walk->context.labels);
}

void request_ends_take_event(uint32_t id)
{
    if (id != EVENT_REQUEST_STOP || !request_ends_are_on)
        return;
    request_ends_seen++;
    own_walk_visit(FRAMES_TO_SERVER, note_route, NULL);
}
