/*
 * Exact counts and times of things that can happen a million times a second. Equal events are
 * added up in a small table, and reach the journal only when evicted or flushed.
 */
#ifndef CORSCOPE_AGENT_EVENTS_EVENT_AGGREGATE_H
#define CORSCOPE_AGENT_EVENTS_EVENT_AGGREGATE_H

#include "agent/events/event_queue.h"
#include "shared/format/format.h"

#include <sys/types.h>

/* docs/recording-format.md says what each kind puts in these. */
struct tally_key {
    enum tally_kind kind;
    pid_t thread;
    pid_t peer;
    uint32_t detail;
    uint64_t stack;
    uint64_t subject; /* these two are symbols */
    uint64_t other;
};

struct tally {
    struct tally_key key;
    uint64_t time;
    uint64_t count;
    uint64_t duration;
    uint64_t longest;
};

/* Never waits. */
void tally_add(const struct tally *tally);

enum { TALLY_SLOTS = 512 };

struct tally_table {
    struct tally_slot {
        _Alignas(64) atomic_bool held;
        atomic_bool used;
        struct tally tally;
    } slots[TALLY_SLOTS];
    journal_reader *read;
};

extern struct tally_table *tally_table;

/* Moves the slot's content to the journal, unless a thread is adding to it. */
bool tally_evict(struct tally_slot *slot);

/* The rest is for the agent's thread. */
bool tallies_start(void);
void tallies_stop(void);
void tallies_evict_all(void);

/* Takes a tally that has not been through the journal, and whose stack is already a node. */
void tally_encode_at(const struct tally *tally, uint32_t node);

/* The same, with the recording's ids in place of all of the key's. */
struct tally_ids {
    uint32_t thread;
    uint32_t peer;
    uint32_t node;
    uint32_t subject;
    uint32_t other;
};
void tally_encode_with(const struct tally *tally, struct tally_ids ids);

/* Writes the tallies that have been read from the journal. */
void tallies_flush(void);

#endif
