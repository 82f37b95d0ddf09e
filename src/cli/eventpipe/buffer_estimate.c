#include "cli/eventpipe/buffer_estimate.h"

#include "cli/support/memory.h"
#include "shared/base/clock.h"

/* A thread's first piece is one step in size, and each further one that it holds is a step larger.
 */
enum { PIECE_STEP = 100 << 10, MAX_PIECE = 1 << 20 };

/* What .NET 8 keeps of an event beside its payload and stack. Later versions keep less. */
enum { EVENT_HEADER = 140 };

/*
 * A thread reserves its piece and then waits for a spin lock, before the event gets its time. Among
 * hundreds of threads that can take seconds, so a piece counts for one step this long after its
 * end.
 */
#define RESERVING_NS (5 * NS_PER_S)

struct buffer_piece {
    uint64_t writer;
    uint64_t freed_by; /* the arrival of its last event */
    size_t size;
    size_t used;
};

static size_t one_step_up(size_t size)
{
    return size + PIECE_STEP < MAX_PIECE ? size + PIECE_STEP : MAX_PIECE;
}

/* Forgets the pieces that can no longer have been held together with one that is still to come. */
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
 * Puts last the piece that takes the event. To send a thread's events, the runtime takes its oldest
 * piece from it, so a thread with only one needs another however much room that has.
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
    /* A request that was refused is not in the trace, so allow for the largest that is possible. */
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
