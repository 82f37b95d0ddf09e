/*
 * Reads chosen fields of a runtime event by their names in runtime_layouts.c. It takes no lock and
 * allocates nothing, so the agent can use it on the thread that raises the event.
 *
 *     struct event_value values[2];
 *     event_read(EVENT_GC_START, "Count Depth", &payload, sizeof(void *), values);
 */
#ifndef CORSCOPE_SHARED_FORMAT_EVENT_FIELDS_H
#define CORSCOPE_SHARED_FORMAT_EVENT_FIELDS_H

#include "shared/base/cursor.h"

/* For a string, `text` points to its UTF-16 units, and `number` is how many there are. */
struct event_value {
    uint64_t number;
    const void *text;
};

/*
 * `names` has spaces between them, and follows the layout's order. Leaves the cursor after the last
 * of those fields. False if the layout has no such fields, or if the payload ends early, as that of
 * an older version of the event does. The values that were not reached are then zero.
 */
bool event_read(uint32_t id, const char *names, struct cursor *payload, uint8_t pointer_size,
                struct event_value *values);

/* For an event that ends in an array of objects, of which there may be millions. */
struct event_elements {
    uint32_t left;
    struct event_steps {
        uint8_t count;
        uint8_t sizes[24]; /* of each field; zero for a string */
        bool is_wanted[24];
    } steps;
};

/* Moves the cursor to the array. `names` are those of an element's fields. False as above. */
bool event_elements_open(struct event_elements *elements, uint32_t id, const char *names,
                         struct cursor *payload, uint8_t pointer_size);

/* False after the last one. */
bool event_elements_next(struct event_elements *elements, struct cursor *payload,
                         struct event_value *values);

#endif
