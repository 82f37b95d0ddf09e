/* The names and fields of the events that traces do not describe: chiefly the runtime's own. */
#ifndef CORSCOPE_CLI_EVENTPIPE_LAYOUTS_H
#define CORSCOPE_CLI_EVENTPIPE_LAYOUTS_H

#include "cli/eventpipe/event.h"

/*
 * `fields` has TYPE:NAME for each, with a space after it. The types are 1, 2, 4 and 8 for unsigned
 * numbers of that size, i and l for signed ones of 4 and 8, v varint, d double, b bool, p pointer,
 * x handle, g GUID, s string, and t text in UTF-8 after its length. TYPE:NAME[OTHER] is an array
 * whose length is in an earlier field, and {:NAME[OTHER] ... } one of objects.
 */
struct event_layout {
    uint32_t id;
    const char *name;
    const char *fields;
};

/* Each goes up to one without a name. */
extern const struct event_layout runtime_layouts[], rundown_layouts[];

/* The names of a field's values, for format_choice(). NULL if they have none. */
const char *runtime_choices(uint32_t event, const char *field);

/* NULL if it is unknown, or the trace's own description is to be used. */
const struct event_layout *layout_of(const struct event_type *type);

/* Gives a type that has no fields the layout's, and its name. */
void layout_apply(const struct event_layout *layout, struct event_type *type);

#endif
