#include "agent/collectors/watch/hits.h"

#include "agent/core/threads.h"
#include "agent/events/event_queue.h"
#include "agent/events/own_stack.h"
#include "shared/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

/* Against the rate limit, a hit counts once more for each BYTES_FOR_A_HIT of its values. */
enum { BYTES_FOR_A_HIT = 2048, EARLY_BYTES_PER_S = 4 << 20, EARLY_BYTES_FOR_A_CALL = 128 };

struct queued_hit {
    struct hits *hits;
    uint32_t watcher_id;
    struct call call;
    uint64_t duration;
    uint8_t variables[];
};

bool hits_have_room(const struct hits *hits)
{
    return atomic_load_explicit(&hits->left, memory_order_relaxed) > 0;
}

bool hits_may_read_early(const struct hits *hits)
{
    return atomic_load_explicit(&hits->early_bytes_left, memory_order_relaxed) > 0;
}

void hits_have_read_early(struct hits *hits, size_t size)
{
    hits->early_bytes_left -= (int64_t)(EARLY_BYTES_FOR_A_CALL + size);
}

void hits_miss(struct hits *hits, enum miss miss)
{
    hits->missed[hash_u64((uintptr_t)__builtin_frame_address(0) >> 18) % MISS_LANES].counts[miss]++;
}

static void write_hit(const void *content)
{
    const struct queued_hit *hit = content;
    /* The client may have left, and its sites been freed, while this hit was in the queue. */
    if (hit->watcher_id != hit->hits->watcher_id)
        return;
    const struct hit_record record = {
        .time = hit->call.start,
        .duration = hit->duration,
        .tid = (uint32_t)hit->call.thread,
        .thread = threads_define_tid(hit->call.thread),
        .node = own_stack_node(hit->call.stack),
        .flags = hit->call.flags,
        .line = hit->call.origin->line,
        .method = buffer_span(&hit->call.origin->name),
        .file = buffer_span(&hit->call.origin->file),
        .variables = {hit->variables, hit->call.variables.size},
    };
    record_write_fields(&hit->hits->records, RECORD_HIT, &record);
}

void hits_send(struct hits *hits, const struct call *call, uint64_t duration)
{
    size_t size = call->variables.size;
    hits->left -= (int64_t)(1 + size / BYTES_FOR_A_HIT);
    bool whole =
        !call->variables.failed &&
        sizeof(struct event_queue_entry) + sizeof(struct queued_hit) + size <= RING_MAX_ENTRY;
    struct queued_hit *hit = whole ? event_queue_reserve(write_hit, sizeof(*hit) + size, 0) : NULL;
    if (!hit) {
        hits_miss(hits, whole ? MISSED_RATE : MISSED_UNREADABLE);
        return;
    }
    *hit = (struct queued_hit){hits, hits->watcher_id, *call, duration};
    if (size)
        memcpy(hit->variables, call->variables.data, size);
    event_queue_commit(hit);
}

static void refill(_Atomic int64_t *left, uint64_t per_second, int64_t most, uint64_t elapsed)
{
    int64_t more =
        (int64_t)(per_second * (elapsed < 10 * NS_PER_S ? elapsed : 10 * NS_PER_S) / NS_PER_S);
    int64_t room = most - *left;
    *left += more < room ? more : room;
}

static void note_misses(struct hits *hits, struct client *client)
{
    static const char *const reasons[MISS_KINDS] = {
        "they came too fast. Narrow them down with --when or --slower-than, or use --stats",
        "too many async calls were under way. Narrow them down with --when",
        "their values could not be read in time",
    };
    for (int miss = 0; miss < MISS_KINDS; miss++) {
        uint64_t count = 0;
        for (size_t lane = 0; lane < MISS_LANES; lane++)
            count += atomic_exchange(&hits->missed[lane].counts[miss], 0);
        char note[200];
        snprintf(note, sizeof(note), "%" PRIu64 " calls were left out: %s.", count, reasons[miss]);
        if (count)
            client_note(client, note);
    }
}

void hits_flush(struct hits *hits, struct client *client, bool is_last_call)
{
    buffer_add_span(&client->out, buffer_span(&hits->records));
    client->out.failed |= hits->records.failed;
    buffer_free(&hits->records);

    uint64_t now = now_ns();
    refill(&hits->left, HITS_PER_S, HITS_IN_A_BURST, now - hits->last_refill);
    refill(&hits->early_bytes_left, EARLY_BYTES_PER_S, EARLY_BYTES_PER_S, now - hits->last_refill);
    hits->last_refill = now;
    if (is_last_call || now - hits->last_note >= NS_PER_S) {
        hits->last_note = now;
        note_misses(hits, client);
    }
}

void hits_start(struct hits *hits, uint32_t watcher_id)
{
    hits->watcher_id = watcher_id;
    hits->left = HITS_IN_A_BURST;
    hits->early_bytes_left = EARLY_BYTES_PER_S;
    hits->last_refill = hits->last_note = now_ns();
}

void hits_free(struct hits *hits)
{
    hits->watcher_id = 0;
    buffer_free(&hits->records);
}
