#include "agent/requests/round_pacing.h"

#include "agent/requests/gc_pauses.h"
#include "agent/requests/request_log.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"
#include "shared/format/agent_protocol.h"

#define LONGEST_PERIOD_NS (100 * NS_PER_MS)

/*
 * At the usual rate, a period is at least this many times as long as a round takes. A busy service
 * may have no time to spare, and each round finds it other requests, so it gets fewer rounds.
 */
enum { PERIOD_PER_COST = 25, PERIOD_PER_COST_IF_BUSY = 400, BUSY_REQUESTS_A_SECOND = 500 };

static uint64_t unpaused(uint64_t now)
{
    return now - gc_pauses_until(now);
}

static void plan_next(struct round_pacing *pacing)
{
    uint64_t per_cost = pacing->is_busy ? PERIOD_PER_COST_IF_BUSY : PERIOD_PER_COST;
    /* Whoever asks for a higher rate has accepted its cost. */
    uint64_t affordable =
        pacing->hz > USUAL_REQUESTS_HZ ? pacing->usual_cost * 4 : pacing->usual_cost * per_cost;
    affordable = affordable < LONGEST_PERIOD_NS ? affordable : LONGEST_PERIOD_NS;
    pacing->period = NS_PER_S / pacing->hz > affordable ? NS_PER_S / pacing->hz : affordable;
    pacing->due = pacing->covered_until + hash_u64(pacing->covered_until) % pacing->period;
}

void round_pacing_set_rate(struct round_pacing *pacing, uint64_t hz)
{
    if (hz == pacing->hz)
        return;
    pacing->covered_until = pacing->hz ? pacing->covered_until : unpaused(now_ns());
    pacing->hz = hz;
    if (hz)
        plan_next(pacing);
}

uint64_t round_pacing_due(const struct round_pacing *pacing)
{
    uint64_t now = now_ns();
    uint64_t wait = pacing->due > unpaused(now) ? pacing->due - unpaused(now) : 0;
    return now + (gc_pause_is_under_way() && wait < NS_PER_MS ? NS_PER_MS : wait);
}

bool round_pacing_begin(struct round_pacing *pacing, struct round *round)
{
    uint64_t now = unpaused(now_ns());
    if (now < pacing->due || gc_pause_is_under_way())
        return false;
    /* A late round stands for every period since the last one. */
    round->usual_interval = pacing->period;
    round->interval = ((now - pacing->covered_until) / pacing->period + 1) * pacing->period;
    pacing->covered_until += round->interval;
    return true;
}

static void review_load(struct round_pacing *pacing)
{
    uint64_t now = now_ns();
    if (now < pacing->last_review + NS_PER_S / 4)
        return;
    uint64_t ended = request_log_count_ended();
    pacing->is_busy =
        pacing->last_review && (ended - pacing->ended_at_review) * NS_PER_S >
                                   (now - pacing->last_review) * BUSY_REQUESTS_A_SECOND;
    pacing->last_review = now;
    pacing->ended_at_review = ended;
}

/*
 * The cost is all that our thread has used since the last round, since waking up is much of it. One
 * round that had to name much code says little of the next, so the estimate rises only slowly.
 */
void round_pacing_end(struct round_pacing *pacing)
{
    enum { STEP = 8 };
    uint64_t cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t cost = cpu - pacing->cpu_before;
    uint64_t usual = pacing->usual_cost ? pacing->usual_cost : 20 * NS_PER_US;
    pacing->usual_cost = cost > usual ? usual + usual / STEP : usual - usual / STEP;
    pacing->cpu_before = cpu;
    review_load(pacing);
    plan_next(pacing);
}
