/* What `watch` asks of the agent, and the records that answer it. None of them reaches a file. */
#ifndef CORSCOPE_SHARED_FORMAT_WATCH_PROTOCOL_H
#define CORSCOPE_SHARED_FORMAT_WATCH_PROTOCOL_H

#include "shared/base/buffer.h"
#include "shared/values/encoding.h"

enum { MAX_WATCH_DEPTH = 10, MAX_WATCH_STRING = 10000, MAX_WATCH_ITEMS = 1000 };

/* Calls are shown at this rate at most, after a burst. */
enum { HITS_PER_S = 1000, HITS_IN_A_BURST = 10000 };

/* The value of the `watch` setting is these numbers, and then two texts that end in NULs. */
struct watch_request {
    uint64_t line; /* zero if the target is a method, and not a source file */
    uint64_t slower_than;
    uint64_t only_throws;
    uint64_t with_stack;
    uint64_t only_stats;
    uint64_t depth;
    uint64_t max_string;
    uint64_t max_items;
    const char *target;
    const char *condition; /* may be empty */
};

static inline void watch_request_write(const struct watch_request *request, struct buffer *out)
{
    buffer_add(out, request, offsetof(struct watch_request, target));
    buffer_add(out, request->target, strlen(request->target) + 1);
    buffer_add(out, request->condition, strlen(request->condition) + 1);
}

static inline bool watch_request_read(struct watch_request *request, struct span bytes)
{
    struct cursor c = cursor_at(bytes, offsetof(struct watch_request, target));
    request->target = (const char *)cursor_string(&c).data;
    request->condition = (const char *)cursor_string(&c).data;
    if (!c.failed)
        memcpy(request, bytes.data, offsetof(struct watch_request, target));
    return !c.failed;
}

/*
 * RECORD_PROBES: how many probes are in so far, and the first one's name; then the names of those
 * that may not see every call.
 *
 * RECORD_HIT: time, duration, tid, thread, stack node, flags, method, file and line; then for each
 * variable its part, name and value (see values/encoding.h).
 *
 * RECORD_LATENCIES: time and interval; then for each method its name, calls, errors, the 50th, 90th
 * and 99th percentiles, and the longest.
 */
enum hit_flag {
    HIT_CUT = 1,
    HIT_READ_LATE = 2, /* objects among the arguments are as they were at the end */
    HIT_NOT_READ = 4,  /* the arguments are missing */
};

#endif
