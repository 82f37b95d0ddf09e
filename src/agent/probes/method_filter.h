/* Decides which methods a client's name patterns select. */
#ifndef CORSCOPE_AGENT_PROBES_METHOD_FILTER_H
#define CORSCOPE_AGENT_PROBES_METHOD_FILTER_H

#include "agent/probes/refusals.h"
#include "shared/format/agent_protocol.h"
#include "shared/naming/method_pattern.h"

#include <stdatomic.h>

struct method_filter {
    struct refusals *refusals;
    struct buffer text;
    size_t rule_count;
    struct filter_rule {
        bool excludes;
        atomic_bool has_matched;
        const char *text;
        struct method_pattern pattern;
    } rules[MAX_CALL_PATTERNS];
};

/*
 * Fills in a zeroed filter, which the caller frees also after a failure. Each of the `patterns`
 * ends in a NUL, and one that starts with `!` excludes methods.
 */
bool method_filter_parse(struct method_filter *filter, struct span patterns,
                         struct refusals *refusals);
void method_filter_free(struct method_filter *filter);

/*
 * Returns whether the method is selected, and puts its name in `name`. Selecting an async method or
 * an iterator also selects the MoveNext of its state machine, but no other method of that type. A
 * match that cannot be probed goes to the refusals instead. Any thread that may block can call it.
 */
bool method_filter_selects(struct method_filter *filter, const struct module *module,
                           mdMethodDef method, struct buffer *name);

/*
 * Writes a note, with similar names, for each pattern that matches no loaded method. If a module
 * that loads later could match, the note ends in `suffix` and the result is true. Agent's thread
 * only.
 */
bool method_filter_note_unmatched(struct method_filter *filter, struct client *client,
                                  const char *suffix);

#endif
