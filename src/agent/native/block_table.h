/*
 * The sampled blocks that have not been freed, by address. Any thread adds and removes them without
 * a lock. The agent's thread learns of both by looking at the table, so a block that comes and goes
 * between two looks costs it nothing, and no burst can overflow a queue.
 */
#ifndef CORSCOPE_AGENT_NATIVE_BLOCK_TABLE_H
#define CORSCOPE_AGENT_NATIVE_BLOCK_TABLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* An address decides the group, and may be in any of that group's ways. */
enum { BLOCK_GROUP_BITS = 16, BLOCK_GROUPS = 1 << BLOCK_GROUP_BITS, BLOCK_WAYS = 8 };

struct native_birth {
    uint64_t stack; /* this and the next two are as in struct aggregate_key */
    uint64_t function;
    uint64_t route;
    uint64_t time;
    uint64_t size;
    pid_t thread;
};

/* A bit for each way that is in use. It is never unmapped, so a hook may read it at any time. */
extern _Atomic uint8_t block_ways_used[BLOCK_GROUPS];

static inline uint32_t block_group_of(uintptr_t address)
{
    return (uint32_t)(address * 0x9e3779b97f4a7c15U >> (64 - BLOCK_GROUP_BITS));
}

static inline bool block_table_may_have(uintptr_t address)
{
    return atomic_load_explicit(&block_ways_used[block_group_of(address)], memory_order_relaxed);
}

/* These two never wait, and need the table to be started. The first fails if the group is full. */
bool block_table_add(uintptr_t address, const struct native_birth *birth);
void block_table_remove(uintptr_t address);

/* Tells one block from all others, including later ones at its address. */
struct block_id {
    uint32_t slot;
    uint64_t tag;
};

/* The rest is for the agent's thread. */
bool block_table_start(void);

/* No hook may be adding or removing. */
void block_table_stop(void);

/* Visits each block that it has not visited before. */
void block_table_each_new(void (*visit)(struct block_id id, const struct native_birth *birth));

bool block_table_has(struct block_id id);

#endif
