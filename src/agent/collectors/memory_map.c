/* Tells `memory` which addresses the GC and malloc use. The CLI finds out what is resident. */
#include "agent/collectors/collector.h"
#include "agent/footprint/gc_info.h"
#include "agent/footprint/gc_regions.h"
#include "agent/footprint/malloc_state.h"
#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

#define LONGEST_COLLECTION_NS (3 * NS_PER_S)
#define MALLOC_TIME_NS (500 * NS_PER_MS)

enum { RETRY_US = 1000 };

static uint64_t list_gc_regions(struct client *client, struct buffer *ranges)
{
    if (!gc_regions_are_known()) {
        client_note(client, "corscope can find the GC heap only on .NET 8 and later, so it is "
                            "part of the other memory here.");
        return 0;
    }
    for (uint64_t deadline = now_ns() + LONGEST_COLLECTION_NS; now_ns() < deadline;
         os_thread_sleep_us(RETRY_US)) {
        uint64_t heaps = gc_regions_list(ranges).heaps;
        if (heaps)
            return heaps;
    }
    client_note(client, "The GC was collecting for 3 s on end, so its heap is part of the other "
                        "memory here. Try again.");
    return 0;
}

static uint64_t poll(struct client *client)
{
    struct buffer ranges = {0};
    struct gc_info info = gc_info_read();
    struct recorded_memory_facts facts = {.gc_heaps = list_gc_regions(client, &ranges),
                                          .gc_budget = info.available,
                                          .gc_holes = info.holes};
    malloc_list_ranges(&ranges, &facts, MALLOC_TIME_NS);
    if (ranges.failed) {
        client_note(client, "The process is out of memory.");
    } else {
        record_write_list(&client->out, RECORD_MEMORY_RANGES, NULL, ranges.data,
                          ranges.size / sizeof(struct recorded_memory_range));
        record_write_fields(&client->out, RECORD_MEMORY_FACTS, &facts);
    }
    buffer_free(&ranges);
    return COLLECTOR_DONE;
}

const struct collector memory_map_collector = {.poll = poll};
