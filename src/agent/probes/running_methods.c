#include "agent/probes/running_methods.h"

#include "agent/core/clr.h"
#include "agent/core/own_thread.h"
#include "shared/platform/os_thread.h"

#include <stdlib.h>

enum { TIMEOUT_S = 3, ATTEMPTS = 2000, SLEEP_US = 1000 };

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

/* The runtime walks another thread's stack, even a waiting one's, only while all are suspended. */
static void list(void *argument)
{
    struct listing *listing = argument;
    HRESULT status = clr->vtbl->SuspendRuntime(clr);
    for (int i = 0; status == CORPROF_E_SUSPENSION_IN_PROGRESS && i < ATTEMPTS; i++) {
        os_thread_sleep_us(SLEEP_US);
        status = clr->vtbl->SuspendRuntime(clr);
    }
    if (FAILED(status))
        return;
    ICorProfilerThreadEnum *threads;
    if (SUCCEEDED(CLR(EnumThreads, &threads))) {
        listing->is_whole = true;
        for (ThreadID id; threads->vtbl->Next(threads, 1, &id, NULL) == S_OK;)
            CLR(DoStackSnapshot, id, take_frame, 0, listing, NULL, 0);
        threads->vtbl->Release(threads);
    }
    clr->vtbl->ResumeRuntime(clr);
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
