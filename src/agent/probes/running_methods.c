#include "agent/probes/running_methods.h"

#include "agent/core/clr.h"
#include "agent/core/own_thread.h"
#include "agent/core/suspension.h"
#include "shared/platform/os_thread.h"

#include <stdlib.h>

enum { TIMEOUT_S = 3, SLEEP_US = 1000, MAX_SUSPENSIONS = 20 };

struct listing {
    struct idmap functions;
    bool is_whole;
};

static HRESULT take_frame(FunctionID function, uintptr_t ip, COR_PRF_FRAME_INFO frame,
                          uint32_t context_size, const uint8_t *context, void *argument)
{
    (void)frame, (void)context_size, (void)context;
    struct listing *listing = argument;
    if (function && ip)
        listing->is_whole &= idmap_put(&listing->functions, ip, function);
    return S_OK;
}

/* Adds the threads that it has walked to `walked`, and returns whether that is all of them. */
static bool walk_threads(struct listing *listing, struct idmap *walked)
{
    ICorProfilerThreadEnum *threads;
    if (FAILED(CLR(EnumThreads, &threads)))
        return false;
    bool has_all = true;
    for (ThreadID id; threads->vtbl->Next(threads, 1, &id, NULL) == S_OK;) {
        if (idmap_get(walked, id))
            continue;
        /* Other failures mean that the thread has no managed frames. */
        if (CLR(DoStackSnapshot, id, take_frame, 0, listing, NULL, 0) ==
            CORPROF_E_STACKSNAPSHOT_UNSAFE)
            has_all = false;
        else
            idmap_put(walked, id, true);
    }
    threads->vtbl->Release(threads);
    return has_all;
}

/*
 * The runtime walks another thread's stack, even a waiting one's, only while all are suspended.
 * Now and then it refuses one thread as unsafe to walk, so we let that run on and try it again.
 */
static void list(void *argument)
{
    struct listing *listing = argument;
    struct idmap walked = {0};
    bool has_all = false;
    listing->is_whole = true;
    for (int i = 0; !has_all && i < MAX_SUSPENSIONS; i++) {
        if (i)
            os_thread_sleep_us(SLEEP_US);
        if (!runtime_suspend())
            break;
        has_all = walk_threads(listing, &walked);
        clr->vtbl->ResumeRuntime(clr);
    }
    listing->is_whole &= has_all;
    idmap_free(&walked);
}

static void listing_free(void *listing)
{
    idmap_free(&((struct listing *)listing)->functions);
    free(listing);
}

bool running_methods_list(struct idmap *functions)
{
    struct listing *listing = calloc(1, sizeof(*listing));
    if (!listing || !own_thread_run_temporary(list, listing_free, listing, TIMEOUT_S))
        return false;
    bool is_whole = listing->is_whole;
    *functions = listing->functions;
    free(listing);
    return is_whole;
}
