/*
 * How callbacks hand their findings to the agent's thread: in order, and without ever waiting.
 * Each entry brings the function that will write it to the recording.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENT_QUEUE_H
#define CORSCOPE_AGENT_EVENTS_EVENT_QUEUE_H

#include "agent/events/ring.h"

enum { JOURNAL_SIZE = 16 << 20 };

typedef void journal_reader(const void *content);

struct journal_entry {
    journal_reader *read;
    uint64_t content[];
};

extern struct ring journal;

/* Events that were counted nowhere, because the journal was full. */
extern _Atomic uint64_t journal_lost;

/* NULL if less than `keep_free` would remain, so that details cannot crowd out exact counts. */
void *journal_reserve(journal_reader *read, size_t size, size_t keep_free);
void journal_commit(void *content);

/* Copies the content in, or counts it as lost. */
void journal_put(journal_reader *read, const void *content, size_t size);

#endif
