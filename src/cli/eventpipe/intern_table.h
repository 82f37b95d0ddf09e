/*
 * Interns event types, stacks and thread names. A trace defines the same ones again and again under
 * new ids. With one copy of each, our memory use depends on how many are distinct, and not on the
 * trace's length.
 */
#ifndef CORSCOPE_CLI_EVENTPIPE_INTERN_TABLE_H
#define CORSCOPE_CLI_EVENTPIPE_INTERN_TABLE_H

#include "cli/eventpipe/event.h"
#include "shared/base/idmap.h"

/* All zeros is an empty one. */
struct intern_table {
    struct idmap types;
    struct idmap stacks;
    struct idmap names;
    struct idmap providers;
};

struct trace_format {
    unsigned version;
    uint8_t pointer_size;
};

/* `row` is a row of metadata without its id. Returns NULL if it is malformed. */
const struct event_type *intern_table_type(struct intern_table *interned,
                                           struct trace_format format, struct span row);

/* Returns NULL for an empty stack. */
const struct event_stack *intern_table_stack(struct intern_table *interned,
                                             struct trace_format format, struct span addresses);

const char *intern_table_name(struct intern_table *interned, struct span name);

void intern_table_free(struct intern_table *interned);

#endif
