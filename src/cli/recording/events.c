#include "cli/recording/events.h"

#include "cli/support/memory.h"

const struct recorded_collector *events_collector(const struct recorded_events *events,
                                                  const char *name)
{
    for (size_t i = 0; i < arrlenu(events->collectors); i++) {
        if (strcmp(events->collectors[i].name, name) == 0)
            return &events->collectors[i];
    }
    return NULL;
}

#define KEEP_IF(array, condition)                                                         \
    do {                                                                                  \
        size_t kept = 0;                                                                  \
        for (__typeof__(array) each = (array); each < (array) + arrlenu(array); each++) { \
            if (condition)                                                                \
                (array)[kept++] = *each;                                                  \
        }                                                                                 \
        if (array)                                                                        \
            arrsetlen(array, kept);                                                       \
    } while (0)

void events_forget_requests_before(struct recorded_events *events, uint64_t time)
{
    KEEP_IF(events->request_counts, each->time >= time);
    KEEP_IF(events->request_samples, each->time >= time);
    KEEP_IF(events->outgoing_calls, each->time >= time);
    KEEP_IF(events->kept_requests, each->start + each->duration >= time);
}
