/*
 * A packed stack starts with the number of outer frames that it shares with the previous stack.
 * Each other frame follows, as its index among the recent frames, or as NEW_FRAME and the frame
 * itself.
 */
#include "agent/events/stack_packing.h"

#include "shared/base/idmap.h"

#include <string.h>

/*
 * The table of recent frames is set-associative. With one slot for each hash, two frames of a
 * recursion could keep evicting each other, and each use of them would take 17 bytes.
 */
enum { WAYS = 4, NEW_FRAME = RECENT_FRAMES };

static bool are_equal(struct frame a, struct frame b)
{
    return a.code == b.code && a.offset == b.offset;
}

static size_t first_place_of(struct frame frame)
{
    return hash_u64((uintptr_t)frame.code + (frame.offset << 32)) % (RECENT_FRAMES / WAYS) * WAYS;
}

static uint8_t find_recent(const struct stack_history *history, struct frame frame)
{
    size_t first = first_place_of(frame);
    for (size_t place = first; place < first + WAYS; place++) {
        if (are_equal(history->recent[place], frame))
            return (uint8_t)place;
    }
    return NEW_FRAME;
}

static void add_recent(struct stack_history *history, struct frame frame)
{
    struct frame *places = history->recent + first_place_of(frame);
    memmove(places + 1, places, (WAYS - 1) * sizeof(*places));
    places[0] = frame;
}

size_t stack_pack(struct stack_history *history, const struct frame *frames, uint32_t depth,
                  uint8_t out[MAX_PACKED_STACK])
{
    struct frame *last = history->last + MAX_WALK_FRAMES - depth;
    uint16_t shared = 0;
    while (shared < depth && shared < history->depth &&
           are_equal(frames[depth - 1 - shared], last[depth - 1 - shared]))
        shared++;
    memcpy(out, &shared, sizeof(shared));
    size_t size = sizeof(shared);
    for (uint32_t i = 0; i < depth - shared; i++) {
        uint8_t place = out[size++] = find_recent(history, frames[i]);
        if (place == NEW_FRAME) {
            add_recent(history, frames[i]);
            memcpy(out + size, &frames[i], sizeof(*frames));
            size += sizeof(*frames);
        }
        last[i] = frames[i];
    }
    history->depth = depth;
    return size;
}

void stack_history_forget(struct stack_history *history)
{
    history->depth = 0;
    memset(history->recent, 0, sizeof(history->recent));
}

const struct frame *stack_unpack(struct stack_history *history, const uint8_t *packed,
                                 uint32_t depth)
{
    struct frame *frames = history->last + MAX_WALK_FRAMES - depth;
    uint16_t shared;
    memcpy(&shared, packed, sizeof(shared));
    packed += sizeof(shared);
    for (uint32_t i = 0; i < depth - shared; i++) {
        uint8_t place = *packed++;
        if (place == NEW_FRAME) {
            memcpy(&frames[i], packed, sizeof(*frames));
            packed += sizeof(*frames);
            add_recent(history, frames[i]);
        } else {
            frames[i] = history->recent[place];
        }
    }
    return frames;
}
