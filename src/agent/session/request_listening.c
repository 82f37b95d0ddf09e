#include "agent/session/request_listening.h"

#include "agent/async/async_context.h"
#include "agent/core/process.h"
#include "agent/events/event_pipe.h"
#include "agent/events/request_ends.h"
#include "agent/session/event_mask.h"
#include "shared/base/clock.h"

/* What ASP.NET Core's two events and our walk add to a request. docs/async.md has the rule. */
#define REQUEST_COST_NS 4000.0
#define NEGLIGIBLE_COST 0.002 /* as a share of the process's CPU time */
#define COST_PER_DETACHED_SHARE 0.1
/* In any service, about 1% of the chains are broken for a moment. That is no reason to listen. */
#define LEAST_DETACHED_SHARE 0.03
#define LEAST_DETACHED_COUNT 2.5

/* Each review keeps this much of the earlier counts, so they are those of about ten seconds. */
#define DECAY 0.99
#define PATIENCE_NS (60 * NS_PER_S)

static struct {
    double detached;
    double others;
    double requests; /* these two are only counted while we listen */
    double cpu;
    uint64_t last_cpu;
    uint64_t last_needed;
    uint64_t stopped_at;
} recent;

static double detached_share(void)
{
    return recent.detached < LEAST_DETACHED_COUNT
               ? 0
               : recent.detached / (recent.detached + recent.others);
}

/* We stop at the full allowance and start at half of it, so that we do not keep switching. */
static bool is_affordable(double part_of_allowance)
{
    double allowed = NEGLIGIBLE_COST + COST_PER_DETACHED_SHARE * detached_share();
    return recent.requests * REQUEST_COST_NS <= recent.cpu * allowed * part_of_allowance;
}

static void stop(client_set recording)
{
    event_pipe_close_hosting(HOSTING_FOR_ROUTES);
    request_ends_are_on = false;
    event_mask_apply(recording);
    recent.stopped_at = now_ns();
}

static void start(client_set recording)
{
    request_ends_are_on = true;
    request_ends_seen = 0;
    recent.requests = recent.cpu = 0;
    recent.last_cpu = process_read_clocks().cpu;
    if (!event_mask_apply(recording) && event_pipe_open_hosting(HOSTING_FOR_ROUTES, true))
        return;
    stop(recording);
    /* That is never affordable, so we try again only when our patience has run out. */
    recent.requests = 1;
}

void request_listening_review(client_set recording)
{
    uint64_t now = now_ns();
    recent.detached = recent.detached * DECAY + atomic_exchange(&async_counts.detached, 0);
    recent.others = recent.others * DECAY + atomic_exchange(&async_counts.others, 0);
    /* --requests sees every request end, and so makes the routes known by itself. */
    bool is_needed = detached_share() >= LEAST_DETACHED_SHARE && !request_keys_are_wanted;
    if (is_needed)
        recent.last_needed = now;
    if (!request_ends_are_on) {
        if (is_needed && (is_affordable(0.5) || now - recent.stopped_at > PATIENCE_NS))
            start(recording);
        return;
    }
    uint64_t cpu = process_read_clocks().cpu;
    recent.requests = recent.requests * DECAY + atomic_exchange(&request_ends_seen, 0);
    recent.cpu = recent.cpu * DECAY + (double)(cpu - recent.last_cpu);
    recent.last_cpu = cpu;
    if (!is_affordable(1) || now - recent.last_needed > PATIENCE_NS)
        stop(recording);
}

void request_listening_stop(void)
{
    event_pipe_close_hosting(HOSTING_FOR_ROUTES);
    request_ends_are_on = false;
    async_counts.detached = async_counts.others = 0;
    memset(&recent, 0, sizeof(recent));
}
