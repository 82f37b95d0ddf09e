#include "agent/collectors/memory/gc_flag.h"

#include "agent/core/clr.h"
#include "agent/core/runtime_data.h"
#include "shared/base/buffer.h"

#include <stdatomic.h>

/* Flags that any profiler may change at any time, and that cause no work for a moment. */
#define TRIAL_FLAGS                                                                             \
    (COR_PRF_MONITOR_APPDOMAIN_LOADS | COR_PRF_MONITOR_ASSEMBLY_LOADS |                         \
     COR_PRF_ENABLE_STACK_SNAPSHOT |                                                            \
     (uint64_t)(COR_PRF_HIGH_IN_MEMORY_SYMBOLS_UPDATED | COR_PRF_HIGH_MONITOR_GC_MOVED_OBJECTS) \
         << 32)

enum { MASK_COUNT = 2, ROUNDS = 4, ATTEMPTS = 3 };

struct candidate {
    _Atomic uint64_t *word;
    uint64_t with_trial;
};

struct search {
    uint64_t mask;
    struct buffer candidates;
};

static _Atomic uint64_t *masks[MASK_COUNT];
static atomic_bool is_ours;

static bool set_mask(uint64_t mask)
{
    return SUCCEEDED(CLR(SetEventMask2, (uint32_t)mask, (uint32_t)(mask >> 32)));
}

static void list_candidates(_Atomic uint64_t *words, size_t count, void *context)
{
    struct search *search = context;
    uint64_t wanted = search->mask | TRIAL_FLAGS;
    for (size_t i = 0; i < count; i++) {
        struct candidate candidate = {&words[i], words[i]};
        if ((candidate.with_trial & wanted) == wanted)
            buffer_add(&search->candidates, &candidate, sizeof(candidate));
    }
}

/* The union keeps those of the trial's flags that another profiler has. */
static bool follows(const struct candidate *candidate, bool with_trial)
{
    uint64_t change = *candidate->word ^ candidate->with_trial;
    return with_trial ? !change : change && !(change & ~TRIAL_FLAGS);
}

static size_t keep_followers(struct search *search, bool with_trial)
{
    struct candidate *all = (void *)search->candidates.data;
    size_t kept = 0;
    if (set_mask(search->mask | (with_trial ? TRIAL_FLAGS : 0))) {
        for (size_t i = 0; i < search->candidates.size / sizeof(*all); i++) {
            if (follows(&all[i], with_trial))
                all[kept++] = all[i];
        }
    }
    buffer_truncate(&search->candidates, kept * sizeof(*all));
    return kept;
}

static void search_once(uint64_t mask)
{
    struct search search = {.mask = mask};
    if (set_mask(mask | TRIAL_FLAGS))
        runtime_data_each(list_candidates, &search);
    size_t count = keep_followers(&search, false);
    for (int round = 0; round < ROUNDS; round++) {
        keep_followers(&search, true);
        count = keep_followers(&search, false);
    }
    const struct candidate *found = (void *)search.candidates.data;
    bool is_sure = count == MASK_COUNT && !search.candidates.failed &&
                   (*found[0].word == mask || *found[1].word == mask);
    for (size_t i = 0; is_sure && i < MASK_COUNT; i++)
        masks[i] = found[i].word;
    buffer_free(&search.candidates);
}

/* Another profiler that changes its own mask just then spoils an attempt. */
bool gc_flag_find(void)
{
    uint32_t low = 0;
    uint32_t high = 0;
    for (int attempt = 0;
         !masks[0] && attempt < ATTEMPTS && SUCCEEDED(CLR(GetEventMask2, &low, &high)); attempt++)
        search_once((uint64_t)high << 32 | low);
    return masks[0];
}

bool gc_flag_is_taken(void)
{
    return (*masks[0] | *masks[1]) & COR_PRF_MONITOR_GC;
}

void gc_flag_set(void)
{
    if (gc_flag_is_taken())
        return;
    is_ours = true;
    for (size_t i = 0; i < MASK_COUNT; i++)
        *masks[i] |= COR_PRF_MONITOR_GC;
}

void gc_flag_clear(void)
{
    if (!atomic_exchange(&is_ours, false))
        return;
    for (size_t i = 0; i < MASK_COUNT; i++)
        *masks[i] &= ~(uint64_t)COR_PRF_MONITOR_GC;
}
