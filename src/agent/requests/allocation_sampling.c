#include "agent/requests/allocation_sampling.h"

#include "agent/core/process.h"
#include "agent/core/session_state.h"
#include "agent/events/own_walk.h"
#include "agent/requests/lifetimes.h"
#include "agent/requests/request_queue.h"
#include "shared/base/clock.h"

#define PERIOD_NS (30 * NS_PER_S)

enum { SAMPLES_A_PERIOD = 1000, FIRST_WITH_RANDOM_SAMPLES = 10 };

/* The session is not any one client's, so it takes the bit after theirs. */
static const struct client owner = {.index = MAX_CLIENTS, .is_attached = true};

static _Atomic uint32_t wanted_event;
static atomic_uint samples;
static uint64_t period_end;
static uint64_t opened_at;
static uint64_t closed_at;

void allocation_sampling_take(struct runtime_event event)
{
    struct allocation_sample sample;
    if (event.id != wanted_event || !requests_are_on ||
        !allocation_read(&sample, event.id, event.payload, sizeof(void *)))
        return;
    samples++;
    struct request_allocated allocated = {EVENT_ALLOCATED, own_walk_find_request().route,
                                          sample.bytes};
    if (allocated.route)
        request_queue_put(&allocated, sizeof(allocated));
}

static void open_session(void)
{
    bool is_random = process_runtime_major() >= FIRST_WITH_RANDOM_SAMPLES;
    struct event_selection events = {is_random ? KEYWORD_ALLOCATION_SAMPLING : KEYWORD_GC,
                                     !is_random};
    if (!event_pipe_open(&owner, &events, 1))
        return;
    wanted_event = is_random ? EVENT_ALLOCATION_SAMPLED : EVENT_ALLOCATION_TICK;
    opened_at = now_ns();
    closed_at = UINT64_MAX;
}

static void close_session(void)
{
    wanted_event = 0;
    closed_at = now_ns();
    if (!session_is_exiting())
        event_pipe_close(client_bit(&owner));
}

void allocation_sampling_review(void)
{
    if (now_ns() >= period_end && (has_seen_requests || has_seen_activities)) {
        period_end = now_ns() + PERIOD_NS;
        samples = 0;
        if (!wanted_event)
            open_session();
    } else if (wanted_event && samples >= SAMPLES_A_PERIOD) {
        close_session();
    }
}

void allocation_sampling_stop(void)
{
    if (wanted_event)
        close_session();
    period_end = 0;
}

bool allocations_were_sampled(uint64_t time)
{
    return time >= opened_at && time < closed_at;
}
