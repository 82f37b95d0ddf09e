#include "agent/requests/request_log.h"

#include "agent/async/async_context.h"
#include "agent/events/events.h"
#include "agent/events/own_stack.h"
#include "agent/requests/allocation_sampling.h"
#include "agent/requests/gc_pauses.h"
#include "agent/requests/keeping.h"
#include "agent/requests/request_fields.h"
#include "agent/requests/request_output.h"
#include "agent/requests/request_queue.h"
#include "agent/requests/request_reading.h"
#include "agent/requests/task_links.h"
#include "agent/sampling/sampler.h"
#include "shared/base/clock.h"
#include "shared/base/decimal_buckets.h"

/* A request that takes longer is written bit by bit, so that a crash does not lose a hang. */
#define LONG_REQUEST_NS NS_PER_S

static struct {
    uint64_t checkpoint;
    uint64_t paused_at_checkpoint;
    bool had_open;
} last;

static uint64_t ended_count;

void request_log_reset(void)
{
    last.checkpoint = now_ns();
    last.paused_at_checkpoint = gc_pauses_until(last.checkpoint);
    last.had_open = false;
}

uint64_t request_log_count_ended(void)
{
    return ended_count;
}

static uint64_t since(uint64_t reading, uint64_t earlier)
{
    return reading > earlier ? reading - earlier : 0;
}

static uint64_t unreported_pause(uint64_t before, uint64_t after)
{
    return since(after, before > last.paused_at_checkpoint ? before : last.paused_at_checkpoint);
}

static void keep(struct request_notes *notes, const struct request_ended *ended, uint32_t flags)
{
    if (ended->flags & ENDED_HAS_IDS)
        notes->ids = ((const struct request_ended_with_ids *)ended)->ids;
    request_output_kept(
        notes, (struct recorded_request){.start = ended->start,
                                         .duration = ended->end - ended->start,
                                         .paused = since(ended->paused_after, ended->paused_before),
                                         .status = ended->status,
                                         .flags = flags});
}

static void take_end(const struct request_ended *ended)
{
    uint64_t duration = ended->end - ended->start;
    ended_count++;
    uint32_t bucket = decimal_bucket_holding(duration);
    uint32_t flags = ended->flags & ~(uint32_t)ENDED_HAS_IDS;
    if (duration < LONG_REQUEST_NS && ended->start > last.checkpoint)
        flags |= REQUEST_IS_SHORT;
    request_output_count(
        ended->route,
        &(struct recorded_request_count){
            .bucket = bucket,
            .flags = flags | (allocations_were_sampled(ended->end) ? REQUEST_ALLOCATIONS_SEEN : 0),
            .count = 1,
            .longest = duration,
            .elapsed = duration,
            .paused = unreported_pause(ended->paused_before, ended->paused_after)});
    bool is_wanted = keeping_wants(ended->route, duration, flags & REQUEST_FAILED, ended->end);
    struct request_notes *notes =
        is_wanted ? request_notes_get(ended->key) : request_notes_find(ended->key);
    if (!notes)
        return;
    notes->route = ended->route;
    if (is_wanted || notes->kept_id)
        keep(notes, ended, flags);
    request_output_notes(notes, bucket, flags & REQUEST_IS_SHORT);
    /* We may have added the request just as it ended. */
    if (notes->is_adopted)
        open_requests_remove(ended->key, &(struct open_request){0});
    request_notes_remove(ended->key);
}

static void take_call(const struct request_called *called)
{
    struct request_notes *notes = request_notes_get(called->key);
    if (!notes)
        return;
    notes->route = notes->route ? notes->route : called->route;
    /* The stack was queued before the call, but may have come since we last read that queue. */
    if (called->stack)
        events_drain(false);
    request_notes_add_call(notes, called->call, own_stack_node(called->stack), called->time);
}

static void take(const void *entry)
{
    const struct request_allocated *allocated = entry;
    switch (*(const uint8_t *)entry) {
    case EVENT_ENDED:
        take_end(entry);
        break;
    case EVENT_CALLED:
        take_call(entry);
        break;
    case EVENT_ALLOCATED:
        request_output_count(allocated->route,
                             &(struct recorded_request_count){.allocated = allocated->bytes});
        break;
    default:
        task_links_take(entry);
    }
}

/* A request's CPU samples have to be in its notes before we read that it has ended. */
void request_log_drain(void)
{
    sampler_drain();
    request_queue_drain(take);
}

static void write_open(const struct open_request *request, uint64_t now, bool is_checkpoint)
{
    uint64_t age = since(now, request->start);
    struct request_notes *notes = request_notes_get(request->key);
    if (!notes)
        return;
    if (!notes->route)
        request_read_labels(request, notes);
    uint32_t bucket = decimal_bucket_holding(age);
    uint32_t flags =
        REQUEST_OPEN | (request->flags & OPEN_START_UNKNOWN ? REQUEST_START_UNKNOWN : 0);
    uint64_t paused = gc_pauses_until(now);
    request_output_count(
        notes->route,
        &(struct recorded_request_count){
            .bucket = bucket,
            .flags = flags,
            .count = 1,
            .longest = age,
            .paused = is_checkpoint ? unreported_pause(request->paused_before, paused) : 0});
    if (!notes->steps.size && !(is_checkpoint && (notes->calls.size || notes->kept_id)))
        return;
    request_output_kept(notes,
                        (struct recorded_request){.start = request->start,
                                                  .duration = age,
                                                  .paused = since(paused, request->paused_before),
                                                  .flags = flags});
    /* The calls wait for the end, so that they all count as one request's. */
    struct buffer calls = is_checkpoint ? (struct buffer){0} : notes->calls;
    notes->calls = is_checkpoint ? notes->calls : (struct buffer){0};
    request_output_notes(notes, bucket, 0);
    if (!is_checkpoint)
        notes->calls = calls;
}

static bool is_checkpoint_now;

/*
 * These are the notes of work that nothing awaits, and of requests whose end is still in the queue.
 * The latter are gone by the next time.
 */
static bool write_if_unlisted(struct request_notes *notes)
{
    if (open_requests_find(notes->key))
        return false;
    bool is_for_none = notes->key == KEY_OF_NO_REQUEST;
    if (!is_for_none && !is_checkpoint_now && notes->windows_unlisted++ == 0)
        return false;
    notes->route = is_for_none ? ROUTE_OF_NO_REQUEST : notes->route;
    request_output_notes(notes, 0, 0);
    return true;
}

void request_log_write(bool is_checkpoint)
{
    request_log_drain();
    uint64_t now = now_ns();
    struct open_request *open;
    size_t count = open_requests_list(&open);
    /* An empty entry tells a reader that the earlier open requests are not open any more. */
    if (last.had_open)
        request_output_count(ROUTE_OF_NO_REQUEST, &(struct recorded_request_count){0});
    last.had_open = false;
    for (size_t i = 0; i < count; i++) {
        if (!is_checkpoint && since(now, open[i].start) < LONG_REQUEST_NS)
            continue;
        write_open(&open[i], now, is_checkpoint);
        last.had_open = true;
    }
    is_checkpoint_now = is_checkpoint;
    request_notes_sweep(write_if_unlisted);
    request_output_write_sums(now);
    request_output_flush();
    if (!is_checkpoint)
        return;
    last.checkpoint = now;
    last.paused_at_checkpoint = gc_pauses_until(now);
    keeping_restart();
}
