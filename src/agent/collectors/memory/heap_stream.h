/*
 * Carries a snapshot's records from the thread that walks the heap to the CLI, in bounded memory.
 * The application is paused meanwhile, so a CLI that cannot keep up is not waited for long.
 */
#ifndef CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_STREAM_H
#define CORSCOPE_AGENT_COLLECTORS_MEMORY_HEAP_STREAM_H

#include "agent/collectors/memory/forced_gc.h"
#include "agent/core/client.h"

#include <stdatomic.h>

enum { HEAP_BLOCK_SIZE = 64 << 10 };

#define HEAP_OUT_OF_MEMORY "the process is out of memory."

/* Once it is set, all that is put is dropped. It is a sentence for the user. */
extern const char *_Atomic heap_stream_fault;

void heap_stream_fail(const char *fault);

/* For one thread at a time. */
void heap_stream_put(enum record_kind kind, struct span body);

/* Puts a buffer that has filled a block, or any that is `last`, and empties it. */
void heap_stream_put_batch(enum record_kind kind, struct buffer *batch, bool last);

/* The rest is for the agent's thread. */
enum meanwhile heap_stream_pump(struct client *client);
void heap_stream_clear(void);

#endif
