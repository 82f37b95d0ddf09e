/* The names and fields of events that traces do not describe: chiefly the runtime's own. */
#ifndef CORSCOPE_CLI_EVENTPIPE_LAYOUTS_H
#define CORSCOPE_CLI_EVENTPIPE_LAYOUTS_H

#include "cli/eventpipe/event.h"
#include "shared/format/runtime_layouts.h"

/* Returns NULL if we have no layout for the type, so that the trace's own description applies. */
const struct event_layout *layout_of(const struct event_type *type);

/* Gives the layout's name and fields to a type that has no fields. */
void layout_apply(const struct event_layout *layout, struct event_type *type);

#endif
