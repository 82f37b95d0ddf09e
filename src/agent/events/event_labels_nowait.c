#include "agent/events/event_labels.h"

#include "agent/events/symbols.h"
#include "shared/base/clock.h"
#include "shared/base/idmap.h"

atomic_bool event_labels_were_cut;

static bool take_one(struct span_budget *budget, uint32_t second)
{
    for (uint64_t spent = budget->spent;;) {
        uint32_t count = spent >> 32 >= second ? (uint32_t)spent : 0;
        if (count >= SPANS_PER_SECOND)
            return false;
        if (atomic_compare_exchange_weak(&budget->spent, &spent, idmap_pair(second, count + 1)))
            return true;
    }
}

struct event_labels event_labels_within(struct span_budget *budget, struct event_labels labels,
                                        uint64_t now)
{
    if (!trace_ids_are_set(labels.ids))
        return labels;
    uint64_t key = hash_u64(labels.ids.trace_low + hash_u64(labels.ids.span));
    _Atomic uint64_t *admitted = &budget->admitted[key % COUNT_OF(budget->admitted)];
    if (*admitted == key)
        return labels;
    if (take_one(budget, (uint32_t)(now / NS_PER_S))) {
        *admitted = key;
        return labels;
    }
    if (!event_labels_were_cut)
        event_labels_were_cut = true;
    /* Without the ids, the agent's thread cannot fill the route in later. */
    static const WCHAR unknown[] = u"" ROUTE_UNKNOWN;
    return (struct event_labels){
        .route = labels.route
                     ? labels.route
                     : symbol_of_text(SYMBOL_TEXT, text_until_nul(unknown, COUNT_OF(unknown)))};
}
