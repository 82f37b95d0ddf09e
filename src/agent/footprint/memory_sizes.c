#include "agent/footprint/memory_sizes.h"

#include "agent/footprint/gc_regions.h"
#include "agent/footprint/malloc_state.h"
#include "shared/base/clock.h"
#include "shared/platform/os_process.h"

/* A reading is followed by a pause of at least this many times its cost. */
enum { PAUSE_PER_COST = 2000 };

#define INTERVAL_NS NS_PER_S
#define LONGEST_INTERVAL_NS (30 * NS_PER_S)

static uint64_t next_time;

static void write_sizes(client_set set, uint64_t gc_committed)
{
    struct resident_size resident = os_process_resident_size();
    struct recorded_memory_size sizes = {now_ns(), resident.all, resident.anonymous, gc_committed,
                                         malloc_held_bytes()};
    FOR_EACH_CLIENT (client, set)
        record_write_fields(&client->out, RECORD_MEMORY_SIZES, &sizes);
}

void memory_sizes_write(client_set set)
{
    write_sizes(set, gc_regions_list(NULL).committed);
}

void memory_sizes_write_if_due(client_set set)
{
    uint64_t now = now_ns();
    if (!set || now < next_time)
        return;
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct gc_totals gc = gc_regions_list(NULL);
    /* During a collection we try again at the next flush, unless that keeps happening. */
    if (!gc.heaps && gc_regions_are_known() && now < next_time + INTERVAL_NS)
        return;
    write_sizes(set, gc.committed);
    uint64_t pause = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * PAUSE_PER_COST;
    pause = pause < LONGEST_INTERVAL_NS ? pause : LONGEST_INTERVAL_NS;
    next_time = now + (pause > INTERVAL_NS ? pause : INTERVAL_NS);
}
