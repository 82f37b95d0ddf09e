/*
 * Reads managed objects while the caller is inside the heap gate. We start from stack slots, which
 * can be out of date, so any address may be wrong. A read that fails gives zero. Signal-safe.
 */
#ifndef CORSCOPE_AGENT_ASYNC_HEAP_READER_H
#define CORSCOPE_AGENT_ASYNC_HEAP_READER_H

#include "agent/core/clr.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_LOGGED_READS = 160 };

/* The words that a result depended on. The result holds for as long as they are unchanged. */
struct read_log {
    uint32_t count;  /* above the maximum if some did not fit */
    uint64_t expiry; /* if set, the result holds only until this time */
    struct logged_read {
        uintptr_t address;
        uintptr_t value;
    } reads[MAX_LOGGED_READS];
};

/* All zeros is a new one. Before you use one again, call heap_reader_renew(). */
struct heap_reader {
    /* As in struct memory: for another thread's stack, which can be unmapped at any moment. */
    bool (*read_foreign)(uintptr_t address, void *out, size_t size);
    struct read_log *log;
    uint64_t gate_state; /* in which it was last renewed */
    bool met_stale_memory;
    uintptr_t readable_pages[64];
};

/*
 * It checks no address, so follow only named references from an object that is alive. It keeps
 * nothing that matters, so all threads share it. Functions know it by its address, which lets the
 * compiler leave the other readers' work out of a probe.
 */
extern struct heap_reader trusting_reader;

/*
 * Forgets which pages were readable if the gate's state has changed, or if the reader has met stale
 * memory, which nothing keeps mapped. Returns whether it did, and so its earlier reads are void.
 */
static inline bool heap_reader_renew(struct heap_reader *reader, uint64_t gate_state)
{
    if (reader->gate_state == gate_state && !reader->met_stale_memory)
        return false;
    *reader = (struct heap_reader){
        .read_foreign = reader->read_foreign, .log = reader->log, .gate_state = gate_state};
    return true;
}

/* These two are for what cannot change while the object stays where it is, and log nothing. */
bool heap_read(struct heap_reader *reader, uintptr_t address, void *out, size_t size);
uintptr_t heap_peek(struct heap_reader *reader, uintptr_t address);

uintptr_t heap_word(struct heap_reader *reader, uintptr_t address);
int32_t heap_int(struct heap_reader *reader, uintptr_t address);

/* The gate's state must be the one in which the log was made. */
bool read_log_still_holds(const struct read_log *log);

#endif
