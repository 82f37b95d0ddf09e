#include "agent/collectors/memory/survivals.h"

#include "agent/core/threads.h"
#include "agent/events/own_stack.h"
#include "agent/events/symbols.h"

struct birthplace birthplace_of(const struct tally_key *key)
{
    struct birthplace place = {.thread = threads_define_tid(key->thread)};
    place.node = own_stack_node(key->stack);
    place.type = symbol_id(key->subject);
    return place;
}

void survivals_write(struct birthplace place, const struct fate *fate)
{
    struct tally tally = {
        .key = {.kind = fate->kind, .detail = fate->samples},
        .time = fate->time,
        .count = fate->objects,
        .duration = fate->bytes,
        .longest = fate->time > fate->birth ? fate->time - fate->birth : 0,
    };
    tally_encode_with(
        &tally,
        (struct tally_ids){.thread = place.thread, .node = place.node, .subject = place.type});
}
