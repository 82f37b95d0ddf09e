/* Which methods the user's patterns choose. Any thread may ask, where it may block. */
#ifndef CORSCOPE_AGENT_PROBES_METHOD_FILTER_H
#define CORSCOPE_AGENT_PROBES_METHOD_FILTER_H

#include "agent/core/modules.h"

/* `patterns` each end in a NUL, and one that starts with `!` excludes. */
bool method_filter_start(struct span patterns);
void method_filter_stop(void);

/*
 * Puts the method's name in `name`. A state machine's step is chosen along with its method, and
 * nothing else of that type is. One that no probe may enter is refused instead.
 */
bool method_filter_has(const struct module *module, mdMethodDef method, struct buffer *name);

/*
 * Agent's thread only. Notes each pattern that names no loaded method, with near names. Returns
 * whether a module that loads later may have it, and then adds the sequel.
 */
bool method_filter_note_unmatched(const char *sequel);

#endif
