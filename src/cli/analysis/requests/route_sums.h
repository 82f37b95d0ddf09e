/*
 * The first pass over the records about requests. It counts each route's requests, divides them
 * into typical and slow ones, and works out how much of their time each sample stands for.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_REQUESTS_ROUTE_SUMS_H
#define CORSCOPE_CLI_ANALYSIS_REQUESTS_ROUTE_SUMS_H

#include "cli/analysis/requests/latencies.h"
#include "cli/analysis/route_mapper.h"

enum speed { SPEED_TYPICAL, SPEED_SLOW, SPEEDS };

struct speed_sums {
    uint64_t count;
    uint64_t failed;
    uint64_t open;
    uint64_t paused;
    uint64_t cpu;
    uint64_t cpu_samples;
    uint64_t samples; /* about how often a round saw one of them */

    /* We know the exact time of some requests, and scale their samples to that. */
    uint64_t exact;
    struct sampled_time {
        uint64_t all;
        uint64_t running;
        uint64_t not_seen;
    } sampled[2]; /* of the others, and of those */
    uint64_t cpu_while_running;
};

struct route_sums {
    const char *name;
    struct latencies latencies;
    uint32_t first_slow; /* a bucket */
    uint64_t allocated;
    uint64_t allocating; /* the requests that ended while allocations were sampled */
    struct speed_sums speeds[SPEEDS];
};

/* One process's records, with the selection applied. */
struct request_records {
    const struct recorded_process *process;
    const struct recording *recording;
    const struct selection *selection;
    struct route_mapper mapper;
    struct idmap kept; /* from an id to the last entry that has it */
    uint32_t *routes; /* for each label set, an index into the routes plus one; zero until needed */
    uint64_t last_time; /* of the selected counts. Only those say which requests are still open. */
};

struct request_sums {
    struct request_records *processes;
    struct route_sums *routes;
    struct route_index {
        char *key;
        uint32_t value;
    } * index;
};

void request_sums_build(struct request_sums *sums, const struct view *view,
                        const struct selection *selection);
void request_sums_free(struct request_sums *sums);

/* Where an entry belongs. */
struct request_class {
    uint32_t route; /* an index into the routes */
    uint32_t labels;
    enum speed speed;
    bool is_shown; /* false for the typical requests, if the user has asked for the slow ones */
};

/* `request` is an id or zero. Returns false if the selection leaves the entry out altogether. */
bool request_sums_classify(struct request_sums *sums, struct request_records *records,
                           uint64_t request, uint32_t labels, uint32_t bucket,
                           struct request_class *class);

bool request_records_have_time(const struct request_records *records, uint64_t time);

/* Whether this is a kept request's last entry, and the request was under way in the selected time.
 */
bool request_records_have_kept(const struct request_records *records,
                               const struct recorded_request *kept);

/* Returns the time that the sample stands for in the view. */
double request_sums_weigh(const struct request_sums *sums, const struct request_records *records,
                          struct request_class class, const struct recorded_request_sample *sample);

/* Sums the speeds that the selection shows. */
struct speed_sums route_sums_shown(const struct route_sums *route,
                                   const struct selection *selection);

#endif
