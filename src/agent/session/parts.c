#include "agent/session/parts.h"

#include "agent/collectors/collectors.h"
#include "agent/core/channel.h"
#include "agent/core/process.h"
#include "agent/events/events.h"
#include "agent/footprint/memory_sizes.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#define MAX_CUT_DELAY_NS NS_PER_S

static struct parts {
    uint64_t length;
    uint64_t end;
    uint64_t cuts_left;
    bool is_ending;
} all_parts[MAX_CLIENTS];

void parts_start(struct client *client)
{
    uint64_t length = settings_number(settings_find(client->settings, "every")) * NS_PER_MS;
    uint64_t count = settings_number(settings_find(client->settings, "parts"));
    all_parts[client->index] =
        (struct parts){length, now_ns() + length, length ? count - 1 : 0, false};
    if (length)
        channel_split(client);
}

static void cut(struct client *client, struct parts *parts)
{
    struct process_clocks clocks = process_read_clocks();
    process_write_progress(client, clocks);
    process_write_end(client, END_OF_PART);
    channel_send();
    process_write_identity(client, clocks);
    memory_sizes_write(client_bit(client));
    collectors_begin_part(client, clocks.time);
    events_flush();
    channel_send();
    parts->cuts_left--;
    parts->end += ((clocks.time - parts->end) / parts->length + 1) * parts->length;
}

void parts_before_flush(client_set set)
{
    FOR_EACH_CLIENT (client, set) {
        struct parts *parts = &all_parts[client->index];
        parts->is_ending = parts->cuts_left && now_ns() >= parts->end;
        if (parts->is_ending)
            collectors_end_part(client);
    }
}

bool parts_after_flush(client_set set)
{
    bool has_cut = false;
    FOR_EACH_CLIENT (client, set) {
        struct parts *parts = &all_parts[client->index];
        if (parts->is_ending &&
            (!collectors_are_midway(client) || now_ns() > parts->end + MAX_CUT_DELAY_NS)) {
            cut(client, parts);
            has_cut = true;
        }
    }
    return has_cut;
}
