#include "agent/collectors/callback_log.h"

#include "agent/events/event_aggregate.h"
#include "agent/events/per_thread.h"
#include "shared/base/clock.h"

atomic_bool callback_is_wanted[CALLBACK_SLOTS];
_Atomic int64_t callback_allowances[CALLBACK_SLOTS];
void (*callback_log_reader)(const void *entry);

bool callback_log_count(size_t slot, struct logged_callback *entry)
{
    *entry = (struct logged_callback){now_ns(), per_thread_tid(), (uint32_t)slot, {0}};
    aggregate_add(&(struct event_aggregate){
        .key = {.kind = AGGREGATE_CALLBACK, .thread = entry->thread, .detail = entry->slot},
        .time = entry->time,
        .count = 1,
    });
    return callback_allowances[slot] > 0 && callback_allowances[slot]-- > 0;
}

void callback_log_add(const struct logged_callback *entry)
{
    void *room = event_queue_reserve(callback_log_reader, sizeof(*entry), EVENT_QUEUE_SIZE / 2);
    if (room)
        event_queue_commit(memcpy(room, entry, sizeof(*entry)));
}
