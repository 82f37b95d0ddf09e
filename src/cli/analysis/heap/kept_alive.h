/*
 * Works out what a list, such as an event's subscribers, alone keeps alive. Dominators cannot tell:
 * an object that has subscribed to two events is dominated by neither. So we cut the references of
 * all such lists at once, and see what can no longer be reached.
 */
#ifndef CORSCOPE_CLI_ANALYSIS_HEAP_KEPT_ALIVE_H
#define CORSCOPE_CLI_ANALYSIS_HEAP_KEPT_ALIVE_H

#include "cli/analysis/heap/paths.h"

struct list_entry {
    uint32_t object;  /* what the list refers to */
    uint32_t subject; /* it counts if this is reached only through the cuts; zero for never */
    uint32_t list;    /* any number; the entries that have the same one are summed */
    uint32_t example; /* an object whose type says what the entry is for */
};

struct cut_lists {
    const struct heap_paths *paths;
    bool *is_cut; /* indexed by link */
    struct list_entry *entries;
};

struct kept_alive {
    uint32_t list;
    uint32_t example; /* if most of the examples have one type, it is of that type */
    uint32_t lead;    /* of that type over the others, while they are being counted */
    uint64_t entries;
    uint64_t bytes;
};

struct cut_lists cut_lists_start(const struct heap_paths *paths);
void cut_lists_free(struct cut_lists *lists);

/* Returns an stb_ds array, with an item for each list that has entries that count. */
struct kept_alive *cut_lists_measure(const struct cut_lists *lists);

#endif
