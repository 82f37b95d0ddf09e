#include "agent/symbols/awaiting.h"

#include "agent/async/chain.h"
#include "agent/async/field_rules.h"
#include "agent/core/channel.h"
#include "agent/core/unload_guard.h"
#include "agent/naming/method.h"
#include "agent/unwind/walk.h"
#include "shared/base/clock.h"

/* From a type to the id of its code. */
static struct idmap permanent;
static struct idmap collectible;
static uint64_t collectible_since;

static uint32_t find_or_define(struct idmap *known, ClassID type)
{
    uint32_t id = (uint32_t)idmap_get(known, type);
    if (id)
        return id;
    ClassID held = box_machine_type(type);
    struct method_description *description = method_describe_suspended(held ? held : type);
    id = definitions_add_method(&(struct code){.kind = CODE_AWAITING, .start = type}, 0,
                                description);
    method_description_free(description);
    idmap_put(known, type, id);
    return id;
}

/*
 * The runtime may have reused any of their ids. The record lets a later sweep drop the definition.
 */
static void forget_collectible(void)
{
    collectible_since = now_ns();
    for (size_t i = 0; i < collectible.capacity; i++) {
        if (collectible.slots[i].key)
            definitions_write_unload((uint32_t)collectible.slots[i].value, collectible_since);
    }
    idmap_free(&collectible);
}

static uint32_t find_collectible(ClassID type, uint64_t time)
{
    if (!unload_guard_enter(UNLOAD_MODULE, collectible_since))
        forget_collectible();
    uint32_t id = unload_guard_enter(UNLOAD_MODULE, time) ? find_or_define(&collectible, type) : 0;
    unload_guard_leave();
    return id;
}

struct location awaiting_locate(struct frame frame, uint64_t time)
{
    struct awaiting_frame awaiting = awaiting_frame_of(frame);
    uint32_t id = awaiting.is_collectible ? find_collectible(awaiting.type, time)
                                          : find_or_define(&permanent, awaiting.type);
    if (!id)
        return definitions_locate((struct frame){&marker_code[CODE_UNKNOWN], 0}, time);
    return (struct location){.code = id, .offset = awaiting.await};
}

void awaiting_clear(void)
{
    idmap_free(&permanent);
    idmap_free(&collectible);
    collectible_since = 0;
}
