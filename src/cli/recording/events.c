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
