#include "agent/requests/keeping.h"

#include "agent/requests/request_fields.h"
#include "shared/base/clock.h"
#include "shared/platform/pages.h"

#define CONTEST_NS (10 * NS_PER_S)
#define SURELY_SLOW_NS (250 * NS_PER_MS)

enum { SLOWEST_KEPT = 5, TIMES_USUAL = 4, BURST_SECONDS = 10 };

enum sort { SLOW, FAILED, TYPICAL, SORTS };
static const unsigned kept_each_second[SORTS] = {50, 20, 20};

static struct keeping {
    uint64_t contest;
    uint64_t contest_end;
    uint64_t spent_until[SORTS];
    struct route_record {
        uint64_t contest;
        uint64_t slowest[SLOWEST_KEPT];
        uint64_t usual; /* follows the median, by a small step for each request */
        bool has_failure;
    } routes[ROUTE_LIMIT];
} * keeping;

bool keeping_start(void)
{
    keeping = pages_reserve(sizeof(*keeping));
    return keeping;
}

void keeping_stop(void)
{
    pages_release(keeping, sizeof(*keeping));
    keeping = NULL;
}

void keeping_restart(void)
{
    keeping->contest_end = 0;
}

static bool is_among_slowest(struct route_record *record, uint64_t duration)
{
    uint64_t *fastest = record->slowest;
    for (uint64_t *each = record->slowest; each < record->slowest + SLOWEST_KEPT; each++)
        fastest = *each < *fastest ? each : fastest;
    if (duration <= *fastest)
        return false;
    *fastest = duration;
    return true;
}

/* A token bucket, kept as the time until which its tokens are spent. */
static bool may_spend(enum sort sort, uint64_t now)
{
    uint64_t *until = &keeping->spent_until[sort];
    if (*until > now + BURST_SECONDS * NS_PER_S)
        return false;
    *until = (*until > now ? *until : now) + NS_PER_S / kept_each_second[sort];
    return true;
}

bool keeping_wants(uint32_t route, uint64_t duration, bool has_failed, uint64_t now)
{
    enum { STEP = 16 };
    if (now >= keeping->contest_end) {
        keeping->contest++;
        keeping->contest_end = now + CONTEST_NS;
    }
    struct route_record *record = &keeping->routes[route];
    if (record->contest != keeping->contest)
        *record = (struct route_record){.contest = keeping->contest, .usual = record->usual};
    uint64_t usual = record->usual ? record->usual : duration;
    record->usual = duration > usual ? usual + usual / STEP + 1 : usual - usual / STEP;
    bool is_first_failure = has_failed && !record->has_failure;
    record->has_failure |= has_failed;
    /* On a service that answers in microseconds, a pause makes many requests several times slower.
     */
    bool is_slow = duration >= SURELY_SLOW_NS ||
                   (duration >= 10 * NS_PER_MS && duration / TIMES_USUAL >= usual);
    return is_among_slowest(record, duration) || is_first_failure ||
           (is_slow && may_spend(SLOW, now)) || (has_failed && may_spend(FAILED, now)) ||
           may_spend(TYPICAL, now);
}
