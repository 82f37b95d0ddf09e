#include "agent/core/suspension.h"

#include "agent/core/clr.h"
#include "shared/platform/os_thread.h"

enum { ATTEMPTS = 2000, SLEEP_US = 1000 };

bool runtime_suspend(void)
{
    HRESULT status = clr->vtbl->SuspendRuntime(clr);
    for (int i = 0; status == CORPROF_E_SUSPENSION_IN_PROGRESS && i < ATTEMPTS; i++) {
        os_thread_sleep_us(SLEEP_US);
        status = clr->vtbl->SuspendRuntime(clr);
    }
    return SUCCEEDED(status);
}
