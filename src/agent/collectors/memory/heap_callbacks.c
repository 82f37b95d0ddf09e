#include "agent/collectors/memory/heap_callbacks.h"

#include "agent/collectors/callback_log.h"
#include "agent/collectors/memory/exact_live_objects.h"
#include "agent/collectors/memory/gc_flag.h"
#include "agent/collectors/memory/heap_walk.h"
#include "agent/core/callback_guard.h"

static ICorProfilerCallbackVtbl next;

static HRESULT roots_listed(ICorProfilerCallback *self, uint32_t count, const ObjectID *objects,
                            const COR_PRF_GC_ROOT_KIND *kinds, const COR_PRF_GC_ROOT_FLAGS *flags,
                            const uintptr_t *ids)
{
    IN_SESSION(for (uint32_t i = 0; i < count && heap_walk_wants_part(); i++)
                   heap_walk_root(objects[i], kinds[i], flags[i], ids[i]));
    return next.RootReferences2(self, count, objects, kinds, flags, ids);
}

static HRESULT dependents_listed(ICorProfilerCallback *self, uint32_t count, const ObjectID *keys,
                                 const ObjectID *values, const GCHandleID *handles)
{
    IN_SESSION(for (uint32_t i = 0; i < count && heap_walk_wants_part(); i++)
                   heap_walk_dependent(keys[i], values[i]));
    return next.ConditionalWeakTableElementReferences(self, count, keys, values, handles);
}

static bool add_object(ObjectID address, ClassID type, bool refers)
{
    size_t size = 0;
    if (!heap_walk_wants_part() || FAILED(CLR(GetObjectSize2, address, &size)))
        return false;
    heap_walk_object(
        &(struct heap_object){address, type, size, refers, exact_live_objects_site(address)});
    return true;
}

/* Failing ends the walk, which the runtime would otherwise make in every collection. */
static HRESULT object_listed(ICorProfilerCallback *self, ObjectID object, ClassID type,
                             uint32_t count, const ObjectID *targets)
{
    next.ObjectReferences(self, object, type, count, targets);
    bool wanted = callback_is_wanted[SLOT_OF(ObjectReferences)];
    IN_SESSION(wanted |= add_object(object, type, count));
    return wanted ? S_OK : E_FAIL;
}

/* This follows the walk for whoever has the flag, even if the session has ended meanwhile. */
static HRESULT collection_finished(ICorProfilerCallback *self)
{
    gc_flag_clear();
    return next.GarbageCollectionFinished(self);
}

static HRESULT suspension_started(ICorProfilerCallback *self, COR_PRF_SUSPEND_REASON reason)
{
    heap_walk_suspension_started();
    return next.RuntimeSuspendStarted(self, reason);
}

static HRESULT suspension_ending(ICorProfilerCallback *self)
{
    heap_walk_suspension_ending();
    return next.RuntimeResumeStarted(self);
}

void heap_add_callbacks(ICorProfilerCallbackVtbl *vtbl)
{
    next = *vtbl;
    vtbl->RuntimeSuspendStarted = suspension_started;
    vtbl->RuntimeResumeStarted = suspension_ending;
    vtbl->RootReferences2 = roots_listed;
    vtbl->ConditionalWeakTableElementReferences = dependents_listed;
    vtbl->ObjectReferences = object_listed;
    vtbl->GarbageCollectionFinished = collection_finished;
}
