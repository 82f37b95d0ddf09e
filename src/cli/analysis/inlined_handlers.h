/*
 * Finds where a frame `Handler.{invoker}` runs a handler that the JIT has inlined into it. The
 * runtime keeps no record of that for a dynamic method, so we go by the stacks. An invoker does
 * three things: it builds the arguments, calls the handler, and writes the result. So if the
 * handler has no frame of its own, the code that does neither of the other two is the handler's.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_INLINED_HANDLERS_H
#define CORSCOPE_CLI_ANALYSIS_INLINED_HANDLERS_H

#include "cli/recording/recording.h"
#include "shared/base/idmap.h"

struct inlined_handlers {
    struct idmap names;     /* from an invoker's code to its handler's name, if that is inlined */
    struct idmap own_calls; /* the addresses at which an invoker calls something for itself */
};

void inlined_handlers_find(struct inlined_handlers *found, const struct recorded_process *process);
void inlined_handlers_free(struct inlined_handlers *found);

/* Returns the name of the handler whose inlined code is at the node's address, or NULL. */
const char *inlined_handler_at(const struct inlined_handlers *found, struct recorded_node node);

#endif
