/*
 * Follows the sampled native blocks and the anonymous mappings until they are freed. It tells the
 * clients of each one that it finds alive, and later of its end. Agent's thread only.
 */
#ifndef CORSCOPE_AGENT_NATIVE_LIVE_BLOCKS_H
#define CORSCOPE_AGENT_NATIVE_LIVE_BLOCKS_H

#include "agent/core/client.h"
#include "agent/native/block_table.h"
#include "shared/rotation/definition_table.h"

/* The bytes that a sampled block stands for. Any thread may call it. */
static inline uint64_t native_block_weight(uint64_t size)
{
    return size > NATIVE_SAMPLE_BYTES ? size : NATIVE_SAMPLE_BYTES;
}

/* A client gets only what is allocated after it has joined. */
bool live_blocks_join(const struct client *client);
void live_blocks_leave(const struct client *client);
bool live_blocks_has_client(const struct client *client);

/* Frees the memory if no client is left. No hook may still be using the block table then. */
void live_blocks_release(void);

/* Unless `at_once`, it does nothing if the last sweep was recent, given what that one cost. */
void live_blocks_sweep(bool at_once);

/* Tells the client again of all that is alive, for a new part of its series. */
void live_blocks_repeat(const struct client *client, uint64_t time);

void live_blocks_hold(struct definition_table *definitions);

/* These two read the event queue's entries about mappings. */
struct new_mapping {
    uintptr_t start;
    struct native_birth birth;
};

struct moved_mapping {
    uintptr_t old_start;
    uint64_t old_size;
    uintptr_t start;
    uint64_t size; /* zero if it was unmapped */
};

void live_blocks_take_mapping(const void *new_mapping);
void live_blocks_take_move(const void *moved_mapping);

#endif
