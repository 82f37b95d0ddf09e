/* Sends one client the calls that it is to show, at a limited rate, and counts the others. */
#ifndef CORSCOPE_AGENT_COLLECTORS_WATCH_HITS_H
#define CORSCOPE_AGENT_COLLECTORS_WATCH_HITS_H

#include "agent/collectors/watch/frame.h"
#include "agent/core/client.h"

enum miss { MISSED_RATE, MISSED_WAITING, MISSED_UNREADABLE, MISS_KINDS };
enum { MISS_LANES = 16 };

struct hits {
    _Atomic int64_t left;
    _Atomic int64_t early_bytes_left;
    /* Threads are spread over the lanes, so that few of them share a cache line. */
    struct {
        _Alignas(64) _Atomic uint64_t counts[MISS_KINDS];
    } missed[MISS_LANES];

    /* The rest is for the agent's thread. */
    uint32_t watcher_id;
    struct buffer records;
    uint64_t last_refill;
    uint64_t last_note;
};

/* Probes call these five, and none of them waits. */
bool hits_have_room(const struct hits *hits);
void hits_send(struct hits *hits, const struct call *call, uint64_t duration);
void hits_miss(struct hits *hits, enum miss miss);

/* A call whose arguments are read on entry may never be shown, so that has a separate budget. */
bool hits_may_read_early(const struct hits *hits);
void hits_have_read_early(struct hits *hits, size_t size);

/* The rest is for the agent's thread. `hits` must be static, since queued hits can outlast it. */
void hits_start(struct hits *hits, uint32_t watcher_id);
void hits_flush(struct hits *hits, struct client *client, bool is_last_call);
void hits_free(struct hits *hits);

#endif
