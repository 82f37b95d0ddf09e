#include "agent/events/dump_guard.h"

#include "agent/core/collectible_loads.h"
#include "agent/core/runtime_data.h"
#include "shared/format/runtime_facts.h"

#include <stdatomic.h>
#include <string.h>

static const WCHAR provider[] = u"Microsoft-Windows-DotNETRuntime";

static _Atomic uint64_t *_Atomic guarded;
static _Atomic uint64_t *_Atomic hidden;
static uint64_t without_keyword;

static void search(_Atomic uint64_t *words, size_t count, void *unused)
{
    (void)unused;
    for (; count >= CONTEXT_WORDS; words++, count--) {
        uintptr_t name = words[CONTEXT_NAME];
        uint64_t state = words[CONTEXT_LEVEL_AND_STATE];
        if ((words[CONTEXT_KEYWORDS] & KEYWORD_HEAP_DUMP) && state >> 8 == true &&
            runtime_data_contains(name, sizeof(provider)) &&
            memcmp((const void *)name, provider, sizeof(provider)) == 0)
            guarded = &words[CONTEXT_KEYWORDS];
    }
}

bool dump_guard_enter(void)
{
    if (collectible_loads_seen())
        runtime_data_each(search, NULL);
    return guarded;
}

void dump_guard_leave(void)
{
    guarded = NULL;
}

void dump_guard_suspension_reached(void)
{
    _Atomic uint64_t *keywords = guarded;
    uint64_t before = keywords ? atomic_fetch_and(keywords, ~KEYWORD_HEAP_DUMP) : 0;
    without_keyword = before & ~KEYWORD_HEAP_DUMP;
    hidden = before & KEYWORD_HEAP_DUMP ? keywords : NULL;
}

/* We restore the keyword only if no session has changed the keywords meanwhile. */
void dump_guard_suspension_ending(void)
{
    _Atomic uint64_t *keywords = atomic_exchange(&hidden, NULL);
    uint64_t expected = without_keyword;
    if (keywords)
        atomic_compare_exchange_strong(keywords, &expected, expected | KEYWORD_HEAP_DUMP);
}
