#include "cli/eventpipe/buffer_estimate.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"

/* A thread's first piece has this size, and each further piece that it holds is one step larger. */
enum { PIECE_STEP = 100 << 10, MAX_PIECE = 1 << 20 };

/*
 * The bytes that .NET 8 stores for an event besides its payload and stack. Later versions store
 * fewer.
 */
enum { EVENT_HEADER = 140 };

/*
 * A thread reserves its piece and then waits for a spin lock, before its event gets a timestamp.
 * With hundreds of threads that wait can take seconds. So we still count a freed piece, at the size
 * of one step, for this long.
 */
#define RESERVING_NS (5 * NS_PER_S)

struct buffer_piece {
    uint64_t writer;
    uint64_t freed_by; /* when its last event reached us */
    size_t size;
    size_t used;
};

static size_t one_step_up(size_t size)
{
    return size + PIECE_STEP < MAX_PIECE ? size + PIECE_STEP : MAX_PIECE;
}

/* Drops the pieces that were freed too long ago to overlap with any future piece. */
static void forget_freed(struct buffer_estimate *estimate, const struct trace_event *event)
{
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(estimate->pieces); i++) {
        struct buffer_piece piece = estimate->pieces[i];
        if (piece.freed_by + (piece.writer == event->writer ? 0 : RESERVING_NS) > event->time)
            estimate->pieces[kept++] = piece;
    }
    arrsetlen(estimate->pieces, kept);
}

/*
 * Moves the piece that will hold the event to the end of the array. To send a thread's events, the
 * runtime takes away its oldest piece. So a thread with only one piece needs another, however much
 * room is left.
 */
static void choose_piece(struct buffer_estimate *estimate, uint64_t writer, size_t event_size)
{
    struct buffer_piece chosen = {.writer = writer, .size = PIECE_STEP};
    size_t count = 0;
    size_t newest = 0;
    for (size_t i = 0; i < arrlenu(estimate->pieces); i++) {
        if (estimate->pieces[i].writer != writer)
            continue;
        chosen.size = one_step_up(chosen.size);
        count++;
        newest = i;
    }
    if (count > 1 && estimate->pieces[newest].used + event_size <= estimate->pieces[newest].size) {
        chosen = estimate->pieces[newest];
        arrdel(estimate->pieces, newest);
    }
    arrput(estimate->pieces, chosen);
}

static bool is_nearly_full(const struct buffer_estimate *estimate, uint64_t time)
{
    uint64_t held = 0;
    size_t largest = 0;
    for (size_t i = 0; i < arrlenu(estimate->pieces); i++) {
        const struct buffer_piece *piece = &estimate->pieces[i];
        size_t size = piece->freed_by > time ? piece->size : PIECE_STEP;
        held += size;
        largest = size > largest ? size : largest;
    }
    /* The trace does not show a refused request for a piece, so allow for the largest one. */
    return held + one_step_up(largest) > estimate->capacity / 10 * 9;
}

void buffer_estimate_add(struct buffer_estimate *estimate, const struct trace_event *event,
                         uint64_t arrival)
{
    if (estimate->was_full)
        return;
    size_t size = EVENT_HEADER + event->stack_size + event->payload.size;
    /* The runtime sends each thread's events in a run, and marks the first as sorted. */
    bool needs_piece = event->is_sorted || !arrlenu(estimate->pieces) ||
                       arrlast(estimate->pieces).used + size > arrlast(estimate->pieces).size;
    if (needs_piece) {
        forget_freed(estimate, event);
        choose_piece(estimate, event->writer, size);
    }
    arrlast(estimate->pieces).used += size;
    arrlast(estimate->pieces).freed_by = arrival;
    estimate->was_full = needs_piece && is_nearly_full(estimate, event->time);
}

void buffer_estimate_free(struct buffer_estimate *estimate)
{
    arrfree(estimate->pieces);
}
