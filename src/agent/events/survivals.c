#include "agent/events/survivals.h"

#include "agent/core/threads.h"
#include "agent/events/own_stack.h"
#include "agent/events/symbols.h"

struct alloc_site alloc_site_of(const struct aggregate_key *key)
{
    struct alloc_site place = {.thread = threads_define_tid(key->thread)};
    place.node = own_stack_node(key->stack);
    place.type = symbol_id(key->subject);
    place.labels = event_labels_id((struct event_labels){.route = key->labels.route});
    return place;
}

void alloc_site_hold(struct alloc_site site, struct definition_table *definitions)
{
    definition_table_hold(definitions, DEFINITION_THREAD, site.thread);
    definition_table_hold(definitions, DEFINITION_NODE, site.node);
    definition_table_hold(definitions, DEFINITION_NAME, site.type);
    definition_table_hold(definitions, DEFINITION_LABEL_SET, site.labels);
}

void survivals_write(client_set set, struct alloc_site place, const struct fate *fate)
{
    struct event_aggregate aggregate = {
        .key = {.kind = fate->kind, .detail = fate->samples},
        .time = fate->time,
        .count = fate->objects,
        .amount = fate->bytes,
        .largest = fate->time > fate->birth ? fate->time - fate->birth : 0,
    };
    aggregate_encode_with(set, &aggregate,
                          (struct aggregate_ids){.thread = place.thread,
                                                 .node = place.node,
                                                 .subject = place.type,
                                                 .labels = place.labels});
}
