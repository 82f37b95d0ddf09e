/*
 * Says when the next round of request_rounds.h is due. Each comes at a random point of its period,
 * on a clock that stands still during collections. If rounds cost too much, they get longer
 * periods.
 */
#ifndef CORSCOPE_AGENT_REQUESTS_ROUND_PACING_H
#define CORSCOPE_AGENT_REQUESTS_ROUND_PACING_H

#include "agent/requests/request_rounds.h"

/* All zeros is one that has no rate yet. */
struct round_pacing {
    uint64_t hz;
    uint64_t period;
    uint64_t covered_until; /* these two are on that clock */
    uint64_t due;
    uint64_t cpu_before;
    uint64_t usual_cost;
    uint64_t last_review;
    uint64_t ended_at_review;
    bool is_busy;
};

void round_pacing_set_rate(struct round_pacing *pacing, uint64_t hz);

/* Returns the time by the ordinary clock, provided that no collection comes first. */
uint64_t round_pacing_due(const struct round_pacing *pacing);

/* If a round is due, this sets its intervals, and the caller then calls round_pacing_end(). */
bool round_pacing_begin(struct round_pacing *pacing, struct round *round);
void round_pacing_end(struct round_pacing *pacing);

#endif
