#include "agent/collectors/watch/hits.h"

#include "agent/core/threads.h"
#include "agent/events/event_queue.h"
#include "agent/events/own_stack.h"
#include "agent/probes/rejit.h"
#include "shared/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

/* A hit counts once more for each so many bytes. */
enum {
    BYTES_FOR_A_HIT = 2048,
    EARLY_BYTES_PER_S = 4 << 20,
    EARLY_BYTES_FOR_A_CALL = 128,
    LANES = 16
};

struct queued_hit {
    struct call call;
    uint64_t duration;
    uint8_t variables[];
};

static _Atomic int64_t hits_left;
static _Atomic int64_t early_bytes_left;
static struct {
    _Alignas(64) _Atomic uint64_t counts[MISS_KINDS];
} missed[LANES];
static struct buffer records;
static uint64_t last_top_up;
static uint64_t last_note;

bool hits_have_room(void)
{
    return atomic_load_explicit(&hits_left, memory_order_relaxed) > 0;
}

bool hits_may_read_early(void)
{
    return atomic_load_explicit(&early_bytes_left, memory_order_relaxed) > 0;
}

void hits_have_read_early(size_t size)
{
    early_bytes_left -= (int64_t)(EARLY_BYTES_FOR_A_CALL + size);
}

void hits_miss(enum miss miss)
{
    missed[hash_u64((uintptr_t)__builtin_frame_address(0) >> 18) % LANES].counts[miss]++;
}

static void write_hit(const void *content)
{
    const struct queued_hit *hit = content;
    size_t record = record_begin(&records, RECORD_HIT);
    buffer_add_uleb(&records, hit->call.start);
    buffer_add_uleb(&records, hit->duration);
    buffer_add_uleb(&records, (uint64_t)hit->call.thread);
    buffer_add_uleb(&records, threads_define_tid(hit->call.thread));
    buffer_add_uleb(&records, own_stack_node(hit->call.stack));
    buffer_add_uleb(&records, hit->call.flags);
    buffer_add_block(&records, buffer_span(&hit->call.origin->name));
    buffer_add_block(&records, buffer_span(&hit->call.origin->file));
    buffer_add_uleb(&records, hit->call.origin->line);
    buffer_add(&records, hit->variables, hit->call.variables.size);
    record_end(&records, record);
}

void hits_send(const struct call *call, uint64_t duration)
{
    size_t size = call->variables.size;
    hits_left -= (int64_t)(1 + size / BYTES_FOR_A_HIT);
    bool whole =
        !call->variables.failed &&
        sizeof(struct event_queue_entry) + sizeof(struct queued_hit) + size <= RING_MAX_ENTRY;
    struct queued_hit *hit = whole ? event_queue_reserve(write_hit, sizeof(*hit) + size, 0) : NULL;
    if (!hit) {
        hits_miss(whole ? MISSED_RATE : MISSED_UNREADABLE);
        return;
    }
    *hit = (struct queued_hit){*call, duration};
    if (size)
        memcpy(hit->variables, call->variables.data, size);
    event_queue_commit(hit);
}

static void top_up(_Atomic int64_t *left, uint64_t per_second, int64_t most, uint64_t elapsed)
{
    int64_t more =
        (int64_t)(per_second * (elapsed < 10 * NS_PER_S ? elapsed : 10 * NS_PER_S) / NS_PER_S);
    int64_t room = most - *left;
    *left += more < room ? more : room;
}

static void note_misses(void)
{
    static const char *const reasons[MISS_KINDS] = {
        "they came too fast. Narrow them down with --when or --slower-than, or use --stats",
        "too many async calls were under way. Narrow them down with --when",
        "their values could not be read in time",
    };
    for (int miss = 0; miss < MISS_KINDS; miss++) {
        uint64_t count = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            count += atomic_exchange(&missed[lane].counts[miss], 0);
        char note[200];
        snprintf(note, sizeof(note), "%" PRIu64 " calls were left out: %s.", count, reasons[miss]);
        if (count)
            client_note(probing_client, note);
    }
}

void hits_flush(bool for_the_last_time)
{
    buffer_add_span(&probing_client->out, buffer_span(&records));
    probing_client->out.failed |= records.failed;
    buffer_free(&records);

    uint64_t now = now_ns();
    top_up(&hits_left, HITS_PER_S, HITS_IN_A_BURST, now - last_top_up);
    top_up(&early_bytes_left, EARLY_BYTES_PER_S, EARLY_BYTES_PER_S, now - last_top_up);
    last_top_up = now;
    if (for_the_last_time || now - last_note >= NS_PER_S) {
        last_note = now;
        note_misses();
    }
}

void hits_start(void)
{
    hits_left = HITS_IN_A_BURST;
    early_bytes_left = EARLY_BYTES_PER_S;
    last_top_up = last_note = now_ns();
}

void hits_stop(void)
{
    buffer_free(&records);
    memset(missed, 0, sizeof(missed));
}
