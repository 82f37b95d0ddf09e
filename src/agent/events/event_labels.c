#include "agent/events/event_labels.h"

#include "agent/events/symbols.h"
#include "agent/symbols/labels.h"

static client_set informed;

uint32_t event_labels_id(struct event_labels labels)
{
    return labels_intern(symbol_id(labels.route), labels.ids);
}

void event_labels_unsubscribe(client_set set)
{
    informed &= ~set;
}

void event_labels_flush(client_set subscribers)
{
    if (!atomic_exchange(&event_labels_were_cut, false))
        return;
    FOR_EACH_CLIENT (client, subscribers & ~informed)
        record_write_fields(&client->out, RECORD_ASYNC_FACTS,
                            &(struct number_record){ASYNC_SOME_EVENTS_LACK_IDS});
    informed = subscribers;
}
