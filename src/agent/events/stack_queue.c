#include "agent/events/stack_queue.h"

#include "agent/async/async_context.h"
#include "agent/core/channel.h"
#include "agent/core/session_state.h"
#include "agent/events/event_queue.h"
#include "agent/symbols/stacks.h"
#include "agent/unwind/code_map.h"
#include "shared/base/clock.h"

/*
 * Packed frames take little room but as long to define, so we limit their number too. We count a
 * short stack as a longer one, so that fewer stacks can be queued than one generation of the id
 * cache holds.
 */
enum { MAX_WAITING_FRAMES = 8 << 20, LEAST_FRAMES_COUNTED = 128 };
_Static_assert(MAX_WAITING_FRAMES / LEAST_FRAMES_COUNTED < ID_CACHE_GENERATION_SIZE,
               "a key must not be dropped while a use of it is waiting");

/* While we drain a long queue we send the new nodes now and then, so that they do not pile up. */
enum { FRAMES_BETWEEN_SENDS = 1 << 18 };

#define NOTE_INTERVAL_NS (10 * NS_PER_S)

struct queued_stack {
    uint64_t key;
    uint64_t time;
    struct stack_history *history;
    uint32_t depth;
    uint8_t packed[];
};

struct id_cache stack_nodes;

static _Atomic uint64_t waiting_frames;
static atomic_bool was_full;
static uint64_t unsent_frames;
static uint64_t next_note;

static uint32_t counted_frames(uint32_t depth)
{
    return depth > LEAST_FRAMES_COUNTED ? depth : LEAST_FRAMES_COUNTED;
}

static void define_stack(const void *content)
{
    const struct queued_stack *queued = content;
    const struct frame *frames = stack_unpack(queued->history, queued->packed, queued->depth);
    /* A hook in native code may not look methods up, and needs this for its later stacks. */
    if (async_is_ready)
        frame_roles_learn(frames, queued->depth);
    id_cache_put(&stack_nodes, queued->key,
                 stacks_intern_at_event(frames, queued->depth, queued->time));
    waiting_frames -= counted_frames(queued->depth);
    unsent_frames += queued->depth;
    if (unsent_frames >= FRAMES_BETWEEN_SENDS) {
        unsent_frames = 0;
        channel_send();
        session_hold_exit();
    }
}

uint64_t stack_key_of(const struct frame *frames, uint32_t depth)
{
    uint64_t key = 0;
    for (uint32_t i = 0; i < depth; i++) {
        /*
         * New code can reuse the address and the entry of unloaded code, so we hash its load time.
         */
        const struct code *code = frames[i].code;
        uint64_t load_time = code_is_managed(code) ? ((struct managed_code *)code)->load_time : 0;
        key = hash_u64(key ^ ((uintptr_t)code + load_time * 3 + (frames[i].offset << 32)));
        key += frames[i].offset >> 32;
    }
    return key | 1ULL << 63;
}

bool stack_queue_put(struct stack_sender *sender, uint64_t key, const struct frame *frames,
                     uint32_t depth, enum stack_room room)
{
    if (id_cache_has(&stack_nodes, key))
        return true;
    struct queued_stack *queued = NULL;
    size_t size = 0;
    if (room == ROOM_RESERVED || waiting_frames < MAX_WAITING_FRAMES) {
        size = stack_pack(&sender->sent, frames, depth, sender->packed);
        queued = event_queue_reserve(define_stack, offsetof(struct queued_stack, packed) + size,
                                     room == ROOM_RESERVED ? EVENT_QUEUE_SIZE / 8
                                                           : EVENT_QUEUE_SIZE / 4);
    }
    if (!queued) {
        if (size)
            stack_history_forget(&sender->sent);
        was_full = true;
        return false;
    }
    waiting_frames += counted_frames(depth);
    queued->key = key;
    queued->time = now_ns();
    queued->history = &sender->received;
    queued->depth = depth;
    memcpy(queued->packed, sender->packed, size);
    event_queue_commit(queued);
    id_cache_announce(&stack_nodes, key);
    return true;
}

bool stack_queue_start(void)
{
    waiting_frames = 0;
    was_full = false;
    unsent_frames = next_note = 0;
    return id_cache_start(&stack_nodes);
}

void stack_queue_stop(void)
{
    id_cache_stop(&stack_nodes);
}

void stack_queue_flush(client_set subscribers)
{
    unsent_frames = 0;
    if (!was_full || now_ns() < next_note)
        return;
    was_full = false;
    next_note = now_ns() + NOTE_INTERVAL_NS;
    FOR_EACH_CLIENT (client, subscribers)
        client_note(
            client,
            "New stacks came faster than they could be written, and reached the limit on "
            "those that may wait: 12 MB, which is up to 60,000 stacks, or 8 million frames. "
            "Events past it have their method, under [truncated], but not all its callers.");
}
